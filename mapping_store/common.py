"""What the operations share."""

import threading
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import sqlalchemy
from sqlalchemy import ColumnElement, Connection, Table, func, insert, select, tuple_, update

Row: TypeAlias = sqlalchemy.Row[*tuple[Any, ...]]


class StoreError(Exception):
    """The database cannot be opened or used. The message says why."""


class StoreInUse(StoreError):
    """Another process has the SQLite file open."""


class NotFound(LookupError):
    """No agent, customer, session or other resource has that id."""


class Conflict(Exception):
    """The id is taken, or the resource is in no state for this request."""


@dataclass(frozen=True)
class Paging:
    limit: int | None = None
    after: tuple[float, str] | None = None
    """The creation time and id of the last row already seen."""
    descending: bool = False


class _Clock(threading.local):
    offset = 0.0
    """Set on the threads that run operations, so that every machine keeps the database's time."""


clock = _Clock()


def now() -> float:
    return time.time() + clock.offset


def new_id() -> str:
    return uuid.uuid4().hex


def upsert(connection: Connection, table: Table, key: dict[str, Any], **values: Any) -> None:
    statement = update(table).filter_by(**key).values(values)
    if not connection.execute(statement).rowcount:
        connection.execute(insert(table), key | values)


def page(
    connection: Connection, table: Table, filters: Sequence[ColumnElement[bool]], paging: Paging
) -> tuple[Sequence[Row], int]:
    """One page in order of creation, and how many rows match in all."""
    total = connection.scalar(select(func.count()).select_from(table).where(*filters)) or 0
    order = (table.c.created_at, table.c.id)
    query = select(table).where(*filters).limit(paging.limit)
    if paging.after:
        position = tuple_(*order)
        query = query.where(
            position < paging.after if paging.descending else position > paging.after
        )
    query = query.order_by(*(column.desc() if paging.descending else column for column in order))
    return connection.execute(query).all(), total


def edited(items: Sequence[str], add: Sequence[str], remove: Sequence[str]) -> list[str]:
    return [item for item in dict.fromkeys([*items, *add]) if item not in remove]


def patched(
    values: dict[str, Any], changes: dict[str, Any], unset: Sequence[str]
) -> dict[str, Any]:
    return {key: value for key, value in (values | changes).items() if key not in unset}
