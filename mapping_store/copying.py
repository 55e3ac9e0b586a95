"""Copying one store into another, such as SQLite into PostgreSQL."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack
from typing import Any

from sqlalchemy import Connection, Table, delete, func, insert, select, tuple_

from mapping_store import tables
from mapping_store.commands import GUEST_ID
from mapping_store.common import Row, StoreError
from mapping_store.database import Database

_TABLES = [
    t for t in tables.Model.metadata.sorted_tables if t not in (tables.workers, tables.leases)
]
_BATCH = 2000
_FILES_PER_BATCH = 8


async def copy_store(source_url: str, target_url: str) -> dict[str, int]:
    """Copy everything into an empty store, in one transaction. Returns the rows in each table."""
    source, target = Database(source_url), Database(target_url, lease_seconds=600)
    if not source.exists():
        raise StoreError("there is no store to copy at the source URL")
    loop = asyncio.get_running_loop()

    def read(table: Table, after: Row | None) -> Sequence[Row]:
        return asyncio.run_coroutine_threadsafe(source.run(_batch, table, after), loop).result()

    def copy(connection: Connection) -> dict[str, int]:
        _require_empty(connection)
        counts = dict.fromkeys((table.name for table in _TABLES), 0)
        for table in _TABLES:
            rows = read(table, None)
            while rows:
                connection.execute(insert(table), [row._asdict() for row in rows])
                counts[table.name] += len(rows)
                rows = read(table, rows[-1])
            if table.autoincrement_column is not None and connection.dialect.name == "postgresql":
                sequence = func.pg_get_serial_sequence(table.name, "id")
                connection.execute(select(func.setval(sequence, func.max(table.c.id))))
        return counts

    async with AsyncExitStack() as stack:
        for database in (source, target):
            await database.open()
            stack.push_async_callback(database.close)
        return await target.run(copy)


def _require_empty(connection: Connection) -> None:
    """A server that was merely started has left its guest, which does not count."""
    is_guest = tables.customers.c.id == GUEST_ID
    for table in _TABLES:
        rows = select(table).where(~is_guest) if table is tables.customers else select(table)
        if connection.execute(rows.limit(1)).first():
            raise StoreError(f"the target already has rows in {table.name}; it must be empty")
    connection.execute(delete(tables.customers))


def _batch(connection: Connection, table: Table, after: Row | None) -> Sequence[Row]:
    key = list(table.primary_key)
    size = _FILES_PER_BATCH if table is tables.attachments else _BATCH
    query = select(table).order_by(*key).limit(size)
    if after:
        last: list[Any] = [after._mapping[column] for column in key]
        query = query.where(tuple_(*key) > tuple(last))
    return connection.execute(query).all()
