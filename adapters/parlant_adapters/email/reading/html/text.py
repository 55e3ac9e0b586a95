"""Walks an HTML body and writes its visible text, with quotations as "> " lines."""

import binascii
import re
from dataclasses import dataclass
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from parlant_adapters.email.reading.characters import without_invisible
from parlant_adapters.email.reading.html.budget import HtmlBudget
from parlant_adapters.email.reading.html.stylesheet import Styles
from parlant_adapters.email.reading.html.visibility import Attributes, Look, look_of
from parlant_adapters.email.reading.html.writer import Writer

_NEVER_DRAWN = {
    "head", "title", "script", "style", "template", "iframe", "noembed", "noframes", "datalist",
    "dialog", "audio", "video", "desc", "metadata", "defs", "rp", "xml",
}  # fmt: skip
_PARAGRAPHS = {"p", "h1", "h2", "h3", "h4", "h5", "h6"}
_BLOCKS = _PARAGRAPHS | {
    "address", "article", "aside", "blockquote", "caption", "center", "dd", "details", "div", "dl",
    "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend", "li",
    "main", "nav", "ol", "option", "pre", "section", "summary", "table", "tr", "ul",
}  # fmt: skip
_SIGNATURE_BOX = re.compile(
    r"\b(?:x_)?(?:gmail_signature|moz-signature|signature|protonmail_signature_block"
    r"|ms-outlook-mobile-signature|zmail_signature_below|front-signature|spark_signature)(?!\S)"
)
# Gmail's indent button writes a blockquote too, with its border switched off.
_BORDERLESS = re.compile(r"border(?:-style)?:\s*(?:none|medium)(?!.*border-(?:left|right))", re.S)
_EMBEDDED_IMAGE = re.compile(r"data:(image/[\w.+-]{1,40});base64,", re.ASCII)
_LINK = re.compile(r"(?:https?://(?:www\.)?|mailto:|tel:)([^\s<>]*)", re.IGNORECASE)
_MAX_LINK_CHARS = 2_000


@dataclass(frozen=True)
class Page:
    text: str
    hides_text: bool
    images: list[tuple[str, bytes]]


class _Open(NamedTuple):
    """An element whose children are being written."""

    node: LexborNode
    tag: str
    look: Look
    quotes: bool
    signs: bool
    gap: bool
    link: str
    start: int


def render(html: str, budget: HtmlBudget) -> Page:
    budget.admit(html)
    tree = LexborHTMLParser(html)
    return _Renderer(Styles(tree, html.count("<"), budget)).page(tree.root)


class _Renderer:
    def __init__(self, styles: Styles) -> None:
        self._styles = styles
        self._writer = Writer()
        self._hides_text = False
        self._images: list[tuple[str, bytes]] = []
        self._item_numbers: list[int | None] = []

    def page(self, node: LexborNode | None) -> Page:
        # A loop, since HTML may nest deeper than Python recurses.
        stack: list[_Open] = []
        while node is not None or stack:
            if node is None:
                finished = stack.pop()
                self._close(finished)
                node = finished.node.next
                continue
            look = stack[-1].look if stack else Look()
            if node.is_text_node:
                self._text(node.text_content or "", look)
            elif node.is_element_node and (opened := self._open(node, look)):
                stack.append(opened)
                node = node.first_child
                continue
            node = node.next
        return Page(self._writer.text(), self._hides_text, self._images)

    def _text(self, text: str, look: Look) -> None:
        if look.readable or text.isspace():
            self._writer.write(without_invisible(text), keep_lines=look.keeps_lines)
        else:
            self._hides_text = True

    def _open(self, node: LexborNode, parent: Look) -> _Open | None:
        tag = node.tag or ""
        if tag in _NEVER_DRAWN:
            return None
        attributes = node.attributes
        style = self._styles.of(node, attributes.get("style"))
        is_plain = not (style or attributes or tag in ("pre", "textarea", "xmp"))
        look = parent if is_plain else look_of(tag, attributes, style, parent)
        if look is None:
            self._hides_text = self._hides_text or bool(node.text().strip())
            return None
        # Outlook writes every line as a paragraph without margins.
        gap = tag in _PARAGRAPHS and not (
            "mso" in (attributes.get("class") or "").lower()
            or style.get("margin", style.get("margin-top", "")).startswith("0")
        )
        if tag in _BLOCKS:
            self._writer.end_line(gap=gap)
        self._write_marks(tag, attributes)
        quotes = tag == "blockquote" and _is_quotation(attributes)
        self._writer.quote_depth += quotes
        signs = tag in ("div", "pre") and _is_signature(attributes)
        self._writer.signature_follows |= signs
        link = (attributes.get("href") or "").strip() if tag == "a" else ""
        return _Open(node, tag, look, quotes, signs, gap, link, self._writer.position)

    def _write_marks(self, tag: str, attributes: Attributes) -> None:
        writer = self._writer
        if tag == "br":
            writer.break_line()
        elif tag == "hr":
            writer.write("_" * 32)
        elif tag in ("td", "th"):
            writer.write(" ")
        elif tag in ("ol", "ul"):
            start = attributes.get("start") or ""
            first = int(start) if start.isdecimal() and len(start) < 9 else 1
            self._item_numbers.append(first if tag == "ol" else None)
        elif tag == "li":
            number = self._item_numbers[-1] if self._item_numbers else None
            writer.bullet = "- " if number is None else f"{number}. "
            if number is not None:
                self._item_numbers[-1] = number + 1
        elif tag == "img":
            self._image(attributes)

    def _image(self, attributes: Attributes) -> None:
        alt = without_invisible(attributes.get("alt") or "")
        # Some mailers send an emoji as an image. No other alternative text is seen.
        if len(alt) <= 8 and not any(letter.isascii() or letter.isalnum() for letter in alt):
            self._writer.write(alt)
        source = attributes.get("src") or ""
        if embedded := _EMBEDDED_IMAGE.match(source):
            try:
                self._images.append((embedded[1], binascii.a2b_base64(source[embedded.end() :])))
            except ValueError:
                return

    def _close(self, element: _Open) -> None:
        writer = self._writer
        if element.link and (target := _LINK.fullmatch(element.link)):
            label = writer.written_since(element.start)
            repeats = target[1].rstrip("/").lower() in label.lower() or "@" in label
            if label and not repeats and len(element.link) <= _MAX_LINK_CHARS:
                writer.write(f" <{without_invisible(element.link)}>")
        if element.tag in _BLOCKS:
            writer.end_line(gap=element.gap)
        if element.tag in ("ol", "ul"):
            self._item_numbers.pop()
        elif element.tag == "li":
            writer.bullet = ""
        elif element.signs:
            writer.signature_follows = False
        writer.quote_depth -= element.quotes


def _is_quotation(attributes: Attributes) -> bool:
    if attributes.get("type") == "cite" or "quote" in (attributes.get("class") or ""):
        return True
    return not _BORDERLESS.search((attributes.get("style") or "")[:500].lower())


def _is_signature(attributes: Attributes) -> bool:
    names = f"{attributes.get('class')} {attributes.get('id')}".lower()
    return "signature" in names and bool(_SIGNATURE_BOX.search(names))
