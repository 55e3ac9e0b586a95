"""Header values as text. Nothing here raises on a malformed header."""

import email.utils
import re
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message

from parlant_adapters.email.reading.characters import decode, without_invisible

_MAX_ADDRESS_CHARS = 100_000
_MAX_MATCHED_CHARS = 300

# Newer Pythons drop a whole header over one stray comma unless told otherwise.
_LENIENT = {"strict": False} if getattr(email.utils, "supports_strict_parsing", False) else {}
_KELVIN = "\N{KELVIN SIGN}"
_WORD = r"=\?[!->@-~]{1,40}\?[bqBQ]\?[ ->@-~]{0,2000}+\?="
# Neighbouring words are decoded together, since mailers split a character between two.
_ENCODED_WORDS = re.compile(rf"{_WORD}(?:[ \t]*+{_WORD}){{0,200}}")
_AFTER_FIRST_WORD = re.compile(r"[\s;,(].*")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029]+")


def header_text(message: Message, name: str) -> str:
    """The first header of that name, decoded and on one line, or "" if there is none."""
    value = message.get(name)
    return decode_words(str(value)) if value else ""


def lowered(message: Message, name: str) -> str:
    """The start of a header in lower case, short enough for any pattern."""
    return header_text(message, name)[:_MAX_MATCHED_CHARS].lower()


def first_word(message: Message, name: str) -> str:
    return _AFTER_FIRST_WORD.sub("", lowered(message, name))


def is_threaded(message: Message) -> bool:
    return bool(message["In-Reply-To"] or message["References"])


def addresses(message: Message, name: str) -> list[tuple[str, str]]:
    """The display name and lower-cased address of each mailbox in the headers of that name."""
    values = [str(value) for value in message.get_all(name, [])]
    if sum(map(len, values)) > _MAX_ADDRESS_CHARS:
        return []
    try:
        mailboxes = email.utils.getaddresses(values, **_LENIENT)
    except RecursionError:
        return []
    names: dict[str, str] = {}
    for display, address in mailboxes:
        local, _, domain = address.rpartition("@")
        if local and domain and not _CONTROLS.search(address):
            # The Kelvin sign lower-cases to an ASCII k, which would be somebody else's address.
            folded = _KELVIN.join(piece.lower() for piece in address.split(_KELVIN))
            names[folded] = names.get(folded) or decode_words(display)
    return [(display, address) for address, display in names.items()]


def decode_words(value: str) -> str:
    """Decode RFC 2047 encoded words, leaving any that are broken as they are."""
    decoded = _ENCODED_WORDS.sub(_decode_run, value)
    return without_invisible(_CONTROLS.sub(" ", decoded)).strip()


def _decode_run(run: re.Match[str]) -> str:
    try:
        pieces = decode_header(run[0])
    except HeaderParseError:
        return run[0]
    return "".join(
        piece if isinstance(piece, str) else decode(piece, charset and charset.partition("*")[0])
        for piece, charset in pieces
    )
