"""How far each channel has read."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, select

from mapping_store import tables
from mapping_store.common import upsert

_table = tables.cursors


class Position(NamedTuple):
    channel: str
    name: str
    value: Any


def read(connection: Connection, channel: str, name: str) -> Any:
    return connection.scalar(select(_table.c.value).filter_by(channel=channel, name=name))


def read_all(connection: Connection, channel: str, prefix: str) -> dict[str, Any]:
    rows = connection.execute(select(_table).filter_by(channel=channel))
    return {row.name: row.value for row in rows if row.name.startswith(prefix)}


def save(connection: Connection, position: Position | None) -> None:
    if position is None:
        return
    key = {"channel": position.channel, "name": position.name}
    if position.value is None:
        connection.execute(delete(_table).filter_by(**key))
    else:
        upsert(connection, _table, key, value=position.value)
