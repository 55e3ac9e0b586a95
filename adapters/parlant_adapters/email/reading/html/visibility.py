"""Whether an element's text can be seen, given its own style and what it inherits."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from parlant_adapters.email.reading.html.colours import (
    BLACK,
    LINK_BLUE,
    WHITE,
    Colour,
    blends_in,
    over,
    parse_colour,
)
from parlant_adapters.email.reading.html.stylesheet import Declarations

Attributes = Mapping[str, str | None]

_SMALLEST_FONT_PX = 3
_FAINTEST_OPACITY = 0.06
_OFF_SCREEN_PX = 500
_LENGTH = re.compile(r"([+-]?(?:\d++\.?\d*+|\.\d++)(?:e[+-]?\d)?)([a-z%]*)")
_PIXELS_PER = {
    "pt": 4 / 3,
    "pc": 16,
    "in": 96,
    "cm": 37.8,
    "mm": 3.78,
    "rem": 16,
    "vw": 10,
    "vh": 8,
}
_FONT_SIZE_IN_SHORTHAND = re.compile(r"(?:^|\s)(0|[\d.]++[a-z%]++)(?:[\s/]|$)")
_COLLAPSED = re.compile(
    r"rect\((?:\s*+[01](?:px)?\s*+,?){4}\)|inset\(\s*(?:[5-9]\d|100)%|circle\(\s*0(?:px|%)?\s*\)"
    r"|scale[xy]?\(\s*0(?:\.0\d*)?\s*[,)]|translate[xy]?\(\s*-\d{4}"
)
_BACKGROUND_TOKEN = re.compile(r"[\w#.%-]++(?:\([^)]*+\))?")
_NO_COLOUR = {
    "none",
    "inherit",
    "initial",
    "unset",
    "repeat",
    "no-repeat",
    "scroll",
    "currentcolor",
}


class Look(NamedTuple):
    """The inherited part of a style. A colour is None where it is unknown, such as an image."""

    colour: Colour | None = BLACK
    background: Colour | None = WHITE
    font_px: float = 16
    opacity: float = 1
    concealed: bool = False
    keeps_lines: bool = False
    readable: bool = True


def look_of(tag: str, attributes: Attributes, style: Declarations, parent: Look) -> Look | None:
    """The element's look, or None if neither it nor anything inside it is drawn."""
    if ("hidden" in attributes and "display" not in style) or _is_removed(style):
        return None
    opacity = parent.opacity * _pixels(style.get("opacity"), relative_to=1, default=1)
    if opacity < _FAINTEST_OPACITY:
        return None
    colour = _colour(tag, attributes, style, parent.colour)
    background = _background(attributes, style, parent.background)
    font_px = _font_px(style, parent.font_px)
    visibility = style.get("visibility")
    concealed = visibility in ("hidden", "collapse") or (
        parent.concealed and visibility != "visible"
    )
    keeps_lines = parent.keeps_lines or tag in ("pre", "textarea", "xmp")
    if "white-space" in style:
        keeps_lines = style["white-space"].startswith(("pre", "break-spaces"))
    readable = not (concealed or font_px < _SMALLEST_FONT_PX or blends_in(colour, background))
    return Look(colour, background, font_px, opacity, concealed, keeps_lines, readable)


def _is_removed(style: Declarations) -> bool:
    if not style:
        return False
    if (
        style.get("display") == "none"
        or style.get("mso-hide") == "all"
        or style.get("content-visibility") == "hidden"
        or any(
            _COLLAPSED.search(style.get(name, "")) for name in ("clip", "clip-path", "transform")
        )
    ):
        return True
    flat = any(_pixels(style.get(name), default=2) <= 1 for name in ("height", "max-height"))
    thin = any(_pixels(style.get(name), default=2) <= 1 for name in ("width", "max-width"))
    clips = any(
        style.get(name, "visible") != "visible" for name in ("overflow", "overflow-x", "overflow-y")
    )
    if flat + thin + clips >= 2:
        return True
    if style.get("position", "static") != "static" and any(
        abs(_pixels(style.get(name))) >= 10 * _OFF_SCREEN_PX
        or _pixels(style.get(name)) <= -_OFF_SCREEN_PX
        for name in ("left", "right", "top")
    ):
        return True
    # Word's hanging indents pair a negative text-indent with as wide a margin.
    shift = _pixels(style.get("text-indent")) + _pixels(style.get("margin-left"))
    upward = min(_pixels(style.get("margin-top")), _pixels(style.get("margin")))
    return min(shift, upward) <= -_OFF_SCREEN_PX


def _pixels(value: str | None, *, relative_to: float = 16, default: float = 0) -> float:
    length = _LENGTH.match(value) if value else None
    if length is None:
        return default
    relative = {"em": relative_to, "%": relative_to / 100, "ex": relative_to / 2}
    return float(length[1]) * relative.get(length[2], _PIXELS_PER.get(length[2], 1))


def _font_px(style: Declarations, inherited: float) -> float:
    size = style.get("font-size")
    if size is None and (shorthand := _FONT_SIZE_IN_SHORTHAND.search(style.get("font", ""))):
        size = shorthand[1]
    if size in (None, "inherit", "unset", "smaller", "larger"):
        return inherited
    return _pixels(size, relative_to=inherited, default=16)


def _colour(
    tag: str, attributes: Attributes, style: Declarations, inherited: Colour | None
) -> Colour | None:
    legacy = attributes.get("text" if tag == "body" else "color") if tag in ("body", "font") else ""
    value = style.get("color") or (legacy or "").strip().lower()
    fill = style.get("-webkit-text-fill-color", "currentcolor")
    if fill not in _NO_COLOUR:
        value = fill
    if not value:
        return LINK_BLUE if tag == "a" and "href" in attributes else inherited
    return inherited if value in ("inherit", "unset", "currentcolor") else parse_colour(value)


def _background(
    attributes: Attributes, style: Declarations, behind: Colour | None
) -> Colour | None:
    if attributes.get("background") or "(" in style.get("background-image", ""):
        return None
    value = style.get("background-color") or style.get("background") or attributes.get("bgcolor")
    for token in _BACKGROUND_TOKEN.findall((value or "")[:100].lower()):
        if colour := parse_colour(token):
            if colour.alpha < 1:
                return over(colour, behind) if behind else None
            return None if "url(" in style.get("background", "") else colour
        if token not in _NO_COLOUR and not token[0].isdigit():
            return None
    return behind
