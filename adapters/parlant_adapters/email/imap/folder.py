"""A folder of the mailbox, with a connection that is opened whenever it is needed."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress

from parlant_adapters.email.account import Account
from parlant_adapters.email.imap.connection import Connection, Refused
from parlant_adapters.email.imap.responses import decode_folder_name, encode_folder_name
from parlant_core import SetupError

logger = logging.getLogger(__name__)

# Routers forget a quiet connection long before the 29 minutes that IMAP allows.
RENEW_IDLE_SECONDS = 240
_FIRST_PAUSE_SECONDS = 0.5

_SENT_NAMES = (
    *("Sent", "Sent Items", "Sent Messages", "Sent Mail", "Gesendet", "Gesendete Elemente"),
    *("Gesendete Objekte", "Éléments envoyés", "Envoyés", "Enviados", "Elementos enviados"),
    *("Itens Enviados", "Posta inviata", "Verzonden items", "Отправленные"),
)


class Folder:
    def __init__(self, account: Account, name: str | None, setting: str) -> None:
        """A `name` of None stands for the Sent folder, whatever this server calls it."""
        self.account = account
        self.name = encode_folder_name(name or "")
        self.key = self.name or "\\Sent"
        """Names the folder's cursor, which outlasts a renaming of Sent."""
        self._is_given = bool(name)
        self._setting = setting
        self._connection: Connection | None = None
        self._in_use = asyncio.Lock()

    @asynccontextmanager
    async def selected(self) -> AsyncIterator[Connection]:
        async with self._in_use:
            if not (self._connection and self._connection.is_open):
                self._connection = await self._open()
            try:
                yield self._connection
            except (ConnectionError, Refused, SetupError):
                # A session that has gone bad may stay open and refuse everything from then on.
                self.close()
                raise

    async def reselect(self) -> None:
        """Notice a folder that was replaced behind an open connection."""
        with suppress(Refused):
            async with self.selected() as imap:
                await imap.select(self.name)

    async def watch(self, on_news: Callable[[], None]) -> None:
        """Report possible new mail until cancelled. Returns at once on a server without IDLE.

        IDLE has a connection of its own, so no mail can slip in while it pauses for a fetch.
        Its failures are not raised, since polling goes on meanwhile.
        """
        pause = _FIRST_PAUSE_SECONDS
        while True:
            began = time.monotonic()
            try:
                with closing(await self._open()) as imap:
                    if not await imap.can_idle():
                        return
                    while True:
                        await imap.idle(RENEW_IDLE_SECONDS, on_news)
                        await imap.select(self.name)
            except (ConnectionError, Refused, SetupError) as error:
                if time.monotonic() - began > RENEW_IDLE_SECONDS:
                    pause = _FIRST_PAUSE_SECONDS
                logger.info("IDLE on %s resumes in %g s: %s", self.name, pause, error)
            on_news()
            await asyncio.sleep(pause)
            pause = min(pause * 2, RENEW_IDLE_SECONDS)

    def close(self) -> None:
        if self._connection:
            self._connection.close()

    async def _open(self) -> Connection:
        imap = await Connection.open(self.account)
        try:
            await self._select(imap)
        except BaseException:
            imap.close()
            raise
        return imap

    async def _select(self, imap: Connection) -> None:
        try:
            if not self._is_given:
                self.name = await find_sent(imap, self.account) or await _create_sent(imap)
            await imap.select(self.name)
        except Refused as refusal:
            names = ", ".join(decode_folder_name(folder.name) for folder in await imap.folders())
            raise SetupError(
                f"Cannot open the folder {decode_folder_name(self.name) or 'Sent'!r}: {refusal} "
                f"(set {self._setting} to one of: {names})"
            ) from None


async def find_sent(imap: Connection, account: Account) -> str | None:
    """None if the mailbox has none yet."""
    usable = [folder for folder in await imap.folders() if "\\noselect" not in folder.flags]
    marked = [folder for folder in usable if "\\sent" in folder.flags]
    named = [
        folder
        for name in _SENT_NAMES
        for folder in sorted(usable, key=lambda folder: len(folder.name))
        if folder.leaf.lower() == encode_folder_name(name).lower()
    ]
    if not (marked or named) and account.provider and account.provider.files_sent_mail:
        raise SetupError(
            "The Sent folder was not found, so colleagues' replies would go unnoticed. Make it "
            "visible over IMAP, or name it in sent_folder (EMAIL_SENT_FOLDER)."
        )
    return next((folder.name for folder in marked + named), None)


async def _create_sent(imap: Connection) -> str:
    await imap.create("Sent")
    return "Sent"
