"""Runs operations on SQLite: one thread, one connection, one durable commit per batch."""

from __future__ import annotations

import asyncio
import os
import queue
import sqlite3
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, cast

import filelock
from sqlalchemy import URL, Connection, NullPool, create_engine
from sqlalchemy.exc import DBAPIError, OperationalError

from mapping_store.common import StoreError, StoreInUse
from mapping_store.jobs import Job
from mapping_store.migrations import NewerSchema, migrate
from mapping_store.signals import Signals

_MAX_BATCH = 128
_PRAGMAS = ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "busy_timeout=5000")


class SqliteRunner:
    def __init__(self, path: Path, signals: Signals) -> None:
        self.path = path
        self._signals = signals
        self._jobs: queue.SimpleQueue[Job | None] = queue.SimpleQueue()

    def exists(self) -> bool:
        return self.path.exists()

    async def open(self) -> None:
        """Take the file for this process and bring its schema up to date."""
        self._loop = asyncio.get_running_loop()
        connection, resources = await asyncio.to_thread(self._connect)
        self._thread = threading.Thread(
            target=self._work, args=(connection, resources), name="parlant-store", daemon=True
        )
        self._thread.start()

    async def close(self) -> None:
        self._jobs.put(None)
        await asyncio.to_thread(self._thread.join)

    def submit(self, operation: Callable[[Connection], Any]) -> asyncio.Future[Any]:
        future = self._loop.create_future()
        self._jobs.put(Job(operation, future))
        return future

    def _connect(self) -> tuple[Connection, ExitStack]:
        try:
            with ExitStack() as stack:
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.path.touch(mode=0o600)
                stack.enter_context(
                    filelock.FileLock(f"{self.path}.lock", timeout=0, thread_local=False)
                )
                engine = create_engine(
                    URL.create("sqlite", database=str(self.path)),
                    poolclass=NullPool,
                    isolation_level="AUTOCOMMIT",
                    hide_parameters=True,
                    connect_args={"check_same_thread": False},
                )
                connection = stack.enter_context(engine.connect())
                for pragma in _PRAGMAS:
                    connection.exec_driver_sql(f"PRAGMA {pragma}")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                migrate(connection)
                connection.exec_driver_sql("COMMIT")
                self._opened = self.path.stat()
                return connection, stack.pop_all()
        except filelock.Timeout:
            raise StoreInUse(
                f"another process is using {self.path}, and a SQLite store serves only one. "
                "Stop it, or give this one its own PARLANT_DATABASE_URL."
            ) from None
        except (OSError, DBAPIError, NewerSchema) as error:
            raise StoreError(f"cannot open {self.path}: {getattr(error, 'orig', error)}") from None

    def _work(self, connection: Connection, resources: ExitStack) -> None:
        with resources:
            while True:
                waiting = [self._jobs.get()]
                while len(waiting) < _MAX_BATCH and not self._jobs.empty():
                    waiting.append(self._jobs.get())
                if batch := [job for job in waiting if job]:
                    if self._is_in_place():
                        _commit(connection, batch)
                    else:
                        for job in batch:
                            job.error = StoreError(f"{self.path} was moved or deleted; put it back")
                    self._loop.call_soon_threadsafe(self._report, batch)
                if len(batch) < len(waiting):
                    return

    def _is_in_place(self) -> bool:
        """SQLite would go on writing to a deleted file, and all of it would be lost at exit."""
        try:
            return os.path.samestat(self.path.stat(), self._opened)
        except OSError:
            return False

    def _report(self, batch: list[Job]) -> None:
        for job in batch:
            job.report(self._signals)


def _commit(connection: Connection, batch: list[Job]) -> None:
    """A savepoint around each job keeps one failure from undoing its neighbours."""
    driver = cast(sqlite3.Connection, connection.connection.driver_connection)
    try:
        driver.execute("BEGIN")
        for job in batch:
            driver.execute("SAVEPOINT job")
            try:
                job.run(connection)
            except Exception as error:
                job.error = _as_store_error(error)
                driver.execute("ROLLBACK TO job")
            driver.execute("RELEASE job")
        driver.execute("COMMIT")
    except sqlite3.Error as error:
        with suppress(sqlite3.Error):
            driver.rollback()
        for job in batch:
            job.error = job.error or StoreError(f"the database could not commit: {error}")


def _as_store_error(error: Exception) -> Exception:
    if isinstance(error, OperationalError):
        return StoreError(f"the database failed: {error.orig}")
    return error
