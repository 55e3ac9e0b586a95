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
_PGP_BEGIN, _PGP_END = "-----BEGIN PGP SIGNATURE-----", "-----END PGP SIGNATURE-----"
_EXCUSE = re.compile(
    rf"(?:[.,;]| [-–—]| \(| so\b)[^.?]{{0,20}}{signing.DEVICE_EXCUSES}[^.?,]{{0,30}}$", re.I
)
_MAX_DEVICE_LINE_CHARS = 120
_MAX_NOTICE_LINES = 25
_MAX_NOTICE_CHARS = 3_000
_MIN_NOTICE_CHARS = 100


def without_footers(lines: list[str]) -> list[str]:
    kept: list[str] = []
    index, follows_notice = 0, False
    while index < len(lines):
        length = 0
        if lines[index].strip() and not _announces_quotation(kept):
            length = _footer_length(lines, index, follows_notice)
            follows_notice = length > 0 and bool(
                _LEGAL_TERM.search(" ".join(lines[index : index + length]).lower())
            )
        if length:
            while kept and _only_introduces(kept[-1]):
                kept.pop()
            kept.append("")
        else:
            kept.append(lines[index])
        index += length or 1
    return kept


def _announces_quotation(kept: list[str]) -> bool:
    """After "Your mail says:", even a footer is what the sender wants us to read."""
    above = next(filter(str.strip, reversed(kept)), "")
    return above.rstrip().endswith((":", "：")) and not _only_introduces(above)


def _only_introduces(line: str) -> bool:
    return not line.strip() or bool(RULE.match(line) or _LEGAL_TITLE.fullmatch(line[:80].lower()))


def _footer_length(lines: list[str], start: int, follows_notice: bool) -> int:
    """How many lines the footer that begins here has, or 0."""
    if lines[start].strip() == _TRACKER_DOT:
        return 1
    if _is_device_line(lines[start]):
        # The app's link may be wrapped onto the next line.
        below = "".join(lines[start + 1 : start + 2]).strip()
        return 2 if below.startswith("<") and LINK.fullmatch(below) else 1
    if lines[start] == _PGP_BEGIN and _PGP_END in lines[start:]:
        return lines.index(_PGP_END, start) + 1 - start
    opening = lines[start][:200].strip().lower()
    is_footer = bool(_FOOTER.match(opening))
    is_opening = bool(_LEGAL_OPENING.match(opening))
    if not (is_footer or is_opening or follows_notice):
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
    terms = len(set(_LEGAL_TERM.findall(text)))
    is_legal = len(text) >= _MIN_NOTICE_CHARS and terms >= 2
    # A notice's later paragraphs need less evidence than its first.
    goes_on = follows_notice and len(text) >= _MIN_NOTICE_CHARS // 2 and (is_opening or terms > 0)
    return len(paragraph) if is_footer or is_legal or goes_on else 0


def _continues(line: str, is_footer: bool) -> bool:
    lowered = line.lower()
    if _FOOTER.match(lowered) or _LEGAL_TERM.search(lowered) or LINK.search(line):
        return True
    return not is_footer and (len(line) > 60 or bool(_LEGAL_OPENING.match(lowered)))


def _is_device_line(line: str) -> bool:
    if len(line) > 3 * _MAX_DEVICE_LINE_CHARS:
        return False
    text = LINK.sub("", line).replace("[", "").strip(" \t\xa0-–—_*~()[]<>.!。")
    text = _EXCUSE.sub("", text)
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
