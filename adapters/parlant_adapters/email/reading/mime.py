"""Bytes to a MIME tree, within limits that bound the standard parser's time and recursion."""

import codecs
import email
from dataclasses import dataclass
from email.message import Message
from email.policy import Compat32
from functools import partial
from typing import Any

from parlant_adapters.email.reading.base64_runs import Base64Runs
from parlant_adapters.email.reading.characters import decode

MAX_DEPTH = 30
MAX_PARTS = 1_000
MAX_LINES = 1_000_000
MAX_HEADER_BYTES = 1_000_000
# The standard library splits a header's parameters in quadratic time.
MAX_PARAMETERS = 100
MAX_MIME_HEADER_BYTES = 10_000


class UnreadableMail(Exception):
    """The mail is past a limit. The message says which."""


def parse(raw: bytes) -> Message:
    """Parse a mail. Its headers come back as unfolded `str`, with encoded words left as is."""
    if len(raw) > MAX_LINES and max(raw.count(b"\n"), raw.count(b"\r")) > MAX_LINES:
        raise UnreadableMail(f"the mail has more than {MAX_LINES:,} lines")
    runs = Base64Runs()
    raw = runs.lift(raw.removeprefix(codecs.BOM_UTF8))
    message = email.message_from_bytes(raw, partial(_Part, _Totals()), policy=_POLICY)
    runs.put_back(message)
    return message


class _Policy(Compat32):
    """Compat32 is several times faster than `email.policy.default` and never parses a header."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        if not value.isascii():
            value = value.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
        return value.replace("\r", "").replace("\n", "").strip()


_POLICY = _Policy()


@dataclass
class _Totals:
    parts: int = 0
    header_bytes: int = 0


class _Part(Message):
    """Checks the limits while the parser builds the tree, so that a refusal is quick."""

    def __init__(self, totals: _Totals, policy: Compat32 = _POLICY) -> None:
        super().__init__(policy)
        self._totals = totals
        self._depth = 0

    def attach(self, payload: Any) -> None:
        payload._depth = self._depth + 1
        self._totals.parts += 1
        if payload._depth > MAX_DEPTH:
            raise UnreadableMail(f"the mail's MIME parts are nested more than {MAX_DEPTH} deep")
        if self._totals.parts > MAX_PARTS:
            raise UnreadableMail(f"the mail has more than {MAX_PARTS:,} MIME parts")
        super().attach(payload)

    def set_raw(self, name: str, value: str) -> None:
        self._totals.header_bytes += len(name) + len(value) + 3
        if self._totals.header_bytes > MAX_HEADER_BYTES:
            raise UnreadableMail(f"the mail's headers exceed {MAX_HEADER_BYTES:,} bytes")
        if name.lower() in ("content-type", "content-disposition") and (
            len(value) > MAX_MIME_HEADER_BYTES or value.count(";") > MAX_PARAMETERS
        ):
            raise UnreadableMail(
                f"a {name} header exceeds {MAX_MIME_HEADER_BYTES:,} bytes "
                f"or {MAX_PARAMETERS} parameters"
            )
        super().set_raw(name, value)

    def get_param(
        self, param: str, failobj: Any = None, header: str = "content-type", unquote: bool = True
    ) -> Any:
        """Always text, where the standard library gives an RFC 2231 parameter as a tuple."""
        try:
            value = super().get_param(param, failobj, header, unquote)
        except (TypeError, ValueError):
            raise UnreadableMail(f"a {header} header has a malformed parameter") from None
        if isinstance(value, tuple):
            return decode(value[2].encode("raw-unicode-escape"), value[0])
        return value

    def get_boundary(self, failobj: Any = None) -> Any:
        """The boundary as the parser sees the body's lines, with 8-bit bytes escaped."""
        boundary = super().get_boundary()
        return boundary.encode().decode("ascii", "surrogateescape") if boundary else failobj
