"""Files that a client stores first and names in a message afterwards."""

from typing import Any

from sqlalchemy import Connection, func, select

from mapping_store import attachments, sessions, tables
from mapping_store.common import NotFound

_table = tables.attachments


def add(connection: Connection, session_id: str, file: attachments.NewFile) -> dict[str, Any]:
    sessions.read(connection, session_id)
    return attachments.add(connection, session_id, [file])[0]


def reference(connection: Connection, session_id: str, id: str) -> dict[str, Any]:
    sessions.read(connection, session_id)
    size = func.length(_table.c.content).label("size")
    query = select(_table.c.id, _table.c.filename, _table.c.media_type, size)
    if row := connection.execute(query.filter_by(session_id=session_id, id=id)).first():
        return row._asdict() | {"url": f"/sessions/{session_id}/attachments/{id}"}
    raise NotFound(f"session {session_id!r} has no attachment with the id {id!r}")
