"""Removes signatures. The sign-off and name stay, and so does anything that may be message."""

import re
from itertools import groupby

from parlant_adapters.email.reading.context import Context
from parlant_adapters.email.reading.footers import without_footers
from parlant_adapters.email.reading.lines import (
    RULE,
    has_contact,
    has_role,
    is_closing,
    is_name,
    is_personal,
    is_sentence,
)
from parlant_adapters.email.reading.vocabulary import signing

_POINTER = re.compile(signing.POINTERS)
_LIST_ITEM = re.compile(r"\s*+(?:[-*•]|\d++[.)]|\d++ ?x)\s")
_TAIL_LINES = 100
_MAX_SIGNATURE_LINES = 20
_MAX_POINTER_CHARS = 2_000


def without_signature(lines: list[str], context: Context) -> list[str]:
    head, tail = lines[:-_TAIL_LINES], without_footers(lines[-_TAIL_LINES:])
    # From the bottom up, so that a list's footer goes and then the signature above it.
    for index in reversed(range(len(tail))):
        if tail[index].strip() and (span := _signature_at(tail, index, context)):
            message = " ".join(tail[:index])[-_MAX_POINTER_CHARS:].rstrip().lower()
            if not message.endswith((":", "：")) and not _POINTER.search(message):
                tail[span] = [""]
    while tail and (not tail[-1].strip() or RULE.match(tail[-1])):
        tail.pop()
    return [*head, *tail, ""]


def is_only_signature(lines: list[str]) -> bool:
    """Whether what stands below the history is a delimiter with no message under it."""
    if lines[0].strip() != "--" or len(lines) > _TAIL_LINES:
        return False
    written = [line for line in without_footers(lines)[1:] if line.strip()]
    return not any(map(is_sentence, written[:1])) and not any(map(is_personal, written))


def _signature_at(lines: list[str], index: int, context: Context) -> slice | None:
    """The lines to drop if this one is a delimiter, rule, sign-off or name above a signature."""
    line = lines[index]
    is_rule, is_delimiter = bool(RULE.match(line)), line.strip() == "--"
    follows_gap = index == 0 or not lines[index - 1].strip()
    is_signed = index > 0 and is_name(line) and context.names_sender(line)
    if not (is_delimiter or (is_rule and follows_gap) or is_signed or is_closing(line)):
        return None
    card = _card_below(lines, index)
    if not card:
        return None
    first, end = lines[card[0]], card[-1] + 1
    texts = [lines[number] for number in card]
    has_details = any(has_contact(text) or has_role(text) for text in texts)
    if is_delimiter:
        # Only mailers write the trailing space.
        is_mailers = line != "--" and not is_sentence(first)
        is_card = is_mailers or has_details or is_name(first) or is_closing(first)
        return slice(index, end) if is_card else None
    if is_rule:
        is_senders = context.names_sender(first) if context.sender_name else is_name(first)
        is_card = is_senders or is_closing(first) or _names_a_list(first)
        return slice(index, end) if is_card and has_details else None
    if is_signed:
        return slice(index + 1, end) if _is_business_card(texts) else None
    return slice(card[0] + 1, end) if is_name(first) and _is_business_card(texts[1:]) else None


def _is_business_card(details: list[str]) -> bool:
    """A lone address or phone number under the name is more likely meant for us."""
    has_job = any(has_role(text) and not text.lstrip()[0].islower() for text in details[:3])
    return has_job or sum(map(has_contact, details)) >= 2


def _card_below(lines: list[str], index: int) -> list[int]:
    """The numbers of the lines below, up to where the sender starts to write again."""
    below = range(index + 1, len(lines))
    if sum(bool(lines[number].strip()) for number in below) > _MAX_SIGNATURE_LINES:
        return []
    is_delimited = lines[index].strip() == "--"
    card: list[int] = []
    for is_written, run in groupby(below, key=lambda number: bool(lines[number].strip())):
        if not is_written:
            continue
        paragraph = list(run)
        if card and not any(_is_detail(lines[number]) for number in paragraph):
            break
        for number in paragraph:
            if _is_message(lines[number], may_be_motto=is_delimited and bool(card)):
                # A line in lower case may finish a sentence that began on the line above.
                is_wrapped = number != paragraph[0] and lines[number].lstrip()[0].islower()
                is_wrapped = is_wrapped and not is_name(lines[number - 1])
                return card[:-1] if is_wrapped else card
            card.append(number)
    return card


def _names_a_list(line: str) -> bool:
    """Whether the line opens a Mailman footer."""
    return line.lower().split()[1:3] == ["mailing", "list"]


def _is_detail(line: str) -> bool:
    return has_contact(line) or has_role(line) or (is_name(line) and len(line.split()) > 1)


def _is_message(line: str, *, may_be_motto: bool) -> bool:
    if is_closing(line) or _names_a_list(line):
        return False
    if is_personal(line) or (_LIST_ITEM.match(line) and not has_contact(line)):
        return True
    if may_be_motto and (has_contact(line) or line.rstrip().endswith(("..", '"', ":"))):
        return False
    return is_sentence(line)
