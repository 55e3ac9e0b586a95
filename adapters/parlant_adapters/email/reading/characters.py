"""Bytes to the characters that a person would see."""

import codecs
import re

# Mailers label text with a smaller charset than they use; browsers read these labels so too.
_READ_AS = {
    "ascii": "utf-8",
    "iso8859-1": "cp1252",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "euc_kr": "cp949",
    "shift_jis": "cp932",
    "iso2022_jp": "iso2022_jp_ext",
    # Python codecs that are not charsets.
    "punycode": "utf-8",
    "unicode-escape": "utf-8",
    "raw-unicode-escape": "utf-8",
}
_LABELS = {"windows-874": "cp874", "windows-31j": "cp932", "iso-8859-8-i": "iso8859-8"}

_INVISIBLE = re.compile(
    r"[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u034f\u061c\u115f\u1160\u180e\u200b\u200e\u200f"
    r"\u202a-\u202e\u2060-\u206f\u3164\ud800-\udfff\ufe00-\ufe0d\ufeff\uffa0\ufff9-\ufffb"
    r"\U000e0000-\U000e0fff]+"
)
_JOINERS = re.compile(r"[\u200c\u200d\ufe0e\ufe0f]+")


def decode(content: bytes, charset: str | None) -> str:
    """Text in its declared charset, or in UTF-8 where none is declared or it is unknown."""
    label = (charset or "utf-8").lower()
    try:
        codec = codecs.lookup(_LABELS.get(label, label)).name
        text = content.decode(_READ_AS.get(codec, codec), "replace")
    except (LookupError, ValueError):
        return content.decode("utf-8", "replace")
    # UTF-7 can spell a lone surrogate, which nothing downstream can encode.
    return text.encode(errors="replace").decode() if codec == "utf-7" else text


def without_invisible(text: str) -> str:
    """Drop control, zero-width, direction and tag characters."""
    text = _INVISIBLE.sub("", text)
    return text if text.isascii() else _JOINERS.sub(_needed_joiner, text)


def _needed_joiner(run: re.Match[str]) -> str:
    """Emoji, Persian and Indic scripts are spelled with one or two joiners after a character."""
    before = run.string[max(0, run.start() - 1) : run.start()]
    return run[0] if len(run[0]) <= 2 and not before.isascii() and not before.isspace() else ""
