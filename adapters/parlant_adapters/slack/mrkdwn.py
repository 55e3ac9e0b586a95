"""Renders Markdown as Slack's mrkdwn. The only live tokens in the result are plain links."""

import re
from collections.abc import Iterable
from functools import lru_cache

from markdown_it.tree import SyntaxTreeNode

from parlant_core import markdown

_MARKERS = {"strong": "*", "em": "_", "s": "~"}
_LINKABLE = re.compile(r"(https?://|mailto:|tel:)\S", re.IGNORECASE)
_BARE_URL = re.compile(r"(https?://(?:[^\s<>|()`]|\([^\s<>|()`]*\))*[\w/=#-](?:\([\w-]*\))?)")
_OPENER = re.compile(r"(?<![^\W_])[*_~](?=\S)|`")
_SOFT_HYPHEN = "\u00ad"
_ZERO_WIDTH_SPACE = "\u200b"


@lru_cache(maxsize=32)  # A part is rendered once to measure it, and again to send it.
def render(text: str) -> str:
    return _blocks(markdown.parse(text).children, "\n\n")


def escape(text: str) -> str:
    """Mentions, broadcasts and links all need angle brackets, so this disarms them all."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def literal(text: str) -> str:
    """Text that shows as written.

    Mrkdwn has no escape for its markers. Invisible hyphens go round one that has a partner, and
    nowhere else, since they would come along when someone copies order_id or 2*3.
    """

    def disarm(marker: re.Match[str]) -> str:
        paired = text.find(marker[0], marker.end()) >= 0
        return f"{_SOFT_HYPHEN}{marker[0]}{_SOFT_HYPHEN}" if paired else marker[0]

    return escape(_OPENER.sub(disarm, text))


def _blocks(nodes: Iterable[SyntaxTreeNode], gap: str) -> str:
    return gap.join(filter(None, map(_block, nodes)))


def _block(node: SyntaxTreeNode) -> str:
    match node.type:
        case "heading":
            return _styled(node, "*", "")
        case "fence" | "code_block":
            return _code(node.content.removesuffix("\n"))
        case "blockquote":
            # Slack has one level of quotation.
            lines = _blocks(node.children, "\n\n").split("\n")
            return "\n".join(f"> {line.removeprefix('> ')}" for line in lines)
        case "bullet_list" | "ordered_list":
            return _list(node)
        case "table":
            return _code(markdown.aligned(node))
        case "hr":
            return "──────────"
    return _inline(node, "")


def _list(node: SyntaxTreeNode) -> str:
    items = []
    for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
        text = f"{number}." if node.type == "ordered_list" else "•"
        for index, child in enumerate(item.children):
            block = _block(child)
            if "```" in block or child.type == "blockquote":
                # Indenting would change the code, or undo the quotation.
                text += f"\n{block}"
            else:
                text += ("\n    " if index else " ") + block.replace("\n", "\n    ")
        items.append(text)
    return "\n".join(items)


def _code(content: str) -> str:
    unfenced = re.sub("``(?=`)", f"``{_ZERO_WIDTH_SPACE}", content)
    return f"```\n{escape(unfenced)}\n```"


def _inline(node: SyntaxTreeNode, open_markers: str) -> str:
    match node.type:
        case "text":
            return _linked(node.content)
        case "softbreak" | "hardbreak":
            return "\n"
        case "code_inline":
            return literal(node.content) if "`" in node.content else f"`{escape(node.content)}`"
        case "link" | "image":
            return _link(node)
        case kind if kind in _MARKERS:
            return _styled(node, _MARKERS[kind], open_markers)
    return _contents(node, open_markers)


def _contents(node: SyntaxTreeNode, open_markers: str) -> str:
    text, styled = "", False
    for child in node.children:
        piece = _inline(child, open_markers)
        was_styled = styled
        styled = child.type != "text" and piece.startswith(("*", "_", "~", "`"))
        # Slack sees a marker only at the edge of a word, and Chinese has no spaces to make one.
        if (styled and text[-1:].isalnum()) or (was_styled and piece[:1].isalnum()):
            text += _ZERO_WIDTH_SPACE
        text += piece
    return text


def _linked(text: str) -> str:
    pieces = _BARE_URL.split(text)
    return "".join(f"<{escape(p)}>" if i % 2 else literal(p) for i, p in enumerate(pieces))


def _styled(node: SyntaxTreeNode, marker: str, open_markers: str) -> str:
    text = _contents(node, open_markers + marker)
    if marker in open_markers:
        return text
    # A style ends with its line.
    return "\n".join(line and f"{marker}{line}{marker}" for line in text.split("\n"))


def _link(node: SyntaxTreeNode) -> str:
    url = str(node.attrs.get("href") or node.attrs.get("src") or "")
    label = "".join(map(markdown.plain, node.children))
    if not _LINKABLE.match(url):
        # Slack would read a target such as !channel or @U123 as a mention.
        return literal(markdown.plain(node))
    target = escape(url).replace("|", "%7C")
    return f"<{target}|{escape(label)}>" if label and label != url else f"<{target}>"
