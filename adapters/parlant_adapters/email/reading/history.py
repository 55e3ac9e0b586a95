"""Splits a body into the sender's own lines, quoted history and forwarded content."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import groupby

from parlant_adapters.email.reading import attribution, header_block
from parlant_adapters.email.reading.attribution import MAX_LINE_CHARS
from parlant_adapters.email.reading.context import Context
from parlant_adapters.email.reading.lines import RULE, is_personal
from parlant_adapters.email.reading.vocabulary import quoting

# Lines past this many are told apart by their quote marks alone.
_MAX_EXAMINED_LINES = 2_000

_QUOTE = re.compile(r"\s{0,8}+(?:>|(?!PS|SQL)[A-Z]{1,3}>(?:\s|$))")
# "Greater than", or a sentence that an mbox escaped.
_NOT_A_QUOTE = re.compile(r"\s*+>(?:From |=|[$€£]?\d)")
_TRIM = " \t\xa0-_=*#~—–<>[]:：./"
_ORIGINAL = re.compile(quoting.ORIGINAL_MESSAGE)
_REPLY_ABOVE = re.compile(quoting.REPLY_ABOVE)
# Samsung Mail runs the separator, the headers and the history together.
_RUN_ON_ORIGINAL = re.compile(rf"\s*+-{{4,}}+ ?{quoting.ORIGINAL_MESSAGE} ?-{{4,}}+\s*+\w+ ?[:：]")
_FORWARDED = re.compile(quoting.FORWARDED_MESSAGE)
_TITLED_RULE = re.compile(r"\s*+[-_=]{3,}+[^-_=]++[-_=]{3,}+\s*+$")
# Lotus Notes sums the history up in a line above its header block.
_SUMMARY = re.compile(r".{1,200}? ---\d[\d/.-]{5,9} [\d:]{4,8}(?: [AP]M)?---")
_WRAP_WIDTH = 60
_MAX_PASTED_LINES = 200


class Kind(Enum):
    OWN = auto()
    # An attribution, header block or separator.
    HEADING = auto()
    QUOTE = auto()
    # History without quote marks, which runs to the end of the body.
    UNMARKED = auto()
    FORWARD = auto()


@dataclass(frozen=True)
class Section:
    kind: Kind
    lines: list[str]


def sections(text: str, context: Context) -> list[Section]:
    """The body's runs of lines, in order. An empty line belongs to the run above it."""
    return list(_Splitter(text.split("\n"), context).sections())


def _is_wrapped_tail(above: str, line: str, below: str) -> bool:
    """Whether a relay wrapped the long quoted line above and left this piece without a mark."""
    above = above.rstrip()
    if len(above) < _WRAP_WIDTH or above[-1] in ".?!:)":
        return False
    # Quoted-printable that nobody decoded.
    if above[-1] == "=":
        return True
    goes_on = below.lstrip("> ")[:1].islower()
    return line[:1].islower() and (goes_on or not (line[-1].isalnum() or is_personal(line)))


class _Splitter:
    def __init__(self, lines: list[str], context: Context) -> None:
        self._lines = lines
        self._context = context
        self._kinds = [Kind.QUOTE if _QUOTE.match(line) else Kind.OWN for line in lines]
        self._leads: dict[int, str] = {}
        # The first line that a heading found further down may reach back to.
        self._floor = 0
        self._seen_heading = False

    def sections(self) -> Iterator[Section]:
        lines, kinds = self._lines, self._kinds
        examined = range(min(len(lines), _MAX_EXAMINED_LINES))
        for index in examined:
            self._correct_quote_mark(index)
        for index in examined:
            if index >= self._floor and lines[index].strip():
                self._examine(index)
        for index, lead in sorted(self._leads.items(), reverse=True):
            lines[index : index + 1] = [lead, lines[index].strip().removeprefix(lead).strip()]
            kinds.insert(index, Kind.OWN)
        for index in range(1, len(lines)):
            if not lines[index].strip():
                kinds[index] = kinds[index - 1]
        start = 0
        for kind, run in groupby(kinds):
            end = start + len(list(run))
            yield Section(kind, lines[start:end])
            start = end

    def _is_quote(self, index: int) -> bool:
        return 0 <= index < len(self._lines) and self._kinds[index] is Kind.QUOTE

    def _correct_quote_mark(self, index: int) -> None:
        line = self._lines[index]
        if not self._is_quote(index):
            is_between = self._is_quote(index - 1) and self._is_quote(index + 1)
            if is_between and _is_wrapped_tail(*self._lines[index - 1 : index + 2]):
                self._kinds[index] = Kind.QUOTE
        elif not self._is_quote(index - 1):
            above = self._lines[index - 1][-MAX_LINE_CHARS:] if index else ""
            ends_address = above.count("<") > above.count(">") or above.startswith("mailto:")
            is_alone = not self._is_quote(index + 1) and not above.rstrip().endswith(":")
            if (
                (ends_address and len(line) < 30 and line.rstrip().endswith(":"))
                or (is_alone and _NOT_A_QUOTE.match(line))
                or (line.startswith(">>> ") and line.rstrip().endswith(" >>>"))
            ):
                self._kinds[index] = Kind.OWN

    def _examine(self, index: int) -> None:
        line = self._lines[index]
        title = line.lower().strip(_TRIM) if len(line) <= MAX_LINE_CHARS else ""
        is_decorated = line.strip().lower().rstrip(".") != title
        if self._is_quote(index):
            # Apple Mail puts a forward inside a quotation, its first line included.
            is_first = not self._seen_heading and not self._is_quote(self._above(index))
            if is_first and (_FORWARDED.fullmatch(title) or self._context.is_forward):
                self._mark(index, len(self._lines), Kind.FORWARD)
            self._floor = max(self._floor, index + 1)
        elif is_decorated and _FORWARDED.fullmatch(title):
            self._mark(index, len(self._lines), Kind.FORWARD)
        elif _REPLY_ABOVE.fullmatch(title) or (
            _ORIGINAL.fullmatch(title)
            and (RULE.match(line.strip()[:2]) or self._block_below(index))
        ):
            block = self._block_below(index)
            if block and self._is_pasted(block):
                self._floor = block.end
            else:
                self._heading(index, block.end if block else index + 1, is_certain=True)
        elif _RUN_ON_ORIGINAL.match(line[:MAX_LINE_CHARS].lower()) or (
            self._context.is_reply and header_block.bare_labels_at(self._lines, index)
        ):
            self._heading(index, index + 1, is_certain=True)
        elif not self._header_block(index):
            self._attribution(index)

    def _block_below(self, index: int) -> header_block.HeaderBlock | None:
        below = self._below(index)
        if below == len(self._lines):
            return None
        return header_block.starting_at(self._lines, below, under_rule=True)

    def _header_block(self, index: int) -> bool:
        above = self._above(index)
        over = self._lines[above] if above >= self._floor else ""
        under_rule = bool(RULE.match(over) or _TITLED_RULE.match(over) or _SUMMARY.match(over))
        block = header_block.starting_at(self._lines, index, under_rule=under_rule)
        if block is None:
            return False
        start = above if under_rule else index
        if not (self._context.is_reply or self._context.has_subject(block.subject)):
            # A mail that answers nothing has no history: this is a form, or a pasted mail.
            self._mark(start, len(self._lines), Kind.FORWARD)
        elif self._is_pasted(block):
            self._floor = block.end
        else:
            self._heading(start, block.end, is_certain=under_rule)
        return True

    def _is_pasted(self, block: header_block.HeaderBlock) -> bool:
        """Whether this is a third party's mail on another subject, above the real history."""
        context = self._context
        if self._seen_heading or context.is_forward or context.shares_topic(block.subject):
            return False
        below = self._lines[block.end : block.end + _MAX_PASTED_LINES]
        return not context.names_recipient(block.sender) and any(
            context.names_recipient(line[:MAX_LINE_CHARS]) for line in below
        )

    def _attribution(self, index: int) -> None:
        below = self._below(index)
        barred = below < len(self._lines) and self._lines[below].startswith("| ")
        found = attribution.ending_at(
            self._lines, index, self._floor, quote_follows=barred or self._is_quote(below)
        )
        if found is None:
            return
        if barred:
            for later in range(below, min(len(self._lines), _MAX_EXAMINED_LINES)):
                if self._lines[later].startswith("|"):
                    self._kinds[later] = Kind.QUOTE
                elif self._lines[later].strip():
                    break
        if found.lead:
            self._leads[found.start] = found.lead
        self._heading(found.start, index + 1, is_certain=False)

    def _heading(self, start: int, end: int, *, is_certain: bool) -> None:
        above = self._above(start)
        is_marked = self._is_quote(self._below(end - 1))
        is_introduced = above >= self._floor and self._lines[above].rstrip().endswith((":", "："))
        if self._context.is_forward or (is_introduced and not is_certain and not is_marked):
            self._mark(start, len(self._lines), Kind.FORWARD)
            return
        self._seen_heading = True
        self._mark(start, end, Kind.HEADING)
        if not is_marked:
            self._mark(end, len(self._lines), Kind.UNMARKED)

    def _mark(self, start: int, end: int, kind: Kind) -> None:
        self._kinds[start:end] = [kind] * (end - start)
        self._floor = end

    def _above(self, index: int) -> int:
        """The nearest line above with text on it, or -1."""
        index -= 1
        while index >= 0 and not self._lines[index].strip():
            index -= 1
        return index

    def _below(self, index: int) -> int:
        """The nearest line below with text on it, or the number of lines."""
        index += 1
        while index < len(self._lines) and not self._lines[index].strip():
            index += 1
        return index
