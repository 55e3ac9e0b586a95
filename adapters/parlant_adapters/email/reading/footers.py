"""Removes text that software adds: "Sent from my phone", legal notices and list footers."""

import re

from parlant_adapters.email.reading.lines import LINK, RULE, is_personal, words_of
from parlant_adapters.email.reading.vocabulary import signing

_SENT_FROM = re.compile(signing.SENT_FROM)
_DEVICE = re.compile(signing.DEVICES)
_FOOTER = re.compile(rf"\W{{0,10}}{signing.FOOTERS}")
# A title such as "Confidentiality notice:" may come first.
_LEGAL_OPENING = re.compile(rf"\W{{0,10}}(?:[\w &-]{{4,40}}:\**\s+)?{signing.LEGAL_OPENINGS}")
_LEGAL_TERM = re.compile(signing.LEGAL_TERMS)
_LEGAL_TITLE = re.compile(
    r"\W*(?:(?:legal |e-?mail )?disclaimer|confidentiality (?:notice|note|statement))\W*"
)
_NOT_A_FOOTER = re.compile(r"[?？]|\d{5}|\b(?:but|not|no|it|is)\b")
# What a mail tracker's pixel leaves in the text.
_TRACKER_DOT = "\u1427"
_MAX_DEVICE_LINE_CHARS = 120
_MAX_NOTICE_LINES = 25
_MAX_NOTICE_CHARS = 3_000
_MIN_NOTICE_CHARS = 100


def without_footers(lines: list[str]) -> list[str]:
    kept: list[str] = []
    index = 0
    while index < len(lines):
        length = _footer_length(lines, index) if lines[index].strip() else 0
        if length:
            while kept and _only_introduces(kept[-1]):
                kept.pop()
            kept.append("")
        else:
            kept.append(lines[index])
        index += length or 1
    return kept


def _only_introduces(line: str) -> bool:
    return not line.strip() or bool(RULE.match(line) or _LEGAL_TITLE.fullmatch(line[:80].lower()))


def _footer_length(lines: list[str], start: int) -> int:
    """How many lines the footer that begins here has, or 0."""
    if lines[start].strip() == _TRACKER_DOT or _is_device_line(lines[start]):
        return 1
    opening = lines[start][:200].strip().lower()
    is_footer = bool(_FOOTER.match(opening))
    if not (is_footer or _LEGAL_OPENING.match(opening)):
        return 0
    paragraph: list[str] = []
    for line in lines[start : start + _MAX_NOTICE_LINES]:
        if not line.strip() or len(line) > _MAX_NOTICE_CHARS or is_personal(line, formal=True):
            break
        # After a full stop, a line is part of the notice only if it reads like one.
        if paragraph and paragraph[-1].rstrip().endswith(".") and not _continues(line, is_footer):
            break
        paragraph.append(line)
    text = " ".join(paragraph).lower()
    is_legal = len(text) >= _MIN_NOTICE_CHARS and len(set(_LEGAL_TERM.findall(text))) >= 2
    return len(paragraph) if is_footer or is_legal else 0


def _continues(line: str, is_footer: bool) -> bool:
    lowered = line.lower()
    if _FOOTER.match(lowered) or _LEGAL_TERM.search(lowered) or LINK.search(line):
        return True
    return not is_footer and (len(line) > 60 or bool(_LEGAL_OPENING.match(lowered)))


def _is_device_line(line: str) -> bool:
    if len(line) > 3 * _MAX_DEVICE_LINE_CHARS:
        return False
    text = LINK.sub("", line).replace("[", "").strip(" \t\xa0-–—_*~()[]<>.!。")
    lowered = text.lower()
    if len(text) > _MAX_DEVICE_LINE_CHARS or not _SENT_FROM.fullmatch(lowered):
        return False
    return (
        bool(_DEVICE.search(lowered))
        and not _NOT_A_FOOTER.search(lowered)
        and all(
            not word.islower()
            or len(word) <= 3
            or word in signing.DEVICE_LINE_FILLERS
            or _DEVICE.search(word)
            for word in words_of(text)[1:]
        )
    )
