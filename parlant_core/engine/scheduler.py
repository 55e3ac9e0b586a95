"""Gives each session that is owed a turn exactly one worker, for as long as it is owed one."""

from __future__ import annotations

import asyncio
import contextvars
import logging
import time
from collections.abc import Coroutine, Sequence
from dataclasses import dataclass, field
from typing import Any

from mapping_store import Topic, timers, turns
from mapping_store.commands import GUEST_ID
from mapping_store.events import Event
from parlant_core import backoff, current
from parlant_core.engine.compaction import Compacter
from parlant_core.engine.context import EngineContext, Services
from parlant_core.engine.hooks import notify
from parlant_core.engine.outlet import FinishedTurn
from parlant_core.engine.turn import Turn
from parlant_core.errors import NotFound, StoreError
from parlant_core.models.chat import ModelError
from parlant_core.slots import Slots
from parlant_core.tasks import Tasks, being_cancelled

logger = logging.getLogger(__name__)


_TURNS_PER_CHANNEL = 256
_TURNS_PER_CUSTOMER = 8


@dataclass
class _Worker:
    changed: asyncio.Event = field(default_factory=asyncio.Event)
    cancelled: set[str] = field(default_factory=set)
    """Traces cancelled since the session was last read."""
    turn: Turn | None = None
    task: asyncio.Task[Any] | None = None


class Scheduler:
    """The store decides which turn may commit. Cancelling a task here only saves model cost."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._database = services.database
        self._workers: dict[str, _Worker] = {}
        self._compacting: set[str] = set()
        self._channel_slots = Slots(_TURNS_PER_CHANNEL)
        self._customer_slots = Slots(_TURNS_PER_CUSTOMER)
        self._tasks = Tasks()
        self._running = False

    async def start(self) -> None:
        self._running = True
        self._database.signals.subscribe(Topic.TURN, self._wake)
        self._database.signals.subscribe(Topic.CANCEL, self._cancel)
        self.in_background(self._find_owed_turns())
        self.in_background(self._fire_timers())

    async def stop(self, grace_seconds: float) -> None:
        """Unfinished turns stay owed. Only running tools get time, since they have effects."""
        self._running = False
        await self._tasks.stop()
        await self._services.tools.stop(grace_seconds)

    def in_background(self, work: Coroutine[Any, Any, None]) -> None:
        # An empty context, or a turn's `.current` values would leak into unrelated work.
        self._tasks.start(work, contextvars.Context())

    async def aside(self, session_id: str, actions: Sequence[str]) -> Event | None:
        """Speak during the session's open turn, if it has one and its audience can see that."""
        worker = self._workers.get(session_id)
        if worker and worker.turn:
            return await worker.turn.aside(actions)
        # The turn may be running in another process.
        found = await self._database.run(turns.snapshot, session_id)
        if trace_id := found.session.open_trace:
            return await Turn(EngineContext(self._services, found, trace_id)).aside(actions)
        return None

    async def is_live(self, session_id: str) -> bool:
        snapshot = await self._database.run(turns.snapshot, session_id)
        return EngineContext(self._services, snapshot, "").session.audience.live

    def _wake(self, session_id: str) -> None:
        if not self._running:
            return
        if session_id not in self._workers:
            self._workers[session_id] = _Worker()
            self.in_background(self._work(session_id))
        self._workers[session_id].changed.set()

    def _cancel(self, key: str) -> None:
        session_id, trace_id = key.split("\n")
        if worker := self._workers.get(session_id):
            worker.cancelled.add(trace_id)
            if worker.task and worker.turn and worker.turn.context.tracer.trace_id == trace_id:
                worker.task.cancel()

    async def _find_owed_turns(self) -> None:
        with self._database.signals.watch(Topic.RESYNC) as resync:
            while True:
                resync.clear()
                for session_id in await backoff.insist(lambda: self._database.run(turns.owed)):
                    if session_id not in self._workers:
                        self._wake(session_id)
                await resync.wait()

    async def _work(self, session_id: str) -> None:
        worker, leases = self._workers[session_id], self._database.leases
        try:
            while worker.changed.is_set():
                worker.changed.clear()
                await backoff.insist(
                    lambda: leases.run(session_id, lambda: self._serve(session_id, worker))
                )
        finally:
            del self._workers[session_id]

    async def _serve(self, session_id: str, worker: _Worker) -> None:
        again, failures = True, 0
        while again or worker.changed.is_set():
            worker.changed.clear()
            worker.cancelled.clear()
            try:
                again, failures = await self._advance(session_id, worker), 0
            except NotFound:
                break
            except Exception as error:
                again, failures = True, failures + 1
                unexpected = not isinstance(error, StoreError)
                logger.error("Session %s must wait: %s", session_id, error, exc_info=unexpected)
                await asyncio.sleep(backoff.delay(failures, longest=10))
        # Another process would take a tool that is still running for one that crashed.
        await self._services.tools.wait_idle(session_id)

    async def _advance(self, session_id: str, worker: _Worker) -> bool:
        """Do the next thing that the session needs. Returns whether more may be needed."""
        tools = self._services.tools
        tools_were_running = tools.is_busy(session_id)
        work = await self._database.run(turns.begin, session_id)
        if work is None:
            return False
        if isinstance(work, float):
            await backoff.wait_for(worker.changed, work)
            return True
        if trace_id := work.session.unannounced_trace:
            await self._announce(EngineContext(self._services, work, trace_id))
            return bool(work.session.open_trace)
        if tools_were_running:
            await tools.wait_idle(session_id)
            return True
        if interrupted := [
            call for call in work.tool_calls if not call.outcome and not call.approval
        ]:
            await tools.settle_interrupted(work.session, interrupted)
            return True
        if work.session.open_trace in worker.cancelled:
            return True
        context = EngineContext(self._services, work, work.session.open_trace)
        return await self._take_turn(Turn(context), worker)

    async def _take_turn(self, turn: Turn, worker: _Worker) -> bool:
        context, started = turn.context, time.monotonic()
        task = asyncio.create_task(self._in_its_slots(turn))
        worker.turn, worker.task = turn, task
        try:
            final_status = await task
        except asyncio.CancelledError:
            if being_cancelled():
                raise
            final_status = None
        finally:
            worker.turn = worker.task = None
        status = final_status.data["status"] if final_status else "interrupted"
        seconds = time.monotonic() - started
        self._services.turn_ended(context.session.agent_id, status, seconds, context.report.usage())
        if not final_status:
            await turn.save_report()
            return True
        if status == "ready":
            self._compact_if_due(context)
        return turn.announces

    async def _in_its_slots(self, turn: Turn) -> Event | None:
        session, queued = turn.context.session, time.monotonic()
        # Guests are many people under one id.
        customer = session.id if session.customer_id == GUEST_ID else session.customer_id
        async with (
            self._customer_slots.take(customer),
            self._channel_slots.take(session.audience.channel),
        ):
            turn.context.queued_seconds = time.monotonic() - queued
            return await turn.run()

    async def _announce(self, context: EngineContext) -> None:
        session_id, trace_id = context.session.id, context.tracer.trace_id
        *messages, last = await self._database.run(turns.ended, session_id, trace_id)
        texts = [event.data["message"] for event in messages]
        handoff, held = last.data["data"].get("handoff"), "held" in last.data["data"]
        if conversation := context.snapshot.conversation:
            files = [file for event in messages for file in event.data.get("attachments", ())]
            finished = FinishedTurn(session_id, trace_id, last.offset, texts, files, handoff, held)
            # Ahead of the program's hooks and outside their list, so that none can skip it.
            await self._services.outlet.deliver(conversation, finished)
        if last.data["status"] == "ready":
            token = current.turn.set(context)
            await notify(context.hooks.on_messages_emitted, context, [] if held else texts)
            current.turn.reset(token)
        await self._database.run(turns.announced, session_id, trace_id)

    def _compact_if_due(self, context: EngineContext) -> None:
        compacter, session_id = self._services.container[Compacter], context.session.id

        async def compact() -> None:
            current.turn.set(context)
            try:
                await compacter.compact(context)
            except (ModelError, NotFound) as error:
                logger.warning("Session %s stays uncompacted for now: %s", session_id, error)
            finally:
                self._compacting.remove(session_id)

        if session_id not in self._compacting and compacter.is_due(context):
            self._compacting.add(session_id)
            self.in_background(compact())

    async def _fire_timers(self) -> None:
        signals = self._database.signals
        with signals.watch(Topic.TIMERS) as changed:
            signals.subscribe(Topic.RESYNC, lambda _: changed.set())
            while True:
                changed.clear()
                seconds = await backoff.insist(lambda: self._database.run(timers.fire))
                await backoff.wait_for(changed, seconds)
