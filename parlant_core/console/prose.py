"""A reply's Markdown as HTML that loads nothing and runs nothing."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from markupsafe import Markup, escape

from parlant_core import markdown

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

_PLAIN_TAGS = {"p", "ul", "li", "blockquote", "strong", "em", "s"}
_TABLE_TAGS = {"table", "thead", "tbody", "tr", "th", "td"}


def web_address(url: object) -> str:
    """The address if a link may lead to it, otherwise nothing."""
    safe = isinstance(url, str) and url.lower().startswith(("https://", "http://", "mailto:"))
    return str(url) if safe else ""


@lru_cache(maxsize=512)
def to_html(text: str) -> Markup:
    return _render(markdown.parse(text))


@lru_cache(maxsize=512)
def to_line(text: str) -> str:
    """The words alone, for a preview."""
    return Markup(re.sub(r"<(?=br|p|li|t[dh])", " <", _render(markdown.parse(text)))).striptags()


def _render(node: SyntaxTreeNode) -> Markup:
    inner = Markup().join(map(_render, node.children))
    match node.type:
        case "root" | "inline":
            return inner
        case "softbreak" | "hardbreak":
            return Markup("<br>")
        case "hr":
            return Markup("<hr>")
        case "code_inline":
            return Markup("<code>{}</code>").format(node.content)
        case "fence" | "code_block":
            return Markup("<pre>{}</pre>").format(node.content)
        case "heading":
            return Markup("<p><strong>{}</strong></p>").format(inner)
        case "ordered_list":
            return Markup('<ol start="{}">{}</ol>').format(node.attrs.get("start", 1), inner)
        case "link" | "image":
            return _link(str(node.attrs.get("href") or node.attrs.get("src") or ""), inner)
    if node.tag in _PLAIN_TAGS | _TABLE_TAGS:
        return Markup("<{0}>{1}</{0}>").format(node.tag, inner)
    return inner or escape(node.content)


def _link(url: str, label: Markup) -> Markup:
    if not web_address(url):
        return label
    link = Markup('<a href="{0}" title="{0}" target="_blank" rel="noopener noreferrer">{1}</a>')
    return link.format(url, label or url)
