"""Limits on one mail's HTML.

The HTML5 parsing algorithm is quadratic in nesting depth and in one tag's attributes, and
matching a style sheet costs selectors times elements. These limits are checked before that work.
"""

import re
from collections import Counter

from parlant_adapters.email.reading.mime import UnreadableMail

MAX_TAGS = 200_000
MAX_NESTING = 1_000
MAX_ATTRIBUTES = 500
MAX_REOPENED = 500_000
MAX_STYLE_STEPS = 3_000_000

_ATTRIBUTE = r"""[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))?+[\s/]*+"""
_MARKUP = re.compile(
    r"<!--(?:-?>|.*?(?:--!?>|\Z))"
    r"|<(?P<raw>script|style|textarea|title|xmp)(?=[\s/>])[^>]{0,1000}+>.*?(?:</(?P=raw)|\Z)"
    rf"|<(?P<closes>/?)(?P<name>[a-z][^\s/>]*+)[\s/]*+(?:{_ATTRIBUTE}){{0,{MAX_ATTRIBUTES}}}+"
    r"(?P<surplus>[^>])?",
    re.DOTALL | re.IGNORECASE | re.ASCII,
)
_VOID = {"area", "base", "br", "col", "hr", "img", "input", "link", "meta", "source", "wbr"}
_SELF_ENDING = {"p", "li", "dd", "dt", "option", "td", "th", "tr", "tbody", "html", "body"}
_FORMATTING = {
    "a", "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u",
}  # fmt: skip
_CELLS = {"td", "th", "tr"}


class HtmlBudget:
    """What is left of the limits, shared by all the parts of a mail."""

    def __init__(self) -> None:
        self._tags = 0
        self._reopened = 0
        self._style_steps = 0

    def admit(self, html: str) -> None:
        self._tags += html.count("<")
        if self._tags > MAX_TAGS:
            raise UnreadableMail(f"the mail's HTML has more than {MAX_TAGS:,} tags")
        # Too short to break any other limit, as most mail is.
        if len(html) > 2 * MAX_ATTRIBUTES:
            self._check_shape(html)

    def spend_on_styles(self, steps: int) -> None:
        self._style_steps += steps
        if self._style_steps > MAX_STYLE_STEPS:
            raise UnreadableMail("the mail's style sheets are too large for the size of its HTML")

    def _check_shape(self, html: str) -> None:
        open_tags: Counter[str] = Counter()
        formatting = _OpenFormatting()
        depth = 0
        for markup in _MARKUP.finditer(html):
            if markup["surplus"]:
                raise UnreadableMail(f"an HTML tag has more than {MAX_ATTRIBUTES} attributes")
            name, closes = (markup["name"] or "br").lower(), bool(markup["closes"])
            if name in _VOID:
                continue
            tables = open_tags["table"]
            if tables and (name in _CELLS or (closes and name == "table")):
                formatting.end_cell(tables)
            self._reopened += formatting.weight
            if name in _FORMATTING and closes:
                formatting.close(name, tables)
            elif name in _FORMATTING:
                formatting.open(name, tables, markup.end() - markup.start())
            elif name not in _SELF_ENDING:
                step = -min(1, open_tags[name]) if closes else 1
                open_tags[name] += step
                depth += step
            if depth > MAX_NESTING:
                raise UnreadableMail(f"the mail's HTML is nested more than {MAX_NESTING:,} deep")
            if self._reopened > MAX_REOPENED:
                raise UnreadableMail("the mail's HTML leaves too many tags open")


class _OpenFormatting:
    """Tags such as <b>, which the parser copies into each later block until their cell ends."""

    def __init__(self) -> None:
        self.weight = 0
        self._tags: list[tuple[str, int, int]] = []

    def open(self, name: str, tables: int, length: int) -> None:
        if name == "a":
            self.close(name, tables)
        self._tags.append((name, tables, 1 + length // 100))
        self.weight += self._tags[-1][2]

    def close(self, name: str, tables: int) -> None:
        for index in reversed(range(len(self._tags))):
            if self._tags[index][:2] == (name, tables):
                self.weight -= self._tags.pop(index)[2]
                return

    def end_cell(self, tables: int) -> None:
        while self._tags and self._tags[-1][1] >= tables:
            self.weight -= self._tags.pop()[2]
