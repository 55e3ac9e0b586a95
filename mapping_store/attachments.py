"""Files that customers sent or tools produced."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from sqlalchemy import Connection, insert, select

from mapping_store import tables
from mapping_store.common import NotFound, Row, new_id

NewFile: TypeAlias = tuple[str, str, bytes]
"""File name, media type and content."""


def add(connection: Connection, session_id: str, files: Sequence[NewFile]) -> list[dict[str, Any]]:
    """Store files, and return the references by which events name them."""
    references = []
    for filename, media_type, content in files:
        described = {"id": new_id(), "filename": filename, "media_type": media_type}
        row = described | {"session_id": session_id, "content": content}
        connection.execute(insert(tables.attachments), row)
        url = f"/sessions/{session_id}/attachments/{described['id']}"
        references.append(described | {"size": len(content), "url": url})
    return references


def read(connection: Connection, session_id: str, id: str) -> Row:
    query = select(tables.attachments).filter_by(session_id=session_id, id=id)
    if row := connection.execute(query).first():
        return row
    raise NotFound(f"session {session_id!r} has no attachment with the id {id!r}")
