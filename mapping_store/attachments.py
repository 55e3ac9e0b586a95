"""Files that customers sent or tools produced."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from sqlalchemy import ColumnElement, Connection, func, insert, select

from mapping_store import sessions, tables
from mapping_store.common import NotFound, Row, new_id

NewFile: TypeAlias = tuple[str, str, bytes]
"""File name, media type and content."""

_table = tables.attachments


def add(connection: Connection, session_id: str, files: Sequence[NewFile]) -> list[dict[str, Any]]:
    """Store files, and return the references by which events name them."""
    references = []
    for filename, media_type, content in files:
        described = {"id": new_id(), "filename": filename, "media_type": media_type}
        connection.execute(
            insert(_table), described | {"session_id": session_id, "content": content}
        )
        references.append(_with_url(session_id, described | {"size": len(content)}))
    return references


def upload(connection: Connection, session_id: str, file: NewFile) -> dict[str, Any]:
    """Store a file that a client will name in a message afterwards."""
    sessions.read(connection, session_id)
    return add(connection, session_id, [file])[0]


def read(connection: Connection, session_id: str, id: str) -> Row:
    return _one(connection, session_id, id, *_table.c)


def reference(connection: Connection, session_id: str, id: str) -> dict[str, Any]:
    file = _table.c
    size = func.length(file.content).label("size")
    row = _one(connection, session_id, id, file.id, file.filename, file.media_type, size)
    return _with_url(session_id, row._asdict())


def text_with_links(message: dict[str, Any]) -> str:
    """An attachment with no id is only a URL. It is never fetched, so a channel gets a link."""
    links = [f"<{file['url']}>" for file in message.get("attachments", ()) if not file.get("id")]
    return "\n\n".join(filter(None, [message["message"], *links]))


def _one(connection: Connection, session_id: str, id: str, *columns: ColumnElement[Any]) -> Row:
    query = select(*columns).where(_table.c.session_id == session_id, _table.c.id == id)
    if row := connection.execute(query).first():
        return row
    raise NotFound(f"session {session_id!r} has no attachment with the id {id!r}")


def _with_url(session_id: str, described: dict[str, Any]) -> dict[str, Any]:
    return described | {"url": f"/sessions/{session_id}/attachments/{described['id']}"}
