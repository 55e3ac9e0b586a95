"""The one way to run an operation, whichever database is behind it."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

from sqlalchemy import Connection, make_url
from sqlalchemy.exc import ArgumentError

from mapping_store.common import StoreError
from mapping_store.leases import Leases, SoleProcess
from mapping_store.signals import Signals
from mapping_store.sqlite import SqliteRunner

P = ParamSpec("P")
T = TypeVar("T")

_EXAMPLES = "sqlite:///parlant-data/parlant.db or postgresql://user:password@host/name"


class Runner(Protocol):
    def exists(self) -> bool: ...

    async def open(self) -> None: ...

    async def close(self) -> None: ...

    def submit(self, operation: Callable[[Connection], Any]) -> asyncio.Future[Any]: ...


class Database:
    def __init__(self, url: str, lease_seconds: float = 15) -> None:
        try:
            parsed = make_url(url)
        except (ArgumentError, ValueError):
            raise StoreError(f"the database URL is not a URL; use one like {_EXAMPLES}") from None
        self.signals = Signals()
        self.leases: Leases
        self.folder: Path
        """For this machine's own files: caches, and a generated key."""
        self.url_file: Path | None = None
        """Where a server that has the store to itself leaves its URL, for the command line."""
        self._runner: Runner
        self._is_open = False
        if (backend := parsed.get_backend_name()) == "sqlite":
            if parsed.database in (None, "", ":memory:"):
                raise StoreError("the SQLite database must be a file, so that no message is lost")
            path = Path(str(parsed.database)).expanduser().resolve()
            self.folder, self.leases = path.parent, SoleProcess()
            self.url_file = path.with_name(f"{path.name}.url")
            self._runner = SqliteRunner(path, self.signals)
        elif backend in ("postgresql", "postgres"):
            try:
                from mapping_store.postgres import PostgresRunner
            except ImportError:
                raise StoreError(
                    "PostgreSQL needs `pip install 'parlant-channels[postgres]'`"
                ) from None
            self._runner = runner = PostgresRunner(parsed, self.signals, lease_seconds)
            self.folder, self.leases = Path("parlant-data").resolve(), runner.leases
        else:
            raise StoreError(f"{backend} is not supported; use a URL like {_EXAMPLES}")

    def exists(self) -> bool:
        """False for a store that opening would create. Blocks while it looks."""
        return self._runner.exists()

    async def open(self) -> None:
        """Connect, and bring the schema up to date."""
        await self._runner.open()
        self._is_open = True

    async def close(self) -> None:
        if self._is_open:
            self._is_open = False
            await self._runner.close()

    async def run(
        self, operation: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run an operation atomically, and return once what it wrote is on disk.

        Cancelling the caller does not cancel the operation. On PostgreSQL operations run side by
        side, and one that loses a race runs again, so it must have no effect but on the database.
        """
        if not self._is_open:
            raise StoreError("the database is not open; use the server inside its `async with`")
        result: T = await self._runner.submit(
            lambda connection: operation(connection, *args, **kwargs)
        )
        return result
