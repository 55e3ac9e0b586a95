"""Header values as text. Nothing here raises on a malformed header."""

import re
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.utils import getaddresses

from parlant_adapters.email.reading.mime import decode

_WORD = r"=\?[^?\s]{1,40}\?[bqBQ]\?[ ->@-~]{0,2000}+\?="
# Neighbouring words are decoded together, since mailers split a character between two.
_ENCODED_WORDS = re.compile(rf"{_WORD}(?:[ \t]*+{_WORD}){{0,200}}")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029]+")


def header_text(message: Message, name: str) -> str:
    """The first header of that name, decoded and on one line, or "" if there is none."""
    return decode_words(str(message.get(name, "")))


def addresses(message: Message, name: str) -> list[tuple[str, str]]:
    """The display name and lower-cased address of each mailbox in the headers of that name."""
    try:
        found = getaddresses([str(value) for value in message.get_all(name, [])])
    except RecursionError:
        return []
    return [
        (decode_words(display), address.lower()) for display, address in found if "@" in address
    ]


def decode_words(value: str) -> str:
    """Decode RFC 2047 encoded words, leaving any that are broken as they are."""
    return _CONTROLS.sub(" ", _ENCODED_WORDS.sub(_decode_run, value)).strip()


def _decode_run(run: re.Match[str]) -> str:
    try:
        pieces = decode_header(run[0])
    except HeaderParseError:
        return run[0]
    return "".join(
        piece if isinstance(piece, str) else decode(piece, charset and charset.partition("*")[0])
        for piece, charset in pieces
    )
