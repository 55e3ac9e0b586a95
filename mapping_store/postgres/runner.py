"""Runs operations on a pool of threads, and carries their signals to every process."""

from __future__ import annotations

import asyncio
import json
import logging
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import psycopg
from sqlalchemy import URL, Connection, create_engine, inspect, text
from sqlalchemy.exc import DBAPIError, InterfaceError, InternalError, OperationalError

from mapping_store.common import NotFound, StoreError, clock, new_id
from mapping_store.jobs import Job
from mapping_store.migrations import VERSION_TABLE, NewerSchema, migrate
from mapping_store.postgres.leases import SharedLeases
from mapping_store.postgres.transactions import begin_lazily, transaction
from mapping_store.signals import Signals, Topic

logger = logging.getLogger(__name__)

_THREADS = 8
_ATTEMPTS = 6
_MIGRATION_LOCK = 0x7061726C616E74
# Unique and foreign key violations, serialisation failure and deadlock: another process was first.
_LOST_RACE = ("23505", "23503", "40001", "40P01")
_NOTIFY = "SELECT pg_notify('parlant', notice::text) FROM json_array_elements(%s::json) notice"


class PostgresRunner:
    def __init__(self, url: URL, signals: Signals, lease_seconds: float) -> None:
        self._signals = signals
        self._origin = new_id()
        self._where = url.set(query={}).render_as_string(hide_password=True)
        milliseconds = math.ceil(lease_seconds * 1000)
        # A frozen or cut-off process must not keep its row locks, nor wait for ever on a dead link.
        options = (
            f"{url.query.get('options', '')} -c idle_in_transaction_session_timeout={milliseconds}"
        )
        self._engine = create_engine(
            url.set(drivername="postgresql+psycopg"),
            pool_size=_THREADS + 1,
            hide_parameters=True,
            connect_args={
                "options": options,
                "connect_timeout": 10,
                "tcp_user_timeout": milliseconds,
                "keepalives_idle": math.ceil(lease_seconds),
            },
        )
        begin_lazily(self._engine)
        self._listen_url = url.set(drivername="postgresql").render_as_string(hide_password=False)
        self._pool = ThreadPoolExecutor(_THREADS, "parlant-store")
        # Heartbeats have a thread of their own, so that a queue of operations cannot starve them.
        self._heartbeat_pool = ThreadPoolExecutor(1, "parlant-heartbeat")
        self.leases = SharedLeases(
            self.submit,
            lambda operation: self._start(self._heartbeat_pool, operation),
            signals,
            lease_seconds,
        )

    def exists(self) -> bool:
        try:
            with self._engine.connect() as connection:
                return inspect(connection).has_table(VERSION_TABLE)
        except DBAPIError as error:
            raise StoreError(f"cannot open {self._where}: {error.orig}") from None
        finally:
            self._engine.dispose()

    async def open(self) -> None:
        self._loop = asyncio.get_running_loop()
        try:
            await self.submit(_migrate)
            await self.leases.open()
        except (StoreError, DBAPIError, NewerSchema) as error:
            await self._release_threads()
            raise StoreError(
                f"cannot open {self._where}: {getattr(error, 'orig', error)}"
            ) from None
        self._listener = asyncio.create_task(self._listen())

    async def close(self) -> None:
        self._listener.cancel()
        await asyncio.wait([self._listener])
        await self.leases.close()
        await self._release_threads()

    def submit(self, operation: Callable[[Connection], Any]) -> asyncio.Future[Any]:
        return self._start(self._pool, operation)

    def _start(
        self, pool: ThreadPoolExecutor, operation: Callable[[Connection], Any]
    ) -> asyncio.Future[Any]:
        job = Job(operation, self._loop.create_future())
        pool.submit(self._work, job)
        return job.future

    def _work(self, job: Job) -> None:
        clock.offset = self.leases.clock_offset
        try:
            self._transact(job)
        except Exception as error:
            job.error = error
        self._loop.call_soon_threadsafe(job.report, self._signals)

    def _transact(self, job: Job) -> None:
        for attempt in range(1, _ATTEMPTS + 1):
            committing = False
            try:
                with transaction(self._engine) as connection:
                    job.run(connection)
                    if job.signals:
                        notices = [(self._origin, topic.name, key) for topic, key in job.signals]
                        connection.exec_driver_sql(_NOTIFY, (json.dumps(notices),))
                    committing = True
                return
            except DBAPIError as error:
                stale = error.connection_invalidated and not committing
                lost_race = getattr(error.orig, "sqlstate", "") in _LOST_RACE
                if attempt == _ATTEMPTS or not (stale or lost_race):
                    raise _explain(error) from None

    async def _listen(self) -> None:
        while True:
            try:
                async with await psycopg.AsyncConnection.connect(
                    self._listen_url, autocommit=True, connect_timeout=10, keepalives_idle=15
                ) as connection:
                    await connection.execute("LISTEN parlant")
                    # Whatever was signalled while we were not listening is lost.
                    self._signals.publish((Topic.RESYNC, ""))
                    self._signals.wake_watchers()
                    async for notice in connection.notifies():
                        origin, topic, key = json.loads(notice.payload)
                        if origin != self._origin and topic in Topic.__members__:
                            self._signals.publish((Topic[topic], key))
            except (psycopg.Error, ValueError) as error:
                logger.warning("Cannot hear the other processes: %s", error)
                await asyncio.sleep(1)

    async def _release_threads(self) -> None:
        for pool in (self._pool, self._heartbeat_pool):
            await asyncio.to_thread(pool.shutdown)
        self._engine.dispose()


def _migrate(connection: Connection) -> None:
    connection.execute(text(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"))
    # Loading Alembic in mid-transaction can take longer than a lease on a busy machine.
    connection.execute(text("SET LOCAL idle_in_transaction_session_timeout = '60s'"))
    migrate(connection)


def _explain(error: DBAPIError) -> Exception:
    if isinstance(error, OperationalError | InterfaceError | InternalError):
        return StoreError(f"the database failed: {error.orig}")
    if "NUL" in str(error.orig):
        return NotFound("no id contains a NUL character")
    return error
