"""The mail that has reached a folder since its stored cursor."""

import logging
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from parlant_adapters.email.imap.backlog import Backlog
from parlant_adapters.email.imap.connection import Connection, Refused
from parlant_adapters.email.imap.folder import Folder
from parlant_adapters.email.imap.lookup import BATCH, search_date
from parlant_adapters.email.imap.responses import Fetched
from parlant_core.channels import Inbox

logger = logging.getLogger(__name__)

_RESCAN_SECONDS = 7 * 86_400
_BATCH_BYTES = 4 * 2**20
_FACTS = "RFC822.SIZE INTERNALDATE FLAGS"
_WHOLE = "BODY.PEEK[]"
_HEADER = "BODY.PEEK[HEADER]<0.262144>"


@dataclass(frozen=True)
class Cursor:
    validity: int
    uid: int
    read_at: float
    renumbered: bool = False
    """Whether UIDVALIDITY has ever changed, so that old mail may pass for new."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Mail:
    cursor: Cursor
    """Where the feed stands once this mail is dealt with."""
    size: int
    received: float
    flags: frozenset[str]
    raw: bytes = field(repr=False)
    """Only the header unless `whole`; empty if the server withheld it."""
    whole: bool


class Feed:
    """Stores no progress itself: its reader saves each cursor together with the mail."""

    def __init__(self, folder: Folder, name: str, cursor: Cursor, backlog: Backlog) -> None:
        self._folder = folder
        self.cursor_name = name
        self.cursor = cursor
        self.backlog = backlog

    @classmethod
    async def open(cls, folder: Folder, inbox: Inbox) -> Self:
        async with folder.selected() as imap:
            # A channel that is pointed at another mailbox makes a first start there.
            name = f"{folder.account.username.lower()} {folder.key}"
            if stored := await inbox.cursor(name):
                backlog = Backlog(**await inbox.cursor(f"backlog {name}"))
                return cls(folder, name, Cursor(**stored), backlog)
            uids = await imap.search("ALL")
            cursor = Cursor(imap.validity, max(uids, default=0), time.time())
            backlog = await Backlog.survey(imap, uids)
        await inbox.save_cursor(asdict(backlog), f"backlog {name}")
        await inbox.save_cursor(cursor.to_json(), name)
        return cls(folder, name, cursor, backlog)

    async def new_mail(self, max_bytes: int) -> AsyncIterator[Mail]:
        """In order of arrival. The feed moves past a mail when the next one is asked for."""
        uids = await self._new_uids()
        for start in range(0, len(uids), BATCH):
            sizes = await self._fetch(uids[start : start + BATCH], _FACTS)
            for group in _groups([sizes[uid] for uid in sorted(sizes)], max_bytes):
                whole = group[0].size <= max_bytes
                contents = await self._download([f.uid for f in group], whole)
                for found in group:
                    yield (mail := self._mail(found, contents.pop(found.uid, b""), whole))
                    self.cursor = mail.cursor

    async def new_headers(self) -> AsyncIterator[Mail]:
        """Like `new_mail`, in one round trip less and with no bodies."""
        uids = await self._new_uids()
        for start in range(0, len(uids), BATCH):
            headers = await self._fetch(uids[start : start + BATCH], f"{_FACTS} {_HEADER}")
            for _, found in sorted(headers.items()):
                yield (mail := self._mail(found, found.content or b"", whole=False))
                self.cursor = mail.cursor

    async def body_of(self, mail: Mail) -> bytes:
        """The whole of a mail that came as a header."""
        return (await self._download([mail.cursor.uid], whole=True)).get(mail.cursor.uid, b"")

    def _mail(self, found: Fetched, raw: bytes, whole: bool) -> Mail:
        cursor = replace(self.cursor, uid=found.uid, read_at=time.time())
        return Mail(cursor, found.size, found.received, found.flags, raw, whole)

    async def _new_uids(self) -> list[int]:
        async with self._folder.selected() as imap:
            if imap.validity != self.cursor.validity:
                await self._rewind(imap)
            # A range that starts past the end still matches the last mail.
            found = await imap.search("UID", f"{self.cursor.uid + 1}:*")
            return [uid for uid in found if uid > self.cursor.uid]

    async def _rewind(self, imap: Connection) -> None:
        logger.warning("The server renumbered %s; reading its recent mail again", self._folder.name)
        last = max(await imap.search("ALL"), default=0)
        recent = await imap.search("SINCE", search_date(self.cursor.read_at - _RESCAN_SECONDS))
        uid = min([last + 1, *recent]) - 1
        self.cursor = replace(self.cursor, validity=imap.validity, uid=uid, renumbered=True)

    async def _download(self, uids: Sequence[int], whole: bool) -> dict[int, bytes]:
        found = await self._fetch(uids, _WHOLE if whole else _HEADER)
        return {uid: mail.content or b"" for uid, mail in found.items()}

    async def _fetch(self, uids: Sequence[int], items: str) -> dict[int, Fetched]:
        """A damaged mail comes back without content. An outage raises, so that no mail is lost."""
        found = await self._attempt(uids, items)
        if isinstance(found, dict):
            return found
        if len(uids) > 1:
            # One damaged mail fails the whole command, and must not hold up its neighbours.
            return {u: f for uid in uids for u, f in (await self._fetch([uid], items)).items()}
        [uid] = uids
        await self._rule_out_outage(uid, items, found)
        if isinstance(found := await self._attempt(uids, items), dict):
            return found
        logger.warning("The mail with UID %s in %s is withheld: %s", uid, self._folder.name, found)
        return {uid: Fetched(uid, 0, time.time(), frozenset(), None)}

    async def _rule_out_outage(self, uid: int, items: str, failure: Exception) -> None:
        """Servers word both faults alike, or just hang up, so see whether other mail comes."""
        async with self._folder.selected() as imap:
            others = [u for u in await imap.search("SMALLER", str(_BATCH_BYTES)) if u != uid]
        for other in dict.fromkeys(others[-2:] + others[:1]):
            if isinstance(await self._attempt([other], items), dict):
                return
        if others or not isinstance(failure, Refused):
            raise ConnectionError(f"No mail can be fetched from {self._folder.name}: {failure}")

    async def _attempt(self, uids: Sequence[int], items: str) -> dict[int, Fetched] | Exception:
        """Returns the failure of the FETCH itself, and raises any other."""
        async with self._folder.selected() as imap:
            if imap.validity != self.cursor.validity:
                raise ConnectionError(f"{self._folder.name} was renumbered while being read")
            try:
                found = await imap.fetch(uids, items)
            except (ConnectionError, Refused) as failure:
                imap.close()
                return failure
        return {uid: found[uid] for uid in uids if uid in found}


def _groups(mails: Sequence[Fetched], max_bytes: int) -> Iterator[list[Fetched]]:
    """Runs of mail that one command can download: all whole within a budget, or all headers."""
    group: list[Fetched] = []
    total = 0
    for mail in mails:
        whole = mail.size <= max_bytes
        cost = mail.size if whole else 0
        if group and (total + cost > _BATCH_BYTES or whole != (group[0].size <= max_bytes)):
            yield group
            group, total = [], 0
        group.append(mail)
        total += cost
    if group:
        yield group
