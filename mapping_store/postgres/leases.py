"""Leases that last as long as their process keeps its heartbeat, by the database's clock."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

from sqlalchemy import Connection, Float, bindparam, cast, delete, extract, func, select, update
from sqlalchemy.dialects.postgresql import insert

from mapping_store.common import StoreError, new_id
from mapping_store.leases import Work
from mapping_store.postgres.transactions import ON_ITS_OWN
from mapping_store.signals import Signals, Topic, signal
from mapping_store.tables import leases, workers

logger = logging.getLogger(__name__)
Submit: TypeAlias = Callable[[Callable[[Connection], Any]], asyncio.Future[Any]]

_BEATS_PER_LEASE = 5
_NOW = cast(extract("epoch", func.clock_timestamp()), Float)
_is_mine = leases.c.worker_id == bindparam("worker")
_ACQUIRE = (
    insert(leases)
    .from_select(
        ["name", "worker_id"],
        select(bindparam("lease"), workers.c.id).where(workers.c.id == bindparam("worker")),
    )
    .on_conflict_do_update(index_elements=["name"], set_={"name": leases.c.name}, where=_is_mine)
    .returning(leases.c.name)
    .execution_options(**ON_ITS_OWN)
)
_RELEASE = (
    delete(leases)
    .where(leases.c.name == bindparam("lease"), _is_mine)
    .execution_options(**ON_ITS_OWN)
)


class SharedLeases:
    def __init__(
        self, submit: Submit, submit_urgent: Submit, signals: Signals, seconds: float
    ) -> None:
        self._submit = submit
        self._submit_urgent = submit_urgent
        self._signals = signals
        self._seconds = seconds
        self._worker = new_id()
        self._valid_until = 0.0
        self._held: set[asyncio.Task[None]] = set()
        self._watchdog: asyncio.TimerHandle | None = None
        self.clock_offset = 0.0
        """How far the database's clock is ahead of ours."""

    async def open(self) -> None:
        await self._beat()
        self._heart = asyncio.create_task(self._keep_beating())

    async def close(self) -> None:
        self._heart.cancel()
        if self._watchdog:
            self._watchdog.cancel()
        with suppress(StoreError):
            await self._submit_urgent(partial(_leave, worker=self._worker))

    def are_valid(self) -> bool:
        return time.monotonic() < self._valid_until

    async def run(self, name: str, work: Work) -> None:
        values = {"lease": name, "worker": self._worker}
        acquired = await self._submit(lambda c: c.execute(_ACQUIRE, values).first())
        if not acquired or not self.are_valid() or values["worker"] != self._worker:
            return
        task = asyncio.create_task(work())
        self._held.add(task)
        try:
            await task
        except asyncio.CancelledError:
            # When stopping, keep the lease until we leave: a tool may still be finishing.
            if (current := asyncio.current_task()) and current.cancelling():
                raise
        finally:
            self._held.discard(task)
        await self._submit(lambda connection: connection.execute(_RELEASE, values))

    async def _keep_beating(self) -> None:
        beats = 0
        while True:
            await asyncio.sleep(self._seconds / _BEATS_PER_LEASE)
            had_lapsed = not self.are_valid()
            try:
                await self._beat()
            except StoreError as error:
                logger.warning("A heartbeat failed: %s", error)
                continue
            beats += 1
            # Signals are hints. This is the poll behind them.
            if had_lapsed or beats % _BEATS_PER_LEASE == 0:
                self._signals.publish((Topic.RESYNC, ""))

    async def _beat(self) -> None:
        started = time.monotonic()
        is_new = not self.are_valid()
        if is_new:
            self._abandon_work()
        earlier, worker = self._worker, new_id() if is_new else self._worker
        alive, self.clock_offset = await self._submit_urgent(
            partial(_renew, worker=worker, earlier=earlier, seconds=self._seconds)
        )
        self._worker = worker
        # We give up a beat before the others may take over.
        self._valid_until = started + self._seconds * (1 - 1 / _BEATS_PER_LEASE) if alive else 0
        if self._watchdog:
            self._watchdog.cancel()
        loop = asyncio.get_running_loop()
        self._watchdog = loop.call_later(self._valid_until - time.monotonic(), self._abandon_work)

    def _abandon_work(self) -> None:
        if self._held:
            logger.warning("This process missed its heartbeats, and leaves its work to the others")
        for task in self._held:
            task.cancel()
        self._held.clear()


def _renew(connection: Connection, worker: str, earlier: str, seconds: float) -> tuple[bool, float]:
    """Also clears away dead workers, and with them their leases."""
    moment = float(connection.execute(select(_NOW)).scalar_one())
    offset = moment - time.time()
    expiry = {"expires_at": moment + seconds}
    alive = True
    if worker == earlier:
        alive = bool(connection.execute(update(workers).filter_by(id=worker), expiry).rowcount)
    else:
        _leave(connection, earlier)
        connection.execute(insert(workers), expiry | {"id": worker})
    dead = (
        select(workers.c.id).where(workers.c.expires_at < moment).with_for_update(skip_locked=True)
    )
    if connection.execute(delete(workers).where(workers.c.id.in_(dead))).rowcount:
        signal(connection, Topic.RESYNC)
    return alive, offset


def _leave(connection: Connection, worker: str) -> None:
    if connection.execute(delete(workers).filter_by(id=worker)).rowcount:
        signal(connection, Topic.RESYNC)
