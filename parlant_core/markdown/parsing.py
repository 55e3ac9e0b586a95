"""Markdown as a syntax tree. The parser is imported on first use."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token
    from markdown_it.tree import SyntaxTreeNode

_MAX_DEPTH = 50
_STYLES = ("em", "strong", "s")


def parse(text: str) -> SyntaxTreeNode:
    """CommonMark with tables and strikethrough.

    Raw HTML stays text, and so do the markers in 2*3*4 or in a bare URL.
    """
    from markdown_it.tree import SyntaxTreeNode

    tokens = parser().parse(text)
    for token in tokens:
        if token.children:
            token.children = _keep_markers_in_words(_shallow(token.children))
    return SyntaxTreeNode(tokens)


@cache
def parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    options = {"html": False, "maxNesting": _MAX_DEPTH}
    return MarkdownIt("commonmark", options).enable(["table", "strikethrough"])


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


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
