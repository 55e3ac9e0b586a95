"""What the list and the menu show of many sessions."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import (
    Connection,
    String,
    and_,
    bindparam,
    cast,
    func,
    literal,
    select,
    union,
    union_all,
)

from mapping_store import tables
from mapping_store.browsing.clauses import (
    STUCK,
    UNDELIVERED,
    changed,
    first,
    is_manual,
    is_reply,
    is_waiting,
    message_text,
    stuck_sessions,
    unindexed,
)
from mapping_store.common import Row

MAX_COUNT = 100
_LABELLED_SESSIONS = 1000

_sessions, _customers, _events = tables.sessions, tables.customers, tables.events
_outbox, _calls = tables.outbox, tables.tool_calls


class Summary(NamedTuple):
    session: Row
    waits_on: set[str]
    """Any of held, failed, parked, and waiting for a tool call."""


_ids: Any = bindparam("ids", expanding=True)
_earlier = _events.alias()
_last_offset = (
    select(_earlier.c.offset)
    .where(_earlier.c.session_id == _sessions.c.id)
    .where(_earlier.c.kind == "message", ~_earlier.c.deleted)
    .order_by(_earlier.c.offset.desc())
    .limit(1)
    .correlate(_sessions)
    .scalar_subquery()
)
_SUMMARIES = (
    select(
        *_sessions.c["id", "channel", "title", "mode", "labels", "meta", "modified_at"],
        _sessions.c.customer_id,
        _customers.c.name,
        _events.c.source,
        func.substr(message_text, 1, 200).label("preview"),
    )
    .join_from(_sessions, _customers)
    .outerjoin(
        _events, and_(_events.c.session_id == _sessions.c.id, _events.c.offset == _last_offset)
    )
    .where(_sessions.c.id.in_(_ids))
)
_WAITS = union_all(
    select(_outbox.c.session_id, _outbox.c.state).where(
        _outbox.c.session_id.in_(_ids), is_reply, unindexed(_outbox.c.state).in_(STUCK)
    ),
    select(_calls.c.session_id, _calls.c.approval).where(_calls.c.session_id.in_(_ids), is_waiting),
)


def summaries(connection: Connection, ids: Sequence[str]) -> list[Summary]:
    """In the order of `ids`, without those that have been deleted since."""
    rows = {row.id: row for row in connection.execute(_SUMMARIES, {"ids": ids})}
    waits: dict[str, set[str]] = defaultdict(set)
    for row in connection.execute(_WAITS, {"ids": ids}):
        waits[row.session_id].add(row.state)
    return [Summary(rows[id], waits[id]) for id in ids if id in rows]


def _count(query: Any) -> Any:
    return select(func.count()).select_from(query.limit(MAX_COUNT).subquery()).scalar_subquery()


_needing_person = union(
    first(select(_sessions.c.id).where(is_manual), MAX_COUNT),
    select(stuck_sessions(MAX_COUNT).subquery()),
)
_COUNTS = select(
    _count(_needing_person).label("needs_person"),
    _count(select(literal(1)).where(_outbox.c.state.in_(UNDELIVERED))).label("undelivered"),
)
_RECENT_LABELS = select(cast(_sessions.c.labels, String).label("labels")).order_by(changed.desc())
_LABELS = first(_RECENT_LABELS, _LABELLED_SESSIONS).distinct()


def counts(connection: Connection) -> Row:
    """`needs_person` and `undelivered`, each counted no further than MAX_COUNT."""
    return connection.execute(_COUNTS).one()


def recent_labels(connection: Connection) -> set[str]:
    return {label for stored in connection.scalars(_LABELS) for label in json.loads(stored)}
