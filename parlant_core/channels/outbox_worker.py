"""A channel's outbox worker: one task for each lane with work, so no thread waits for another."""

from __future__ import annotations

import asyncio
import contextvars
import logging
import time

from mapping_store import Database, Topic, outbox, sending
from mapping_store.common import Row
from mapping_store.outbox import State
from parlant_core import backoff
from parlant_core.channels.binding import Binding
from parlant_core.channels.contract import Rejected, RetryLater
from parlant_core.channels.sender import Sender, describe
from parlant_core.tasks import Tasks

logger = logging.getLogger(__name__)

_LAST_CALLS_SECONDS = 10


class OutboxWorker:
    def __init__(self, database: Database, binding: Binding) -> None:
        self._database = database
        self._binding = binding
        self._sender = Sender(database, binding)
        self._call_slots = asyncio.Semaphore(binding.pacing.calls_at_once)
        self._lanes: dict[str, asyncio.Event] = {}
        self._tasks = Tasks()
        self._running = True

    async def run(self) -> None:
        """Deliver until cancelled."""
        signals = self._database.signals
        signals.subscribe(Topic.OUTBOX, self._wake)
        try:
            with signals.watch(Topic.RESYNC) as resync:
                while True:
                    resync.clear()
                    for lane in await backoff.insist(
                        lambda: self._database.run(sending.open_lanes)
                    ):
                        if lane.partition("\n")[2] not in self._lanes:
                            self._wake(lane)
                    await resync.wait()
        finally:
            signals.unsubscribe(Topic.OUTBOX, self._wake)
            # After a lost lease too: cancelling a send would not unsend it.
            await self.drain(_LAST_CALLS_SECONDS)

    async def drain(self, grace_seconds: float) -> None:
        """Start no more calls, and finish those under way: cutting one short leaves it unknown."""
        self._running = False
        for changed in self._lanes.values():
            changed.set()
        await self._tasks.stop(grace_seconds)

    def _wake(self, key: str) -> None:
        channel, _, lane = key.partition("\n")
        if channel != self._binding.name or not self._running:
            return
        if lane not in self._lanes:
            self._lanes[lane] = asyncio.Event()
            self._tasks.start(self._work(lane), contextvars.Context())
        self._lanes[lane].set()

    async def _work(self, lane: str) -> None:
        changed, name, failures = self._lanes[lane], self._binding.name, 0
        try:
            while self._running:
                changed.clear()
                try:
                    entry = await self._database.run(sending.head, name, lane)
                    if entry:
                        await self._advance(entry, changed)
                    elif not changed.is_set():
                        return
                    if not (entry and entry.unknowns):
                        failures = 0
                except Exception as error:
                    failures += 1
                    after = error.after if isinstance(error, RetryLater) else None
                    seconds = backoff.delay(failures) if after is None else after
                    logger.warning("Delivery on %s waits %.1f s: %r", name, seconds, error)
                    await self._rest(changed, seconds)
        finally:
            del self._lanes[lane]

    async def _advance(self, entry: Row, changed: asyncio.Event) -> None:
        is_draft, pause = entry.state == State.DRAFT, self._binding.pacing.edit_seconds
        try:
            async with self._call_slots:
                if self._running:
                    await self._sender.step(entry)
        except Rejected as error:
            if not is_draft:
                await self._sender.give_up(entry, State.FAILED, str(error))
                return
            # The finished text gets a try of its own.
            await self._database.run(sending.release, entry)
            pause = max(pause, 30)
        except Exception as error:
            await self._database.run(outbox.change, entry.key, error=describe(error))
            raise
        if is_draft:
            # A draft signals only its end, so this wait is what throttles the edits.
            await backoff.wait_for(changed, pause)

    async def _rest(self, changed: asyncio.Event, seconds: float) -> None:
        """Only stopping cuts the wait short: new work must not hurry a rate-limited channel."""
        deadline = time.monotonic() + seconds
        while self._running and await backoff.wait_for(changed, deadline - time.monotonic()):
            changed.clear()
