"""Finds the "From: / Sent: / To: / Subject:" block that Outlook and others put above history."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from parlant_adapters.email.reading.attribution import ADDRESS, CLOCK, DATE, MAX_LINE_CHARS
from parlant_adapters.email.reading.vocabulary.quoting import HEADER_LABELS

_KINDS = {label: kind for kind, labels in HEADER_LABELS.items() for label in labels}
_FIELD = re.compile(r"[\s*]*+([^\s:：*][^:：*]{0,24})\**\s?[:：](?!//)\**(.*)")
_MAILBOX = re.compile(r"\S\s*(?:<|\[mailto:)[^\s@]++@")
_NOTES_SENDER = re.compile(r"\w@[\w.-]++>?\s*+$|\w/\w++\s*+$")
_TIMESTAMP = re.compile(r"\d{4} \d\d:\d\d:\d\d [+-]\d{4}")
_MAX_LINES = 30
_MAX_WRAPPED_LINES = 3


class HeaderBlock(NamedTuple):
    end: int
    sender: str
    subject: str


def starting_at(lines: Sequence[str], start: int, *, under_rule: bool) -> HeaderBlock | None:
    """The block that begins on that line. A rule drawn above it counts as evidence."""
    first = _field(lines[start])
    if first is None or (first[0] is None and not _MAILBOX.search(first[1])):
        return None
    fields: dict[str | None, str] = {}
    values: list[str] = []
    end, kind = start, None
    for index in range(start, min(start + _MAX_LINES, len(lines))):
        field = _field(lines[index])
        follows_gap = index > start and not lines[index - 1].strip()
        if field and (field[0] or not follows_gap):
            kind = field[0]
            if kind in fields and kind not in (None, "other", "date"):
                break
            fields[kind] = fields.get(kind, "") + field[1]
            values.append(field[1])
            end = index + 1
        elif index - end >= _MAX_WRAPPED_LINES or (follows_gap and lines[index].strip()):
            break
        else:
            fields[kind] += lines[index][:MAX_LINE_CHARS]
    # A block with a known "From" begins at a known label, not at the sender's line above it.
    is_known = first[0] is not None and _is_known(fields, under_rule)
    if is_known or ("from" not in fields and _is_foreign(values)):
        return HeaderBlock(end, fields.get("from", ""), fields.get("subject", ""))
    return None


def bare_labels_at(lines: Sequence[str], start: int) -> bool:
    """Whether Lotus Notes' block begins here: a sender, a time, then labels without colons."""
    if len(lines[start]) > MAX_LINE_CHARS or not _NOTES_SENDER.search(lines[start]):
        return False
    below = [line[:MAX_LINE_CHARS].lower() for line in lines[start + 1 : start + _MAX_LINES]]
    sent, *rest = [line for line in below if line.strip()] or [""]
    labels = {_KINDS.get(line.strip()) for line in rest}
    return bool(DATE.search(sent) and CLOCK.search(sent)) and {"to", "subject"} <= labels


def _field(line: str) -> tuple[str | None, str] | None:
    field = _FIELD.match(line[:MAX_LINE_CHARS])
    return (_KINDS.get(" ".join(field[1].lower().split())), field[2]) if field else None


def _is_known(fields: dict[str | None, str], under_rule: bool) -> bool:
    """Journeys and changes of address have From, To and Date too, so labels are not enough."""
    sender, date = fields.get("from", ""), fields.get("date", "")
    has_address = bool(ADDRESS.search(sender + fields.get("to", "")))
    if not sender or (under_rule and len(fields) == 1):
        return has_address and bool(_TIMESTAMP.search(sender + date))
    if "subject" in fields:
        return "date" in fields or ("to" in fields and has_address) or (has_address and under_rule)
    if not has_address or not (CLOCK.search(date) or under_rule):
        return False
    return "date" in fields or bool(_MAILBOX.search(sender))


def _is_foreign(values: list[str]) -> bool:
    """With labels in no known language: a named mailbox, then a date and time, and two more."""
    return (
        len(values) >= 4
        and bool(_MAILBOX.search(values[0]))
        and any(DATE.search(value) and CLOCK.search(value) for value in values[1:3])
    )
