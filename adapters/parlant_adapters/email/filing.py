"""Copies of our mail in Sent, so that the people who share the mailbox see what was answered."""

import asyncio
import logging

from aioimaplib.aioimaplib import quoted

from parlant_adapters.email.composing import Outgoing
from parlant_adapters.email.imap.feed import Cursor
from parlant_adapters.email.imap.folder import Folder

logger = logging.getLogger(__name__)

_PAUSES = (0, 1, 5, 30, 120, 600)
_CLOSING_SECONDS = 5


class Filing:
    """Works in the background: a mail that has been sent must not look failed over its copy."""

    def __init__(self, sent: Folder) -> None:
        self._sent = sent
        self._tasks: set[asyncio.Task[None]] = set()
        # A queue of copies then puts at most one ahead of the check that precedes each send.
        self._turn = asyncio.Lock()

    def file(self, mail: Outgoing, before: Cursor | None) -> None:
        """`before` is where Sent ended before the mail went out, if known."""
        task = asyncio.create_task(self._keep_trying(mail, before))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def close(self) -> None:
        if self._tasks:
            _, unfinished = await asyncio.wait(self._tasks, timeout=_CLOSING_SECONDS)
            for task in unfinished:
                task.cancel()
            await asyncio.gather(*unfinished, return_exceptions=True)

    async def _keep_trying(self, mail: Outgoing, before: Cursor | None) -> None:
        for pause in _PAUSES:
            await asyncio.sleep(pause)
            try:
                return await self._file(mail, before)
            except Exception as error:
                logger.warning("The reply %s is not in Sent yet: %s", mail.ids[0], error)
        return None

    async def _file(self, mail: Outgoing, before: Cursor | None) -> None:
        async with self._turn, self._sent.selected() as imap:
            first = before.uid + 1 if before and before.validity == imap.validity else 1
            # Some hosts file submitted mail themselves.
            if not await imap.search(f"UID {first}:* HEADER Message-ID", quoted(mail.ids[0])):
                await imap.append(self._sent.name, mail.raw, "\\Seen")
