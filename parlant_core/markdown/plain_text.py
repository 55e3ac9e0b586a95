"""From Markdown to plain text, and back."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from parlant_core.markdown.parsing import unix_lines

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

_SYNTAX = re.compile(
    r"[\\`*\[\]<~|]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|^[#>+=-]|^:(?=-)", re.MULTILINE
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?!\S)", re.MULTILINE)
_EDGE_SPACE = re.compile(r"^[^\S\n]|[^\S\n]$", re.MULTILINE)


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
    text = _SYNTAX.sub(r"\\\g<0>", unix_lines(text))
    text = _LIST_NUMBER.sub(r"\1\\\2", text)
    return _EDGE_SPACE.sub(lambda space: f"&#{ord(space[0])};", text)
