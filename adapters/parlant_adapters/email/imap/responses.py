"""The IMAP syntax that aioimaplib leaves to its caller."""

import base64
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from typing import TypeAlias

Lines: TypeAlias = Sequence[bytes | bytearray]
"""A response. Each literal is a bytearray, after the line that announces it."""

_FETCH = re.compile(rb"\d+ FETCH \(")
_LIST = re.compile(rb'\((?P<flags>[^)]*)\) (?:"(?P<separator>\\?.)"|NIL) (?P<name>.+)', re.I)


@dataclass(frozen=True)
class Fetched:
    uid: int
    size: int
    received: float
    flags: frozenset[str]
    content: bytes | None = field(repr=False)


@dataclass(frozen=True)
class Listed:
    name: str
    """As the server spells it."""
    leaf: str
    flags: frozenset[str]


def fetched(lines: Lines) -> Iterator[Fetched]:
    starts = [i for i, line in enumerate(lines) if isinstance(line, bytes) and _FETCH.match(line)]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        items = b" ".join(line for line in lines[start:end] if isinstance(line, bytes))
        literal = next((line for line in lines[start:end] if isinstance(line, bytearray)), None)
        flags = _value(rb"FLAGS \(([^)]*)\)", items)
        date = parsedate_tz(_value(rb'INTERNALDATE "([^"]+)"', items).replace("-", " ", 2))
        # Flag changes made by other clients arrive in between, with neither size nor content.
        size = _value(rb"RFC822\.SIZE (\d+)", items)
        if (uid := _value(rb"[( ]UID (\d+)", items)) and (size or literal is not None):
            yield Fetched(
                uid=int(uid),
                size=int(size or 0),
                received=mktime_tz(date) if date else 0,
                flags=frozenset(flags.lower().split()),
                content=None if literal is None else bytes(literal),
            )


def listed(lines: Lines) -> Iterator[Listed]:
    for line, following in zip(lines, [*lines[1:], b""], strict=True):
        if isinstance(line, bytes) and (match := _LIST.match(line)):
            spelt = match["name"]
            if isinstance(following, bytearray):
                spelt = bytes(following)
            elif spelt.startswith(b'"'):
                spelt = re.sub(rb"\\(.)", rb"\1", spelt[1:-1])
            name = spelt.decode(errors="replace")
            leaf = name.rpartition((match["separator"] or b"/")[-1:].decode())[2]
            yield Listed(name, leaf, frozenset(match["flags"].decode().lower().split()))


def status_number(lines: Lines, name: str) -> int | None:
    """A number that SELECT reports in brackets, such as UIDVALIDITY."""
    value = _value(rb"\[%b (\d+)\]" % name.encode(), b" ".join(lines))
    return int(value) if value else None


def encode_folder_name(name: str) -> str:
    """Modified UTF-7 (RFC 3501, section 5.1.3), for which Python has no codec."""

    def shift(run: re.Match[str]) -> str:
        encoded = base64.b64encode(run[0].encode("utf-16-be"), b"+,").decode()
        return f"&{encoded.rstrip('=')}-"

    return re.sub(r"[^ -~]+", shift, name.replace("&", "&-"))


def decode_folder_name(name: str) -> str:
    def unshift(run: re.Match[str]) -> str:
        return f"+{run[1].replace(',', '/')}-".encode().decode("utf-7", "replace")

    return re.sub(r"&([\w+,]*)-", lambda run: unshift(run) if run[1] else "&", name)


def _value(pattern: bytes, text: bytes) -> str:
    match = re.search(pattern, text, re.I)
    return match[1].decode(errors="replace") if match else ""
