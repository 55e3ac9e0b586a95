"""Which sessions changed lately, so that one long poll can follow them all."""

from __future__ import annotations

import asyncio
from collections import OrderedDict
from contextlib import ExitStack
from itertools import takewhile

from mapping_store import Database, Topic, changes
from mapping_store.common import new_id
from parlant_core.backoff import wait_for

_CAPACITY = 50_000
# A watcher of no session is woken only when all are: after missed signals, and at shutdown.
_NO_SESSION = ""


class ChangeJournal:
    """It lives in memory and costs a turn no write. A reader that it cannot serve starts over."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._store_id = ""
        self._changed_at: OrderedDict[str, int] = OrderedDict()
        self._forgotten = 0
        self._run = new_id()[:12]
        self.position = 0
        self._waiters: set[asyncio.Event] = set()
        database.signals.subscribe(Topic.EVENTS, self._note)
        self._watching = ExitStack()
        self._gap = self._watching.enter_context(database.signals.watch(Topic.EVENTS, _NO_SESSION))

    @property
    def run(self) -> str:
        """Positions count within a run: one process, for as long as it has missed no signal."""
        if self._gap.is_set():
            self._gap.clear()
            self._run = new_id()[:12]
        return self._run

    async def store_id(self) -> str:
        self._store_id = self._store_id or await self._database.run(changes.store_id)
        return self._store_id

    def covers(self, position: int) -> bool:
        return self._forgotten <= position <= self.position

    async def next_change(self, seconds: float) -> None:
        with self._database.signals.watch(Topic.EVENTS, _NO_SESSION) as changed:
            self._waiters.add(changed)
            try:
                await wait_for(changed, seconds)
            finally:
                self._waiters.remove(changed)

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
        for waiter in self._waiters:
            waiter.set()
