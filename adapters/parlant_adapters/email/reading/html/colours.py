"""CSS colours, as far as telling that text cannot be read against its background."""

import colorsys
import re
from typing import NamedTuple


class Colour(NamedTuple):
    red: float
    green: float
    blue: float
    alpha: float = 1


BLACK = Colour(0, 0, 0)
WHITE = Colour(255, 255, 255)
LINK_BLUE = Colour(0, 0, 238)

# The basic names and those close to white. Any other is unknown, so its text stays.
_NAMED = {
    "transparent": "0000", "black": "000", "windowtext": "000", "white": "fff", "window": "fff",
    "silver": "c0c0c0", "gray": "808080", "grey": "808080", "maroon": "800000", "red": "f00",
    "purple": "800080", "fuchsia": "f0f", "magenta": "f0f", "green": "008000", "lime": "0f0",
    "olive": "808000", "yellow": "ff0", "navy": "000080", "blue": "00f", "teal": "008080",
    "aqua": "0ff", "cyan": "0ff", "orange": "ffa500", "snow": "fffafa", "ivory": "fffff0",
    "whitesmoke": "f5f5f5", "ghostwhite": "f8f8ff", "floralwhite": "fffaf0", "azure": "f0ffff",
    "mintcream": "f5fffa", "seashell": "fff5ee", "aliceblue": "f0f8ff", "honeydew": "f0fff0",
}  # fmt: skip
_HEX = re.compile(r"#?([0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})")
_NUMBER = re.compile(r"(\d{1,9}(?:\.\d{1,20})?|\.\d{1,20})(%?)")
_SMALLEST_VISIBLE_DIFFERENCE = 16


def parse_colour(value: str) -> Colour | None:
    """The colour, or None if it is not understood."""
    if digits := _HEX.fullmatch(_NAMED.get(value, value)):
        doubled = digits[1] if len(digits[1]) > 4 else "".join(2 * digit for digit in digits[1])
        red, green, blue, alpha = bytes.fromhex(doubled.ljust(8, "f"))
        return Colour(red, green, blue, alpha / 255)
    numbers = _NUMBER.findall(value[:100])
    if len(numbers) not in (3, 4) or not value.startswith(("rgb", "hsl")):
        return None
    scales = (255, 255, 255, 1) if value.startswith("rgb") else (360, 100, 100, 1)
    first, second, third, *opacity = (
        min(1.0, float(number) / (100 if percent else scale))
        for (number, percent), scale in zip(numbers, scales, strict=False)
    )
    if value.startswith("hsl"):
        first, second, third = colorsys.hls_to_rgb(first, third, second)
    return Colour(first * 255, second * 255, third * 255, *opacity)


def over(top: Colour, below: Colour) -> Colour:
    """What shows when one colour is painted over an opaque one."""
    mixed = zip(top[:3], below[:3], strict=True)
    return Colour(*(upper * top.alpha + lower * (1 - top.alpha) for upper, lower in mixed))


def blends_in(text: Colour | None, background: Colour | None) -> bool:
    if text is None or background is None:
        return text is not None and text.alpha == 0
    difference = max(abs(one - other) for one, other in zip(text[:3], background[:3], strict=True))
    return difference * text.alpha < _SMALLEST_VISIBLE_DIFFERENCE
