"""Replies are Markdown. Every channel parses, escapes and splits it here."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, islice
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token
    from markdown_it.tree import SyntaxTreeNode

_MAX_DEPTH = 50
_STYLES = ("em", "strong", "s")

_SYNTAX = re.compile(
    r"[\\`*\[\]<~|]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|^[#>+=-]|^:(?=-)", re.MULTILINE
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?!\S)", re.MULTILINE)
_EDGE_SPACE = re.compile(r"^[^\S\n]|[^\S\n]$", re.MULTILINE)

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


def parse(text: str) -> SyntaxTreeNode:
    """CommonMark with tables and strikethrough.

    Raw HTML stays text, and so do the markers in 2*3*4 or in a bare URL.
    """
    from markdown_it.tree import SyntaxTreeNode

    tokens = _parser().parse(text)
    for token in tokens:
        if token.children:
            token.children = _keep_markers_in_words(_shallow(token.children))
    return SyntaxTreeNode(tokens)


def plain(node: SyntaxTreeNode) -> str:
    """Inline Markdown as one line without styles. A link's target follows its label."""
    if node.type in ("softbreak", "hardbreak"):
        return " "
    text = "".join(map(plain, node.children)) if node.children else node.content
    target = node.attrs.get("href") or node.attrs.get("src")
    is_shown = not target or target in (text, f"mailto:{text}")
    return text if is_shown else f"{text} ({target})".lstrip()


def aligned(table: SyntaxTreeNode) -> str:
    """A table as lines for a fixed-width font."""
    rows = [list(map(plain, row.children)) for part in table.children for row in part.children]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def escape(text: str) -> str:
    """Markdown that renders as this plain text."""
    text = _SYNTAX.sub(r"\\\g<0>", _unix_lines(text))
    text = _LIST_NUMBER.sub(r"\1\\\2", text)
    return _EDGE_SPACE.sub(lambda space: f"&#{ord(space[0])};", text)


def split(text: str, fits: Callable[[str], bool]) -> list[str]:
    """Cut Markdown into parts that each fit, at the largest boundary that allows it.

    A code block or table that is cut opens again in the next part. Adding to the text changes
    only its last part, as long as `fits` never accepts more of a text that it has refused.
    """
    if not text.strip():
        return []
    if fits(text):
        return [text]
    return list(_Splitter(_unix_lines(text).rstrip(), fits).parts())


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    options = {"html": False, "maxNesting": _MAX_DEPTH}
    return MarkdownIt("commonmark", options).enable(["table", "strikethrough"])


def _shallow(tokens: list[Token]) -> Iterator[Token]:
    """Drop emphasis nested so deep that walking the tree would overflow the stack."""
    depth = 0
    for token in tokens:
        depth += token.nesting == 1
        if token.children:
            token.children = _keep_markers_in_words(_shallow(token.children))
        if not token.nesting or depth <= _MAX_DEPTH:
            yield token
        depth -= token.nesting == -1


def _keep_markers_in_words(tokens: Iterable[Token]) -> list[Token]:
    kept: list[Token] = []
    is_literal: list[bool] = []
    for token in tokens:
        before = kept[-1] if kept and kept[-1].type == "text" else None
        if token.tag in _STYLES:
            if token.nesting == 1:
                is_literal.append(before is not None and _is_mid_word(before.content, token))
            if is_literal[-1] if token.nesting == 1 else is_literal.pop():
                token = token.copy(type="text", tag="", nesting=0, content=token.markup)
        if before and token.type == "text":
            before.content += token.content
        else:
            kept.append(token)
    return kept


def _is_mid_word(before: str, style: Token) -> bool:
    word = before.rpartition(" ")[2]
    in_formula = style.tag == "em" and word[-1:].isascii() and word[-1:].isalnum()
    return in_formula or ("://" in word and word.isascii())


def _unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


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
    _parser().block.parse(text, _parser(), found, tokens)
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
