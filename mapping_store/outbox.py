"""What is waiting to go out. An entry's key makes adding it twice harmless."""

import hashlib
from collections.abc import Sequence
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, bindparam, func, insert, select, update

from mapping_store import tables, threads
from mapping_store.common import Conflict, NotFound, Row, now
from mapping_store.events import Event
from mapping_store.signals import Topic, signal


class Kind(StrEnum):
    REPLY = "reply"
    OPERATOR = "operator"
    NOTICE = "notice"
    """Fixed words to the customer."""
    FLAG = "flag"
    ALERT = "alert"
    """A handoff notice to the team."""


class State(StrEnum):
    DRAFT = "draft"
    """A reply that is still being written."""
    HELD = "held"
    """A finished reply that waits for a person's approval."""
    PENDING = "pending"
    SENT = "sent"
    FAILED = "failed"
    PARKED = "parked"
    """It may have gone out, and the channel cannot tell."""
    WITHDRAWN = "withdrawn"
    DISMISSED = "dismissed"
    """It failed or was parked, and a person has decided to leave it."""


SETTLED = (State.SENT, State.WITHDRAWN, State.DISMISSED)


_table = tables.outbox
_INSERT = insert(_table)
_BY_KEY = select(_table).where(_table.c.key == bindparam("key")).with_for_update()
_UPDATE = update(_table).where(_table.c.key == bindparam("entry_key"))


def key_for(*names: str) -> str:
    return hashlib.sha256("\n".join(names).encode()).hexdigest()[:20]


def find(connection: Connection, key: str) -> Row | None:
    return connection.execute(_BY_KEY, {"key": key}).first()


def add(
    connection: Connection,
    key: str,
    kind: Kind,
    *,
    channel: str,
    thread: str,
    address: Any,
    text: str,
    details: dict[str, Any] | None = None,
    session_id: str | None = None,
    trace_id: str | None = None,
    offset: int = 0,
    state: State = State.PENDING,
) -> None:
    if find(connection, key):
        return
    # Word to the team must not wait behind anything that cannot be sent.
    lane = key if kind in (Kind.FLAG, Kind.ALERT) else f"thread:{thread}"
    row = {
        "key": key,
        "kind": kind,
        "channel": channel,
        "thread": thread,
        "lane": lane,
        "address": address,
        "session_id": session_id,
        "trace_id": trace_id,
        "offset": offset,
        "text": text,
        "details": details or {},
        "state": state,
        "sent": [],
        "sends": 0,
        "in_flight": None,
        "unknowns": 0,
        "to_repeat": None,
        "created_at": now(),
    }
    connection.execute(_INSERT, row)
    signal(connection, Topic.OUTBOX, f"{channel}\n{lane}")


def add_for_event(
    connection: Connection, kind: Kind, event: Event, text: str, details: dict[str, Any]
) -> None:
    add_for_trace(connection, kind, event.session_id, event.trace_id, text, details, event.offset)


def add_for_trace(
    connection: Connection,
    kind: Kind,
    session_id: str,
    trace_id: str,
    text: str,
    details: dict[str, Any],
    offset: int,
    state: State = State.PENDING,
) -> None:
    if where := threads.conversation(connection, session_id):
        add(
            connection,
            key_for(session_id, trace_id),
            kind,
            channel=where.channel,
            thread=where.thread,
            address=where.address,
            text=text,
            details=details,
            session_id=session_id,
            trace_id=trace_id,
            offset=offset,
            state=state,
        )


def change(connection: Connection, key: str, /, **values: Any) -> None:
    connection.execute(_UPDATE, values | {"entry_key": key})


def close(connection: Connection, key: str, state: State, error: str | None = None) -> None:
    change(connection, key, state=state, error=error, closed_at=now())


def retry(connection: Connection, key: str) -> None:
    entry = _given_up(connection, key)
    reopen(connection, entry, in_flight=None, unknowns=0, error=None, closed_at=None)


def dismiss(connection: Connection, key: str) -> None:
    close(connection, key, State.DISMISSED, _given_up(connection, key).error)


def _given_up(connection: Connection, key: str) -> Row:
    entry = find(connection, key)
    if not entry:
        raise NotFound(f"no outbox entry has the key {key!r}")
    if entry.state not in (State.FAILED, State.PARKED):
        raise Conflict(f"the entry is {entry.state}, not failed or parked")
    return entry


def latest(connection: Connection, limit: int, state: str | None) -> Sequence[Row]:
    query = select(_table).order_by(_table.c.id.desc()).limit(limit)
    return connection.execute(query.filter_by(state=state) if state else query).all()[::-1]


def backlog(connection: Connection) -> Sequence[Row]:
    """How many entries are not sent, and since when, by channel and state."""
    unsent = set(State) - set(SETTLED)
    groups = (_table.c.channel, _table.c.state)
    query = select(
        *groups, func.count().label("entries"), func.min(_table.c.created_at).label("oldest")
    )
    return connection.execute(query.where(_table.c.state.in_(unsent)).group_by(*groups)).all()


def reopen(connection: Connection, entry: Row, **values: Any) -> None:
    change(connection, entry.key, state=State.PENDING, **values)
    signal(connection, Topic.OUTBOX, f"{entry.channel}\n{entry.lane}")
