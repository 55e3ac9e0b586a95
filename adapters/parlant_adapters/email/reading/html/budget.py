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
_FORMATTING = {"b", "big", "code", "em", "font", "i", "s", "small", "strike", "strong", "tt", "u"}
_CELL_ENDS = {"td", "th", "tr", "table"}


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
        depth = formatting = 0
        for markup in _MARKUP.finditer(html):
            if markup["surplus"]:
                raise UnreadableMail(f"an HTML tag has more than {MAX_ATTRIBUTES} attributes")
            name = (markup["name"] or "br").lower()
            if name in _CELL_ENDS and formatting and open_tags["table"]:
                # The end of a cell closes the formatting that its author left open.
                depth -= sum(open_tags.pop(tag, 0) for tag in _FORMATTING)
                formatting = 0
            if name in _VOID:
                continue
            # The parser copies unclosed formatting into each later block.
            self._reopened += formatting
            if name not in _SELF_ENDING:
                step = -min(1, open_tags[name]) if markup["closes"] else 1
                open_tags[name] += step
                depth += step
                formatting += step * (name in _FORMATTING)
            if depth > MAX_NESTING or self._reopened > MAX_REOPENED:
                raise UnreadableMail(
                    f"the mail's HTML is nested more than {MAX_NESTING:,} deep "
                    "or leaves too many tags open"
                )
