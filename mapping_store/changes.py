"""What a client that follows many sessions needs to know of them."""

from collections.abc import Sequence

from sqlalchemy import Connection, bindparam, insert, select

from mapping_store import cursors, tables
from mapping_store.common import Row, new_id

_table = tables.sessions
_HEADS = select(_table.c.id, _table.c.next_offset, _table.c.mode, _table.c.resumes_on_message)
_NAMED = _HEADS.where(_table.c.id.in_(bindparam("ids", expanding=True)))
_STORE_ID = {"channel": "", "name": "store id"}


def heads(connection: Connection, ids: Sequence[str]) -> Sequence[Row]:
    return connection.execute(_NAMED, {"ids": ids}).all()


def heads_after(connection: Connection, id: str, limit: int) -> Sequence[Row]:
    query = _HEADS.where(_table.c.id > id).order_by(_table.c.id).limit(limit)
    return connection.execute(query).all()


def store_id(connection: Connection) -> str:
    """Tells this database from any other, so that a client can tell deleted from never here."""
    if not (id := cursors.read(connection, **_STORE_ID)):
        id = new_id()
        connection.execute(insert(tables.cursors), _STORE_ID | {"value": id})
    return str(id)
