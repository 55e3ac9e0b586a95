"""Session rows."""

import json
from collections.abc import Sequence
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    String,
    bindparam,
    cast,
    delete,
    func,
    insert,
    select,
    update,
)

from mapping_store import tables, threads
from mapping_store.common import NotFound, Paging, Row, edited, new_id, now, page, patched
from mapping_store.signals import Topic, signal

_table = tables.sessions
_SELECT = select(_table).where(_table.c.id == bindparam("id"))
# The weaker lock lets other transactions add rows that refer to the session.
_LOCK = _SELECT.with_for_update(key_share=True)
_INSERT = insert(_table).returning(_table)
_UPDATE = update(_table).where(_table.c.id == bindparam("session_id"))


def read(connection: Connection, id: str, *, lock: bool = False) -> Row:
    if row := connection.execute(_LOCK if lock else _SELECT, {"id": id}).first():
        return row
    raise not_found(id)


def not_found(id: str) -> NotFound:
    return NotFound(f"no session has the id {id!r}")


def create(
    connection: Connection,
    agent_id: str,
    customer_id: str,
    *,
    title: str | None = None,
    mode: str = "auto",
    meta: dict[str, Any] | None = None,
    labels: Sequence[str] = (),
    channel: str | None = None,
) -> Row:
    created = now()
    values = {
        "id": new_id(),
        "agent_id": agent_id,
        "customer_id": customer_id,
        "channel": channel,
        "title": title,
        "mode": mode,
        "resumes_on_message": False,
        "meta": meta or {},
        "labels": edited([], labels, []),
        "state": {},
        "next_offset": 0,
        "utterance": None,
        "due_at": 0,
        "taken_over_at": 0,
        "created_at": created,
        "modified_at": created,
    }
    return connection.execute(_INSERT, values).one()


def write(connection: Connection, id: str, values: dict[str, Any]) -> None:
    connection.execute(_UPDATE, values | {"session_id": id, "modified_at": now()})


def change(
    connection: Connection,
    id: str,
    *,
    title: str | None = None,
    set_meta: dict[str, Any] | None = None,
    unset_meta: Sequence[str] = (),
    add_labels: Sequence[str] = (),
    remove_labels: Sequence[str] = (),
) -> Row:
    row = read(connection, id, lock=True)
    values = {
        "title": row.title if title is None else title,
        "meta": patched(row.meta, set_meta or {}, unset_meta),
        "labels": edited(row.labels, add_labels, remove_labels),
    }
    write(connection, id, values)
    return read(connection, id)


def search(
    connection: Connection,
    paging: Paging,
    *,
    agent_id: str | None = None,
    customer_id: str | None = None,
    labels: Sequence[str] = (),
) -> tuple[Sequence[Row], int]:
    stored_labels = cast(_table.c.labels, String)
    filters = _filters(agent_id=agent_id, customer_id=customer_id)
    filters += [
        # Neither LIKE nor a JSON operator means the same on SQLite and PostgreSQL.
        func.replace(stored_labels, json.dumps(label), "") != stored_labels
        for label in labels
    ]
    return page(connection, _table, filters, paging)


def remove(connection: Connection, id: str) -> None:
    if trace_id := read(connection, id, lock=True).open_trace:
        signal(connection, Topic.CANCEL, f"{id}\n{trace_id}")
    thread = threads.conversation(connection, id)
    connection.execute(delete(_table).filter_by(id=id))
    if thread:
        threads.forget_if_empty(connection, thread.channel, thread.thread)
    signal(connection, Topic.TURN, id)
    signal(connection, Topic.EVENTS, id)


def remove_all(
    connection: Connection, *, agent_id: str | None = None, customer_id: str | None = None
) -> None:
    matching = select(_table.c.id).where(*_filters(agent_id=agent_id, customer_id=customer_id))
    for row in connection.execute(matching).all():
        remove(connection, row.id)


def _filters(**wanted: str | None) -> list[ColumnElement[bool]]:
    return [_table.c[name] == value for name, value in wanted.items() if value is not None]
