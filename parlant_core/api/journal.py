"""Which sessions changed lately, so that one long poll can follow them all."""

from __future__ import annotations

import asyncio
from collections import OrderedDict
from itertools import takewhile

from mapping_store import Database, Topic, changes
from mapping_store.common import new_id

_CAPACITY = 50_000


class Journal:
    """It lives in memory and costs a turn no write. A reader that it cannot serve starts over."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._store_id = ""
        self._changed_at: OrderedDict[str, int] = OrderedDict()
        self._forgotten = 0
        self.run = new_id()[:12]
        """Positions mean something only within one run of the server."""
        self.position = 0
        self.waiters: set[asyncio.Event] = set()
        database.signals.subscribe(Topic.EVENTS, self._note)

    async def store_id(self) -> str:
        self._store_id = self._store_id or await self._database.run(changes.store_id)
        return self._store_id

    def covers(self, run: str, position: int) -> bool:
        return run == self.run and self._forgotten <= position <= self.position

    def since(self, position: int, limit: int) -> dict[str, int]:
        """Sessions by the position of their latest change, oldest first."""
        latest_first = reversed(self._changed_at.items())
        newer = list(takewhile(lambda item: item[1] > position, latest_first))
        return dict(newer[::-1][:limit])

    def _note(self, session_id: str) -> None:
        self.position += 1
        self._changed_at[session_id] = self.position
        self._changed_at.move_to_end(session_id)
        if len(self._changed_at) > _CAPACITY:
            _, self._forgotten = self._changed_at.popitem(last=False)
        for waiter in self.waiters:
            waiter.set()
