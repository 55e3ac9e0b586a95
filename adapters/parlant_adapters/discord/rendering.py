"""Markdown in Discord's dialect, which has no tables, images or rules, and has live tokens."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from parlant_core import markdown

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

_MESSAGE_CHARS = 2000
_ROUGH_CHARS = 1850
_NAME_CHARS = 32
_BYLINE_CHARS = 2 * _NAME_CHARS + len("****:\n")
_ZERO_WIDTH = "\u200b"

_MARKS = {"strong": "**", "em": "*", "s": "~~"}
# Discord takes an address as it stands: a backslash in it would become part of the link.
_SPECIAL = re.compile(
    r"""(?P<url> https?://[^\s<]+ )
    | (?P<crowd> @(?=everyone|here) )
    | [\\*_~`|\[] | <(?=\S) | ^(?: [>+-] | \#(?=\#*\s) ) | (?P<number> ^\d+ ) \.(?=\s)""",
    re.VERBOSE | re.MULTILINE,
)


@lru_cache(maxsize=16)
def split(text: str) -> tuple[str, ...]:
    """Rendering is too slow to try every cut, so cut by length and recut only what overflows."""
    rough = markdown.split(text, lambda part: len(part) <= _ROUGH_CHARS)
    return tuple(part for each in rough for part in markdown.split(each, _fits))


def _fits(part: str) -> bool:
    room = _MESSAGE_CHARS - _BYLINE_CHARS
    # Counted in UTF-16 units, the stricter reading of Discord's "characters".
    return len(render(part).encode("utf-16-le", "replace")) <= 2 * room


@lru_cache(maxsize=64)
def render(text: str) -> str:
    return _blocks(markdown.parse(text)).strip() or _escape(text.strip())


def byline(name: str) -> str:
    return f"**{_escape(' '.join(name.split())[:_NAME_CHARS])}**:\n"


def _escape(text: str) -> str:
    def replace(found: re.Match[str]) -> str:
        if found["crowd"]:
            return f"@{_ZERO_WIDTH}"
        if found["number"]:
            return f"{found['number']}\\."
        return found["url"] or f"\\{found[0]}"

    return _SPECIAL.sub(replace, text)


def _blocks(parent: SyntaxTreeNode, gap: str = "\n\n") -> str:
    return gap.join(_block(node) for node in parent.children)


def _block(node: SyntaxTreeNode) -> str:
    match node.type:
        case "heading":
            level, title = int(node.tag[1]), _inline(node).replace("\n", " ")
            return f"{'#' * level} {title}" if level <= 3 else f"**{title}**"
        case "fence" | "code_block":
            language = re.match(r"[\w+#.-]*", node.info.strip())
            return _code_block(node.content, language[0] if language else "")
        case "blockquote":
            # Discord has one level of quotation.
            return re.sub(r"(?m)^(?:> )?", "> ", _blocks(node))
        case "bullet_list" | "ordered_list":
            first = int(node.attrs.get("start", 1))
            items = []
            for number, item in enumerate(node.children, first):
                marker = "- " if node.type == "bullet_list" else f"{number}. "
                items.append(marker + _item(item, " " * len(marker)))
            return "\n".join(items)
        case "table":
            return _code_block(markdown.aligned(node))
        case "hr":
            return "─" * 12
        case _:
            return _inline(node)


def _item(item: SyntaxTreeNode, indent: str) -> str:
    """Code stays at the margin, since Discord would show the indentation as part of it."""
    lines: list[str] = []
    in_code = False
    for line in _blocks(item, "\n").split("\n"):
        is_fence = line.startswith("```")
        if is_fence and not lines:
            lines.append("")
        lines.append(line if in_code or is_fence or not lines else indent + line)
        in_code ^= is_fence
    return "\n".join(lines)


def _code_block(code: str, language: str = "") -> str:
    code = re.sub(r"``(?=`)", f"``{_ZERO_WIDTH}", code.removesuffix("\n"))
    return f"```{language}\n{code}\n```"


def _inline(node: SyntaxTreeNode) -> str:
    match node.type:
        case "text":
            return _escape(node.content)
        case "softbreak" | "hardbreak":
            return "\n"
        case "code_inline":
            code = re.sub(r"`(?=`)", f"`{_ZERO_WIDTH}", node.content)
            return f"`` {code} ``" if "`" in code else f"`{code}`"
        case "link" | "image":
            return _link(node)
        case _:
            mark = _MARKS.get(node.type, "")
            return mark + "".join(map(_inline, node.children)) + mark


def _link(node: SyntaxTreeNode) -> str:
    target = str(node.attrs.get("href") or node.attrs.get("src") or "")
    label = "".join(map(_inline, node.children))
    if not re.match(r"https?://", target):
        address = _escape(target.removeprefix("mailto:"))
        return label if address in (label, "") else f"{label} ({address})"
    if label in ("", target):
        return f"<{target}>"
    if "://" in label or "]" in label:
        return f"{label} (<{target}>)"  # Discord refuses to mask a link with such a label.
    return f"[{label}](<{target}>)"
