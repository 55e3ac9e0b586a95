"""Recognising a mail by its header, for when its UID has changed."""

import hashlib
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from email.message import Message
from email.utils import format_datetime

from aioimaplib.aioimaplib import quoted

from parlant_adapters.email.imap.connection import Connection, Refused
from parlant_adapters.email.reading import UnreadableMail, parse

BATCH = 100
"""Mails in one FETCH. aioimaplib's parsing time grows with the square of this."""

_FIELDS = ("Message-ID", "From", "Date", "Subject")
_MAX_CANDIDATES = 1_000


def read_header(raw: bytes) -> Message:
    """A mail's header, at no cost for its body. Empty if even the header is past the limits."""
    try:
        return parse(raw[: body_offset(raw)])
    except UnreadableMail:
        return Message()


def body_offset(raw: bytes) -> int:
    gap = re.search(rb"\n\r?\n", raw)
    return gap.end() if gap else len(raw)


def fingerprint(header: Message) -> str:
    values = ["".join(str(header.get(name, "")).split()) for name in _FIELDS]
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:16]


async def fingerprints(imap: Connection, uids: Sequence[int]) -> dict[int, str]:
    items = f"BODY.PEEK[HEADER.FIELDS ({' '.join(_FIELDS)})]"
    prints: dict[int, str] = {}
    for start in range(0, len(uids), BATCH):
        try:
            found = await imap.fetch(uids[start : start + BATCH], items)
        except Refused:
            continue
        prints |= {uid: fingerprint(read_header(f.content or b"")) for uid, f in found.items()}
    return prints


async def find_again(imap: Connection, wanted: str, message_id: str) -> list[int]:
    """The UIDs that the mail with this fingerprint has now."""
    criteria = ("HEADER", "Message-ID", quoted(message_id)) if message_id else ("ALL",)
    candidates = (await imap.search(*criteria))[-_MAX_CANDIDATES:]
    return [uid for uid, found in (await fingerprints(imap, candidates)).items() if found == wanted]


def search_date(timestamp: float) -> str:
    """IMAP's form of a day, in English whatever the locale."""
    return "-".join(format_datetime(datetime.fromtimestamp(timestamp, UTC)).split()[1:4])
