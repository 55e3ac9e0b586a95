"""The outbox worker: one task for each lane with work, so that no thread waits for another."""

from __future__ import annotations

import asyncio
import contextvars
import logging
import time
from collections.abc import Mapping

from mapping_store import Database, Topic, outbox
from mapping_store.common import Row
from mapping_store.outbox import State
from parlant_core import backoff
from parlant_core.channels.binding import Binding
from parlant_core.channels.contract import Rejected, RetryLater
from parlant_core.channels.courier import Courier
from parlant_core.tasks import Tasks

logger = logging.getLogger(__name__)


class Delivery:
    def __init__(self, database: Database, bindings: Mapping[str, Binding]) -> None:
        self._database = database
        self._bindings = bindings
        self._lanes: dict[str, asyncio.Event] = {}
        self._drafts: dict[str, str] = {}
        """The text of growing replies, by entry key. Only where it went needs to be durable."""
        self._tasks = Tasks()
        self._running = False

    async def start(self) -> None:
        self._running = True
        self._database.signals.subscribe(Topic.OUTBOX, self._wake)
        for lane in await self._database.run(outbox.open_lanes):
            self._wake(lane)

    async def stop(self, grace_seconds: float) -> None:
        """Finish the calls under way, since cutting one short leaves its outcome unknown."""
        self._running = False
        for changed in self._lanes.values():
            changed.set()
        await self._tasks.stop(grace_seconds)

    async def show_draft(self, session_id: str, trace_id: str, text: str) -> None:
        key = outbox.key_for(session_id, trace_id)
        is_new = key not in self._drafts
        self._drafts[key] = text
        if is_new and not await self._database.run(outbox.open_draft, session_id, trace_id):
            self._drafts.pop(key, None)

    def _wake(self, lane: str) -> None:
        # Entries of a channel that this program no longer has stay put until it is back.
        binding = self._bindings.get(lane.partition("\n")[0])
        if not binding or not self._running:
            return
        if lane not in self._lanes:
            self._lanes[lane] = asyncio.Event()
            self._tasks.start(self._work(binding, lane), contextvars.Context())
        self._lanes[lane].set()

    async def _work(self, binding: Binding, lane: str) -> None:
        changed, courier, failures = self._lanes[lane], Courier(self._database, binding), 0
        try:
            while self._running:
                changed.clear()
                try:
                    entry = await self._database.run(outbox.head, *lane.split("\n", 1))
                    if not entry and not changed.is_set():
                        return
                    if entry:
                        await self._advance(binding, courier, entry, changed)
                    failures = failures if entry and entry.unknowns + bool(entry.in_flight) else 0
                except Exception as error:
                    failures += 1
                    after = error.after if isinstance(error, RetryLater) else None
                    seconds = backoff.delay(failures) if after is None else after
                    logger.warning("Delivery on %s waits %.1f s: %r", binding.name, seconds, error)
                    await self._rest(changed, seconds)
        finally:
            del self._lanes[lane]

    async def _advance(
        self, binding: Binding, courier: Courier, entry: Row, changed: asyncio.Event
    ) -> None:
        is_draft = entry.state == State.DRAFT
        # After a restart a draft has no text until its turn runs again.
        text = self._drafts.get(entry.key) if is_draft else entry.text
        if not is_draft:
            self._drafts.pop(entry.key, None)
        try:
            async with binding.call_slots:
                stepped = text is not None and self._running and await courier.step(entry, text)
        except Rejected as error:
            if not is_draft:
                await courier.give_up(entry, State.FAILED, str(error))
                return
            # The finished text gets its own try.
            await self._database.run(outbox.release, entry)
            await changed.wait()
            return
        if is_draft:
            await backoff.wait_for(changed, binding.pacing.edit_seconds)
        elif not stepped and self._running:
            await self._database.run(outbox.finish, entry)

    async def _rest(self, changed: asyncio.Event, seconds: float) -> None:
        """Only stopping cuts the wait short: new work must not hurry a rate-limited channel."""
        deadline = time.monotonic() + seconds
        while self._running and await backoff.wait_for(changed, deadline - time.monotonic()):
            changed.clear()
