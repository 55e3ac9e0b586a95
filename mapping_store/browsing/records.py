"""One session's transcript, and the outbox's entries."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, or_, select

from mapping_store import customers, sessions, tables, threads
from mapping_store.common import Row
from mapping_store.events import Event

_sessions, _customers, _events = tables.sessions, tables.customers, tables.events
_outbox = tables.outbox


class Transcript(NamedTuple):
    session: Row
    customer: Row
    conversation: Row | None
    events: list[Event]
    outbox: Sequence[Row]
    has_earlier: bool


_status = _events.c.data["status"].as_string()
_EVENTS = (
    select(_events)
    .where(_events.c.session_id == bindparam("id"), _events.c.offset < bindparam("before"))
    .where(~_events.c.deleted, or_(_events.c.kind != "status", _status.in_(["ready", "error"])))
    .order_by(_events.c.offset.desc())
    .limit(bindparam("limit"))
)
_ENTRY = _outbox.c[
    "id", "key", "kind", "channel", "session_id", "trace_id", "text", "details", "state", "error",
    "created_at",
]  # fmt: skip
_ENTRIES = (
    select(*_ENTRY)
    .where(_outbox.c.session_id == bindparam("id"))
    .where(
        or_(
            _outbox.c.created_at.between(bindparam("since"), bindparam("until")),
            _outbox.c.trace_id.in_(bindparam("traces", expanding=True)),
        )
    )
    .order_by(_outbox.c.id.desc())
    .limit(bindparam("limit"))
)


def transcript(connection: Connection, id: str, before: int | None, limit: int) -> Transcript:
    """The last `limit` events worth showing below an offset, and what went out for them."""
    session = sessions.read(connection, id)
    values = {"id": id, "before": session.next_offset if before is None else before}
    rows = connection.execute(_EVENTS, values | {"limit": limit + 1}).all()
    events = [Event._make(row) for row in reversed(rows[:limit])]
    has_earlier = len(rows) > limit
    span = {
        "since": events[0].created_at if has_earlier else 0,
        "until": events[-1].created_at if events and before is not None else math.inf,
        "traces": list({event.trace_id for event in events}),
    }
    return Transcript(
        session,
        customers.read(connection, session.customer_id),
        threads.conversation(connection, id),
        events,
        connection.execute(_ENTRIES, span | {"id": id, "limit": 3 * limit}).all()[::-1],
        has_earlier,
    )


def deliveries(
    connection: Connection, states: Sequence[str], before: int | None, limit: int
) -> Sequence[Row]:
    """Outbox entries in those states, newest first, each with its customer's name."""
    chosen = select(_outbox.c.id).where(_outbox.c.state.in_(states))
    if before is not None:
        chosen = chosen.where(_outbox.c.id < before)
    query = (
        select(*_ENTRY, _customers.c.name, _sessions.c.title)
        .select_from(_outbox.outerjoin(_sessions).outerjoin(_customers))
        .where(_outbox.c.id.in_(chosen.order_by(_outbox.c.id.desc()).limit(limit).correlate(None)))
        .order_by(_outbox.c.id.desc())
    )
    return connection.execute(query).all()
