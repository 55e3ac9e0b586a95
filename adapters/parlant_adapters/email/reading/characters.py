"""Bytes to the characters that a person would see."""

import re

import webencodings  # type: ignore[import-untyped]

_INVISIBLE = re.compile(
    r"[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u034f\u061c\u115f\u1160\u180e\u200b\u200e\u200f"
    r"\u202a-\u202e\u2060-\u206f\u3164\ud800-\udfff\ufe00-\ufe0d\ufeff\uffa0\ufff9-\ufffb"
    r"\U000e0000-\U000e0fff]+"
)
_JOINERS = re.compile(r"[\u200c\u200d\ufe0e\ufe0f]+")


def decode(content: bytes, charset: str | None) -> str:
    """As a browser reads the label, since mailers name a smaller charset than they use."""
    return str(webencodings.decode(content, webencodings.lookup(charset or "") or "utf-8")[0])


def without_invisible(text: str) -> str:
    """Drop control, zero-width, direction and tag characters."""
    text = _INVISIBLE.sub("", text)
    return text if text.isascii() else _JOINERS.sub(_needed_joiner, text)


def _needed_joiner(run: re.Match[str]) -> str:
    """Emoji, Persian and Indic scripts are spelled with one or two joiners after a character."""
    before = run.string[max(0, run.start() - 1) : run.start()]
    return run[0] if len(run[0]) <= 2 and not before.isascii() and not before.isspace() else ""
