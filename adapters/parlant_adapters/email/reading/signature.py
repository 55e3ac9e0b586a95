"""Removes signatures. The sign-off and name stay, and so does anything that may be message."""

import re
from itertools import groupby

from parlant_adapters.email.reading.context import Context
from parlant_adapters.email.reading.footers import without_footers
from parlant_adapters.email.reading.lines import (
    RULE,
    has_card_phrase,
    has_contact,
    has_role,
    is_afterthought,
    is_closing,
    is_name,
    is_personal,
    is_sentence,
)
from parlant_adapters.email.reading.vocabulary import signing

_POINTER = re.compile(signing.POINTERS)
_LIST_ITEM = re.compile(r"\s*+(?:[-*•]|\d++[.)]|\d++ ?x)\s")
# What follows a name on its line: "Ann Lee | Buyer", "Ann Lee (she/her)".
_AFTER_NAME = re.compile(r" [|•·/–—-] |, | \(")
_MOTTO = re.compile(r"\s*+[\"“«„].{10,300}[\"”»“]\.? ?[-–—~]++ ?[A-Z][\w. ]{2,40}$")
_LINK_TO_PAGE = re.compile(r"https?://[^\s/]++/\S")
_WEBSITE = re.compile(r"\W*(?:\w{1,8}: ?)?(?:www\.|https?://)[\w.-]++/?\W*$")
_DIGIT = re.compile(r"\d")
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
    if lines[0] != "--":
        return not any(map(is_afterthought, written))
    return not any(map(is_sentence, written[:1])) and not any(map(is_personal, written))


def _signature_at(lines: list[str], index: int, context: Context) -> slice | None:
    """The lines to drop if this one is a delimiter, rule, sign-off or name above a signature."""
    line = lines[index]
    follows_gap = index == 0 or not lines[index - 1].strip()
    is_delimiter, is_rule = line.strip() == "--", follows_gap and bool(RULE.match(line))
    closes = is_closing(line)
    if not (is_delimiter or is_rule or closes or _may_sign(lines, index)):
        return None
    card = _card_below(lines, index)
    if not card:
        return None
    texts, end = [lines[number] for number in card], card[-1] + 1
    if is_delimiter or is_rule:
        return slice(index, end) if _is_set_off(line, texts, context) else None
    if closes:
        details = [*_AFTER_NAME.split(texts[0], maxsplit=1)[1:], *texts[1:]]
        is_card = len(texts) > 1 and _starts_with_name(texts[0]) and _is_business_card(details)
        return slice(card[0] + 1, end) if is_card else None
    is_signed = is_closing(line.partition(",")[0]) or _is_senders([line, *texts], context)
    return slice(index + 1, end) if is_signed and _is_business_card(texts) else None


def _is_set_off(separator: str, card: list[str], context: Context) -> bool:
    """Whether the lines under a delimiter or rule are a signature."""
    first = card[0]
    has_details = any(has_contact(text) or has_role(text) for text in card)
    if separator.strip() == "--":
        # Only mailers write the trailing space.
        is_mailers = separator != "--" and (not is_sentence(first) or bool(_MOTTO.match(first)))
        # Goods and places look like names too.
        is_named = is_name(first) and (context.names_sender(first) or not context.sender_name)
        is_named = is_named and not any(map(_DIGIT.search, card))
        return is_mailers or has_details or is_named or is_closing(first)
    return has_details and (
        (not context.sender_name and is_name(first))
        or is_closing(first)
        or _names_a_list(first)
        or _is_senders(card, context)
    )


def _may_sign(lines: list[str], index: int) -> bool:
    """Whether a name stands here, under a finished message and not in the midst of a sentence."""
    if not _starts_with_name(lines[index]):
        return False
    above = next((line.strip() for line in reversed(lines[:index]) if line.strip()), "")
    return bool(above) and (not above[-1].isalpha() or is_closing(above) or is_name(above))


def _starts_with_name(line: str) -> bool:
    name = _AFTER_NAME.split(line[:200], maxsplit=1)[0]
    return (is_name(name) or is_closing(name)) and not (has_role(name) or is_personal(line))


def _is_senders(card: list[str], context: Context) -> bool:
    """Whether the details are the sender's own, and not those of somebody they tell us about."""
    if context.names_sender(_AFTER_NAME.split(card[0], maxsplit=1)[0]):
        return True
    if len(card) < 4 or any(map(is_sentence, card)) or not any(map(has_contact, card[2:])):
        return False
    # Without a name to go by: people pass on a phone number or address, but seldom a home page.
    has_everything = sum(map(has_contact, card)) >= 3 and any(map(_WEBSITE.match, card))
    return has_everything and (
        not context.sender_name or any(context.sender_address in text.lower() for text in card)
    )


def _is_business_card(details: list[str]) -> bool:
    """A postal address, a number or a link under the name is more likely meant for us."""
    if any(map(has_card_phrase, details)):
        return True
    contacts = [text for text in details if has_contact(text)]
    has_number = any(_DIGIT.search(text) for text in details if text not in contacts)
    has_job = any(has_role(text) and not text.lstrip()[:1].islower() for text in details[:3])
    if all(map(_LINK_TO_PAGE.search, contacts)):
        # With nothing else to go by, the job or firm must come first: a list of goods may hold one.
        return has_job and has_role(details[0]) and not has_number
    return has_job or (len(contacts) >= 2 and not all("@" in c for c in contacts))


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
            # HTML signatures often give each line a paragraph of its own.
            is_heading = len(paragraph) == 1 and lines[paragraph[0]].lstrip()[0].isupper()
            if not (is_heading and any(map(has_contact, lines[paragraph[0] :]))):
                break
        for number in paragraph:
            if _is_message(lines[number], may_be_motto=is_delimited and bool(card)):
                if _is_slogan(lines, number, paragraph):
                    card.append(number)
                    continue
                # A line in lower case may finish a sentence that began on the line above.
                is_wrapped = number != paragraph[0] and lines[number].lstrip()[0].islower()
                is_wrapped = is_wrapped and not is_name(lines[number - 1])
                return card[:-1] if is_wrapped else card
            card.append(number)
    return card


def _is_slogan(lines: list[str], number: int, paragraph: list[int]) -> bool:
    """Whether a sentence stands inside a signature, between a job and a way to get in touch."""
    return (
        number not in (paragraph[0], paragraph[-1])
        and has_role(lines[number - 1])
        and has_contact(lines[number + 1])
        and not (is_personal(lines[number]) or is_sentence(lines[number - 1]))
    )


def _names_a_list(line: str) -> bool:
    """Whether the line opens a Mailman footer."""
    return line.lower().split()[1:3] == ["mailing", "list"]


def _is_detail(line: str) -> bool:
    is_full_name = is_name(line) and len(line.split()) > 1
    return is_full_name or has_contact(line) or has_role(line) or has_card_phrase(line)


def _is_message(line: str, *, may_be_motto: bool) -> bool:
    if is_closing(line) or _names_a_list(line) or _MOTTO.match(line):
        return False
    if has_card_phrase(line) and not is_personal(line, formal=True):
        return False
    if is_personal(line) or (_LIST_ITEM.match(line) and not has_contact(line)):
        return True
    if may_be_motto and (has_contact(line) or line.rstrip().endswith(("..", '"', ":"))):
        return False
    return is_sentence(line)
