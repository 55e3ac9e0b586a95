"""The mail that was there before the first start, which stays unanswered under any new UID."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from email.utils import mktime_tz, parsedate_tz
from typing import Self

from parlant_adapters.email.imap.connection import Connection, Refused
from parlant_adapters.email.imap.lookup import fingerprint, fingerprints

_REMEMBERED = 500
_CLOCK_ERROR_SECONDS = 86_400


@dataclass(frozen=True)
class Backlog:
    """Dates alone cannot tell: clocks differ, and a migration may give all mail today's date."""

    started: float
    newest: list[str]
    """Fingerprints of the latest mails."""
    rest_until: float
    """When the last of the others arrived, or 0 if there are no others."""

    @classmethod
    async def survey(cls, imap: Connection, uids: Sequence[int]) -> Self:
        started, rest_until = time.time(), 0.0
        if rest := uids[:-_REMEMBERED]:
            rest_until = started - _CLOCK_ERROR_SECONDS
            with suppress(Refused):
                found = await imap.fetch(rest[-20:], "RFC822.SIZE INTERNALDATE")
                rest_until = max((mail.received for mail in found.values()), default=rest_until)
        newest = await fingerprints(imap, uids[-_REMEMBERED:])
        return cls(started, [*newest.values()], min(rest_until, started))

    def holds(self, header: Message, received: float, renumbered: bool) -> bool:
        if 0 < received < self.started - _CLOCK_ERROR_SECONDS:
            return True
        # Without either header, a new mail would look just like its sender's last.
        distinct = "Message-ID" in header or "Date" in header
        if (distinct or renumbered) and fingerprint(header) in self.newest:
            return True
        if not (renumbered and self.rest_until):
            return False
        return min(received, _written(header) or received) <= self.rest_until


NO_BACKLOG = Backlog(started=0, newest=[], rest_until=0)


def _written(header: Message) -> float | None:
    try:
        date = parsedate_tz(str(header.get("Date", "")))
        return mktime_tz(date) if date else None
    except (ValueError, OverflowError):
        return None
