"""Cuts long Markdown into messages that each stand alone."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate, islice
from typing import TYPE_CHECKING, Any

from parlant_core.markdown.parsing import parser, unix_lines

if TYPE_CHECKING:
    from markdown_it.token import Token

# Best first. A break inside a line must not turn the next word into a heading, list or fence.
_NO_BLOCK_NEXT = r"(?![\s#>]|[-+*]\s|\d+[.)]\s|```|~~~)"
_BREAKS = [
    re.compile(r"\n(?:[ \t>]*\n)+"),
    re.compile(r"\n"),
    re.compile(rf"(?:[.!?…؟।][\"'”’)]* +|[。！？]+[」』）]*){_NO_BLOCK_NEXT}"),
    re.compile(rf"(?<![ \t])[ \t]++{_NO_BLOCK_NEXT}"),
]
# A span still open where the room ends counts too, so that later text cannot move a break.
_SPAN = re.compile(
    r"""\\.
    | (`++) .*? (?: (?<!`)\1(?!`) | $ )
    | !?\[ [^\[\]\n]*+ (?: \]\( [^)\n]*+ \)? | \]?\Z )
    | (\*{1,3}+ | ~~ | (?<!\w)_{1,3}+) (?!\s) .*? (?: (?<!\s)\2 | $ )""",
    re.VERBOSE | re.MULTILINE,
)


def split(text: str, fits: Callable[[str], bool]) -> list[str]:
    """Cut Markdown into parts that each fit, at the largest boundary that allows it.

    A code block or table that is cut opens again in the next part. Adding to the text changes
    only its last part, as long as `fits` never accepts more of a text that it has refused.
    """
    if not text.strip():
        return []
    if fits(text):
        return [text]
    return list(_Splitter(unix_lines(text).rstrip(), fits).parts())


@dataclass(frozen=True)
class _Block:
    """Code or a table: `body` to `tail` is what lies between its opening and closing lines."""

    start: int
    body: int
    tail: int
    end: int
    margin: str
    """What the lists and quotes around it put before each line."""
    fence: str

    def unindent(self, lines: str) -> str:
        return re.sub(rf"(?m)^[ \t>]{{0,{len(self.margin)}}}", "", lines) if self.margin else lines


def _outline(text: str) -> tuple[str, list[_Block]]:
    tokens: list[Token] = []
    found: dict[str, Any] = {}
    parser().block.parse(text, parser(), found, tokens)
    lines = text.split("\n")
    # A link definition renders as nothing, and its link may land in another part: show it.
    for definition in found.get("references", {}).values():
        first = definition["map"][0]
        lines[first] = lines[first].replace("[", "\\[", 1)
    offsets = [0, *accumulate(len(line) + 1 for line in lines)]
    blocks = []
    for token in tokens:
        if token.map and token.type in ("fence", "table_open", "code_block"):
            first, last = token.map
            body, tail, margin = first, last, ""
            if token.type == "fence":
                body = first + 1
                tail = min(last, body + len(token.content.removesuffix("\n").split("\n")))
                margin = re.sub(r"[^>\t]", " ", lines[first].partition(token.markup)[0])
            elif token.type == "table_open":
                body = first + 2
            edges = offsets[first], offsets[body], offsets[tail], offsets[last]
            blocks.append(_Block(*edges, margin, token.markup))
    return "\n".join(lines), blocks


class _Splitter:
    def __init__(self, text: str, fits: Callable[[str], bool]) -> None:
        self._text, self._blocks = _outline(text)
        self._fits = fits

    def parts(self) -> Iterator[str]:
        start = 0
        while start < len(self._text):
            end, part = self._next(start)
            if part.strip():
                yield part
            start = end

    def _next(self, start: int) -> tuple[int, str]:
        # With no room for a repeated fence or table header, the bare text has to do.
        for cut in (self._repaired, lambda start, end: self._text[start:end]):
            room = self._room(start, cut)
            for end in self._ends(start, room):
                if self._fits(part := cut(start, end)):
                    return end, part
        if room == start:
            raise ValueError(f"not even the single character {self._text[start]!r} fits a message")
        return room, self._text[start:room]  # One grapheme is longer than a whole message.

    def _room(self, start: int, cut: Callable[[int, int], str]) -> int:
        """The furthest end that fits, found without looking far past it."""
        good, step = start, 256
        while self._fits(cut(start, bad := min(good + step, len(self._text)))):
            if bad == len(self._text):
                return bad
            good, step = bad, step * 2
        while bad - good > 1:
            middle = (good + bad) // 2
            good, bad = (middle, bad) if self._fits(cut(start, middle)) else (good, middle)
        return good

    def _ends(self, start: int, room: int) -> Iterator[int]:
        """Places to end a part, best first."""
        import regex

        if room == len(self._text):
            yield room
        window = self._text[start : room + 1]
        in_span = bytearray(len(window) + 1)
        for span in _SPAN.finditer(window):
            stop = span.end() + (span.end() == len(window))
            in_span[span.start() + 1 : stop] = b"\1" * (stop - span.start() - 1)
        first = start + len(window) - len(window.lstrip())
        graphemes = [start + found.end() for found in regex.finditer(r"\X", window)]
        whole = set(graphemes)
        paragraphs, lines, sentences, words = (
            [start + found.end() for found in kind.finditer(window)] for kind in _BREAKS
        )
        for ends in (
            [end for end in paragraphs if not self._block_around(end)],
            [end for end in lines if not self._block_around(end)],
            paragraphs,
            lines,
            [end for end in sentences if not in_span[end - start]],
            [end for end in words if not in_span[end - start]],
            words,
            [start + found.end() for found in re.finditer(r"[ \t]", window)],
            [end for end in graphemes if not in_span[end - start]],
            graphemes,
        ):
            usable = (
                end
                for end in reversed(ends)
                if first < end <= room and end in whole and self._leaves_a_body(end)
            )
            yield from islice(usable, 3)
        if start < room <= first:
            yield room  # Nothing but white space.

    def _block_at(self, position: int) -> _Block | None:
        index = bisect_right(self._blocks, position, key=lambda block: block.start) - 1
        return self._blocks[index] if index >= 0 and position < self._blocks[index].end else None

    def _block_around(self, position: int) -> _Block | None:
        block = self._block_at(position)
        return block if block and block.start < position else None

    def _leaves_a_body(self, end: int) -> bool:
        block = self._block_around(end)
        return not block or block.body < end < block.tail

    def _repaired(self, start: int, end: int) -> str:
        """The text between two positions, as Markdown that stands alone."""
        text, first, last = self._text, self._block_at(start), self._block_around(end)
        if first:
            stop = min(end, first.end)
            opening = text[first.start : min(start, first.body)]
            if first.margin and start > first.start:
                opening = opening[len(first.margin) :]
            part = text[start:stop]
            indented = first.margin.isspace() and text.startswith(first.margin, start)
            if start > first.start or indented:
                part = first.unindent(part)
            part = opening + part + text[stop:end]
        else:
            part = _outdent(text[start:end].lstrip("\n"))
        if last and last.fence and last.body < end < min(last.tail, len(text)):
            opening_line = part.partition("\n")[0]
            margin = "" if last is first and opening_line.startswith(last.fence) else last.margin
            return part.removesuffix("\n") + f"\n{margin}{last.fence}"
        return part.rstrip()


def _outdent(part: str) -> str:
    """Keep the rest of a nested list from reading as indented code."""
    margin = part[: len(part) - len(part.lstrip(" \t"))]
    if not margin:
        return part
    lines = part.split("\n")
    for index, line in enumerate(lines):
        if line and not line.startswith(margin):
            break
        lines[index] = line.removeprefix(margin)
    return "\n".join(lines)
