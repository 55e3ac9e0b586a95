"""Reading and amending a session's events. `session_log` appends them."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Connection, Executable, and_, bindparam, or_, select, update

from mapping_store import sessions, tables
from mapping_store.common import NotFound, patched
from mapping_store.signals import Topic, signal

OPERATORS = ("human_agent", "human_agent_on_behalf_of_ai_agent")
"""The sources of messages that a colleague wrote."""

_table = tables.events


class Event(NamedTuple):
    session_id: str
    offset: int
    id: str
    kind: str
    source: str
    trace_id: str
    data: Any
    meta: dict[str, Any]
    deleted: bool
    idempotency_key: str | None
    created_at: float


@cache
def _query(kinds: tuple[str, ...], by_source: bool, by_trace: bool) -> Executable:
    """Building a statement costs more than running it, and there are few distinct ones."""
    session = tables.sessions.c
    wanted = [
        _table.c.session_id == session.id,
        _table.c.offset >= bindparam("min_offset"),
        ~_table.c.deleted,
    ]
    if kinds:
        wanted.append(or_(*(_table.c.kind == kind for kind in kinds)))
    if by_source:
        wanted.append(_table.c.source == bindparam("source"))
    if by_trace:
        wanted.append(_table.c.trace_id == bindparam("trace_id"))
    # The join tells a session with no such event, which gives one empty row, from no session.
    query = select(_table).select_from(tables.sessions.outerjoin(_table, and_(*wanted)))
    return query.where(session.id == bindparam("session_id")).order_by(_table.c.offset)


def matching(
    connection: Connection,
    session_id: str,
    *,
    min_offset: int = 0,
    kinds: Sequence[str] = (),
    source: str | None = None,
    trace_id: str | None = None,
) -> list[Event]:
    query = _query(tuple(sorted(set(kinds))), source is not None, trace_id is not None)
    values = {
        "session_id": session_id,
        "min_offset": min_offset,
        "source": source,
        "trace_id": trace_id,
    }
    rows = connection.execute(query, values).all()
    if not rows:
        raise sessions.not_found(session_id)
    return [*map(Event._make, rows)] if rows[0].id else []


def find(connection: Connection, session_id: str, **key: str) -> Event | None:
    row = connection.execute(select(_table).filter_by(session_id=session_id, **key)).first()
    return Event._make(row) if row else None


def read(connection: Connection, session_id: str, id: str) -> Event:
    if event := find(connection, session_id, id=id):
        return event
    raise NotFound(f"session {session_id!r} has no event with the id {id!r}")


def rewrite(connection: Connection, session_id: str, offset: int, /, **values: Any) -> None:
    statement = update(_table).filter_by(session_id=session_id, offset=offset)
    connection.execute(statement, values)
    signal(connection, Topic.EVENTS, session_id)


def change_meta(
    connection: Connection, session_id: str, id: str, changes: dict[str, Any], unset: Sequence[str]
) -> Event:
    sessions.read(connection, session_id, lock=True)
    event = read(connection, session_id, id)
    event = event._replace(meta=patched(event.meta, changes, unset))
    rewrite(connection, session_id, event.offset, meta=event.meta)
    return event


def replies(connection: Connection, session_id: str, trace_id: str) -> list[Event]:
    return matching(connection, session_id, kinds=["message"], source="ai_agent", trace_id=trace_id)


def retract_replies(connection: Connection, session_id: str, trace_id: str) -> None:
    """Take back what the agent said in a trace, so the log holds only what stands."""
    said = update(_table).filter_by(
        session_id=session_id, trace_id=trace_id, kind="message", source="ai_agent"
    )
    if connection.execute(said.values(deleted=True)).rowcount:
        signal(connection, Topic.EVENTS, session_id)
