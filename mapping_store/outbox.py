"""What is waiting to go out. An entry's key makes adding it twice harmless."""

import hashlib
from collections.abc import Sequence
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, bindparam, insert, select, update

from mapping_store import events, sessions, tables, threads
from mapping_store.common import NotFound, Row, now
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
    PENDING = "pending"
    SENT = "sent"
    FAILED = "failed"
    PARKED = "parked"
    """It may have gone out, and the channel cannot tell."""
    WITHDRAWN = "withdrawn"


_table = tables.outbox
_is_open = _table.c.closed_at.is_(None)
_INSERT = insert(_table)
_BY_KEY = select(_table).where(_table.c.key == bindparam("key"))
_UPDATE = update(_table).where(_table.c.key == bindparam("entry_key"))
_HEAD = (
    select(_table)
    .where(_table.c.channel == bindparam("channel"), _table.c.lane == bindparam("lane"), _is_open)
    .order_by(_table.c.id)
    .limit(1)
)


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
    # A flag must not wait behind a reply that cannot be sent.
    lane = f"{kind}:{thread}" if kind in (Kind.FLAG, Kind.ALERT) else f"thread:{thread}"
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
        "created_at": now(),
    }
    connection.execute(_INSERT, row)
    signal(connection, Topic.OUTBOX, f"{channel}\n{lane}")


def add_for_event(
    connection: Connection, kind: Kind, event: Event, text: str, details: dict[str, Any]
) -> None:
    _add_for_trace(connection, kind, event.session_id, event.trace_id, text, details, event.offset)


def add_reply(
    connection: Connection,
    session_id: str,
    trace_id: str,
    offset: int,
    text: str,
    attachments: Sequence[dict[str, Any]],
) -> None:
    """Queue a finished turn's reply, in place of its draft if it has one."""
    details = {"attachments": list(attachments)}
    entry = find(connection, key_for(session_id, trace_id))
    if entry and entry.state == State.DRAFT:
        _reopen(connection, entry, text=text, details=details, offset=offset)
    elif text or attachments:
        _add_for_trace(connection, Kind.REPLY, session_id, trace_id, text, details, offset)
    withdraw_overtaken(connection, session_id)


def open_draft(connection: Connection, session_id: str, trace_id: str) -> bool:
    """False if the turn is over."""
    session = sessions.read(connection, session_id, lock=True)
    if session.open_trace != trace_id:
        return False
    offset = session.next_offset
    _add_for_trace(connection, Kind.REPLY, session_id, trace_id, "", {}, offset, State.DRAFT)
    return True


def discard_draft(connection: Connection, session_id: str, trace_id: str) -> None:
    """With no text left, the worker deletes whatever part of the draft is out."""
    entry = find(connection, key_for(session_id, trace_id))
    if entry and entry.state == State.DRAFT:
        _reopen(connection, entry, text="")


def withdraw_overtaken(connection: Connection, session_id: str) -> None:
    """Withdraw what the agent said before a person took over, unless it has begun to go out."""
    taken_over_at = sessions.read(connection, session_id).taken_over_at
    if not taken_over_at:
        return
    overtaken = select(_table).where(
        _table.c.session_id == session_id,
        _table.c.state == State.PENDING,
        _table.c.kind.in_([Kind.REPLY, Kind.NOTICE]),
        _table.c.offset < taken_over_at,
    )
    for entry in connection.execute(overtaken).all():
        if not entry.sent and not entry.in_flight:
            close(connection, entry.key, State.WITHDRAWN)
            events.retract_replies(connection, session_id, entry.trace_id)


def open_lanes(connection: Connection) -> list[str]:
    rows = connection.execute(select(_table.c.channel, _table.c.lane).where(_is_open).distinct())
    return [f"{channel}\n{lane}" for channel, lane in rows]


def head(connection: Connection, channel: str, lane: str) -> Row | None:
    return connection.execute(_HEAD, {"channel": channel, "lane": lane}).first()


def claim(connection: Connection, key: str, part: dict[str, Any]) -> Row | None:
    """Record that a part is about to be sent. None if the entry has been withdrawn."""
    entry = find(connection, key)
    if not entry or entry.closed_at:
        return None
    change(connection, key, in_flight=part, first_tried_at=entry.first_tried_at or now())
    return find(connection, key)


def confirm(connection: Connection, entry: Row, message_id: str, links: Sequence[str]) -> None:
    sent = [*entry.sent, {"id": message_id, **entry.in_flight}]
    change(
        connection,
        entry.key,
        sent=sent,
        sends=entry.sends + 1,
        in_flight=None,
        unknowns=0,
        error=None,
    )
    if entry.kind != Kind.ALERT:
        threads.link(connection, entry.channel, entry.thread, links)


def release(connection: Connection, entry: Row, /, **values: Any) -> None:
    """The part in flight is not out, or may safely be sent again."""
    change(connection, entry.key, in_flight=None, **values)
    if entry.session_id and find(connection, entry.key):
        withdraw_overtaken(connection, entry.session_id)


def change(connection: Connection, key: str, /, **values: Any) -> None:
    connection.execute(_UPDATE, values | {"entry_key": key})


def close(connection: Connection, key: str, state: State, error: str | None = None) -> None:
    change(connection, key, state=state, error=error, closed_at=now())


def finish(connection: Connection, entry: Row) -> None:
    """Close an entry that needs no further call. One with nothing out was a discarded draft."""
    went_out = entry.sent or entry.kind == Kind.FLAG
    close(connection, entry.key, State.SENT if went_out else State.WITHDRAWN)


def retry(connection: Connection, key: str) -> None:
    entry = find(connection, key)
    if not entry or entry.state not in (State.FAILED, State.PARKED):
        raise NotFound(f"no failed or parked outbox entry has the key {key!r}")
    _reopen(connection, entry, in_flight=None, unknowns=0, error=None, closed_at=None)


def latest(connection: Connection, limit: int) -> Sequence[Row]:
    return connection.execute(select(_table).order_by(_table.c.id.desc()).limit(limit)).all()[::-1]


def _reopen(connection: Connection, entry: Row, **values: Any) -> None:
    change(connection, entry.key, state=State.PENDING, **values)
    signal(connection, Topic.OUTBOX, f"{entry.channel}\n{entry.lane}")


def _add_for_trace(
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
