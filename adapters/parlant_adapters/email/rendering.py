"""A reply's Markdown as plain text and as HTML that loads nothing and runs nothing."""

import re
from html import escape

from markdown_it.tree import SyntaxTreeNode

from parlant_core import markdown

_SAFE_LINK = re.compile(r"(https?://|mailto:|tel:)", re.I)
_STYLES = {
    "blockquote": "margin:0 0 1em;padding-left:1em;border-left:3px solid #ccc",
    "pre": "white-space:pre-wrap",
    "table": "border-collapse:collapse",
    "th": "border:1px solid #ccc;padding:4px 8px;text-align:left",
    "td": "border:1px solid #ccc;padding:4px 8px",
}


def render(text: str) -> tuple[str, str]:
    """The plain text and the HTML."""
    tree = markdown.parse(text)
    return _plain(tree) + "\n", f'<html><body><div dir="auto">\n{_html(tree)}</div></body></html>\n'


def _target(node: SyntaxTreeNode) -> str:
    url = str(node.attrs.get("href") or node.attrs.get("src") or "")
    return url if _SAFE_LINK.match(url) else ""


def _plain(node: SyntaxTreeNode) -> str:
    parts = [_plain(child) for child in node.children]
    match node.type:
        case "text" | "code_inline":
            return node.content
        case "fence" | "code_block":
            return _indent(node.content.rstrip("\n"), "    ", "    ")
        case "softbreak" | "hardbreak":
            return "\n"
        case "hr":
            return "* * *"
        case "link" | "image":
            label, url = "".join(parts), _target(node)
            if not url or node.markup == "autolink" or url in (label, f"mailto:{label}"):
                return label
            return f"{label} ({url})" if label else url
        case "s":
            return f"~{''.join(parts)}~"
        case "bullet_list":
            return "\n".join(_indent(item, "- ", "  ") for item in parts)
        case "ordered_list":
            numbered = enumerate(parts, int(node.attrs.get("start", 1)))
            return "\n".join(_indent(item, f"{n}. ", "   ") for n, item in numbered)
        case "blockquote":
            return _indent("\n\n".join(parts), "> ", "> ")
        case "tr":
            return " | ".join(parts)
        case "list_item" | "table" | "thead" | "tbody":
            return "\n".join(parts)
        case "root":
            return "\n\n".join(parts)
    return "".join(parts)


def _indent(text: str, first: str, rest: str) -> str:
    return first + text.replace("\n", f"\n{rest}")


def _html(node: SyntaxTreeNode) -> str:
    inner = "".join(map(_html, node.children))
    match node.type:
        case "root" | "inline":
            return inner
        case "paragraph" if node.hidden:
            return inner
        case "code_inline":
            return f"<code>{escape(node.content)}</code>"
        case "fence" | "code_block":
            return _element("pre", escape(node.content))
        case "softbreak" | "hardbreak":
            return "<br>\n"
        case "hr":
            return "<hr>\n"
        case "link" | "image":
            # An image becomes a link: fetching it would tell its host whatever is in its URL.
            url = escape(_target(node))
            return f'<a href="{url}">{inner or url}</a>' if url else inner
        case "ordered_list":
            return f'<ol start="{int(node.attrs.get("start", 1))}">{inner}</ol>\n'
    if not node.is_nested:
        return escape(node.content)
    return _element(node.tag, inner) + ("\n" if node.block else "")


def _element(tag: str, inner: str) -> str:
    style = f' style="{_STYLES[tag]}"' if tag in _STYLES else ""
    return f"<{tag}{style}>{inner}</{tag}>"
