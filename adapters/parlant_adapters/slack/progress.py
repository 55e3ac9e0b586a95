"""How far history has been read, saved so that a restart can go on from there.

Only a reading of history moves it. Live events never do: one that arrives says nothing about
those before it.
"""

import time
from collections.abc import Iterable
from decimal import Decimal
from typing import Self

from parlant_adapters.slack.api import Json
from parlant_core.channels import Inbox

_THREAD = "read:"


class Progress:
    """All is read up to `since`, except the channels that are `behind`; some threads further."""

    def __init__(self, inbox: Inbox, cursor: Json, threads: Json, *, is_first_run: bool) -> None:
        self._inbox = inbox
        self._threads = {name: Decimal(read) for name, read in threads.items()}
        self.since = Decimal(cursor["since"])
        self.behind = {channel: Decimal(read) for channel, read in cursor["behind"].items()}
        self.is_first_run = is_first_run

    @classmethod
    async def load(cls, inbox: Inbox) -> Self:
        saved = await inbox.cursor()
        cursor = saved or {"since": f"{time.time():.6f}", "behind": {}}
        if not saved:
            await inbox.save_cursor(cursor)
        return cls(inbox, cursor, await inbox.cursors(_THREAD), is_first_run=not saved)

    def of_channel(self, channel: str) -> Decimal:
        return self.behind.get(channel, self.since)

    def of_thread(self, channel: str, root: str) -> Decimal:
        return self._threads.get(_name(channel, root), Decimal(0))

    async def move_thread(self, channel: str, root: str, to: Decimal) -> None:
        await self._inbox.save_cursor(str(to), _name(channel, root))
        self._threads[_name(channel, root)] = to

    async def move(self, to: Decimal, *, unread: Iterable[str]) -> None:
        since, behind = max(to, self.since), {each: self.of_channel(each) for each in unread}
        cursor = {"since": str(since), "behind": {id: str(read) for id, read in behind.items()}}
        await self._inbox.save_cursor(cursor)
        self.since, self.behind = since, behind
        for name in [name for name, read in self._threads.items() if read <= since]:
            await self._inbox.save_cursor(None, name)
            del self._threads[name]


def _name(channel: str, root: str) -> str:
    return f"{_THREAD}{channel}:{root}"
