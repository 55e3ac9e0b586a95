"""What the console reads. SQLite runs these on the engine's thread, so each does bounded work."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    String,
    and_,
    bindparam,
    cast,
    exists,
    func,
    literal,
    or_,
    select,
    union,
    union_all,
)

from mapping_store import customers, sessions, tables, threads
from mapping_store.common import Row
from mapping_store.events import Event

Position: TypeAlias = tuple[float, str]
"""A session's time of change and id. Lists run from the highest position down."""
Condition: TypeAlias = ColumnElement[bool]

NEWEST: Position = (1e18, "")
MAX_COUNT = 100
UNDELIVERED = ("failed", "parked")

_SESSIONS_PER_STEP = 1000
_SEARCHED_PER_STEP = 120
_MAX_STUCK_PER_STATE = 1000
# Each is a nested call, and SQLite's parser has a shallow stack.
_MAX_FOLDED_LETTERS = 14

_sessions, _customers, _events = tables.sessions, tables.customers, tables.events
_outbox, _calls = tables.outbox, tables.tool_calls
_changed = _sessions.c.modified_at
_text = _events.c.data["message"].as_string()
_is_message = and_(_events.c.kind == "message", ~_events.c.deleted)
_is_manual = _sessions.c.mode == "manual"
_is_reply = _outbox.c.kind.in_(["reply", "operator"])
_is_waiting = _calls.c.approval == "waiting"
_STUCK = ("held", *UNDELIVERED)


def _unindexed(column: ColumnElement[str]) -> ColumnElement[str]:
    """Keeps the planner off this column's index, where another is far shorter."""
    return func.coalesce(column, "")


def _first(query: Any, limit: int) -> Any:
    """In a form that may be part of a union."""
    return select(query.limit(limit).subquery())


def _stuck_sessions(limit: int) -> Any:
    """Sessions by their latest stuck replies and calls, however many an outage has left."""
    replies = select(_outbox.c.session_id).where(_is_reply).order_by(_outbox.c.id.desc())
    return union_all(
        *(_first(replies.where(_outbox.c.state == state), limit) for state in _STUCK),
        _first(select(_calls.c.session_id).where(_is_waiting), limit),
    )


@dataclass(frozen=True)
class Filter:
    needs_person: bool = False
    channel: str | None = None
    """The empty string stands for sessions on no channel."""
    label: str | None = None
    words: tuple[str, ...] = ()
    """Each must occur, in either case, in the title, the customer's name or id, or a message."""


class Step(NamedTuple):
    found: list[Position]
    resume: Position | None
    """Where to go on from. None when no older session is left."""


class Summary(NamedTuple):
    session: Row
    waits_on: set[str]
    """Any of held, failed, parked, and waiting for a tool call."""


class Transcript(NamedTuple):
    session: Row
    customer: Row
    conversation: Row | None
    events: list[Event]
    outbox: Sequence[Row]
    has_earlier: bool


def scan(connection: Connection, wanted: Filter, before: Position, limit: int) -> Step:
    """Up to `limit` matches among the next few sessions. Call again from `resume` for more."""
    plans = _plans(wanted)
    values = {"time": before[0], "id": before[1], "limit": limit + 1}
    floor = max(
        (connection.scalar(reach, values) or 0) if sieves else 0 for reach, _, sieves in plans
    )
    found = {
        (row.modified_at, row.id)
        for _, matches, _ in plans
        for row in connection.execute(matches, values | {"floor": floor})
    }
    ordered = sorted(found, reverse=True)
    if len(ordered) > limit:
        return Step(ordered[:limit], ordered[limit - 1])
    return Step(ordered, (floor, "") if floor else None)


@lru_cache(maxsize=32)
def _plans(wanted: Filter) -> list[tuple[Executable, Executable, bool]]:
    """For each index to walk: how far one step reaches, what it finds, and whether it sieves."""
    sieve = [_mentions(word) for word in wanted.words]
    if wanted.label is not None:
        labels = cast(_sessions.c.labels, String)
        sieve.insert(0, func.replace(labels, json.dumps(wanted.label), "") != labels)
    walks: list[list[Condition]] = [[]]
    if wanted.needs_person:
        walks = [[_is_manual], [_sessions.c.id.in_(_stuck_sessions(_MAX_STUCK_PER_STATE))]]
        if wanted.channel is not None:
            sieve.insert(0, _unindexed(_sessions.c.channel) == wanted.channel)
    elif wanted.channel is not None:
        walks = [[_sessions.c.channel == (wanted.channel or None)]]
    time = bindparam("time", type_=_changed.type)
    reach = (
        select(_changed)
        .where(_changed < time)
        .order_by(_changed.desc())
        .offset(_SEARCHED_PER_STEP if wanted.words else _SESSIONS_PER_STEP)
        .limit(1)
    )
    matches = (
        select(_changed, _sessions.c.id)
        .where(_changed >= bindparam("floor"), _changed <= time)
        .where(or_(_changed < time, _sessions.c.id < bindparam("id")))
        .order_by(_changed.desc(), _sessions.c.id.desc())
        .limit(bindparam("limit"))
    )
    return [(reach.where(*walk), matches.where(*walk, *sieve), bool(sieve)) for walk in walks]


def _mentions(word: str) -> Condition:
    return or_(
        _contains(_sessions.c.title, word),
        _contains(_sessions.c.customer_id, word),
        exists().where(
            _customers.c.id == _sessions.c.customer_id, _contains(_customers.c.name, word)
        ),
        exists().where(_events.c.session_id == _sessions.c.id, _is_message, _contains(_text, word)),
    )


def _contains(text: ColumnElement[Any], word: str) -> Condition:
    """SQLite knows the case of ASCII letters only, so the word's other letters are folded here."""
    word = "".join(small if len(small := letter.lower()) == 1 else letter for letter in word)
    cased = [c for c in dict.fromkeys(word) if not c.isascii() and c != c.upper()]
    for letter in cased[:_MAX_FOLDED_LETTERS]:
        text = func.replace(text, letter.upper(), letter, type_=String)
    return text.icontains(word, autoescape=True)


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
        func.substr(_text, 1, 200).label("preview"),
    )
    .join_from(_sessions, _customers)
    .outerjoin(
        _events, and_(_events.c.session_id == _sessions.c.id, _events.c.offset == _last_offset)
    )
    .where(_sessions.c.id.in_(_ids))
)
_WAITS = union_all(
    select(_outbox.c.session_id, _outbox.c.state).where(
        _outbox.c.session_id.in_(_ids), _is_reply, _unindexed(_outbox.c.state).in_(_STUCK)
    ),
    select(_calls.c.session_id, _calls.c.approval).where(
        _calls.c.session_id.in_(_ids), _is_waiting
    ),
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
    _first(select(_sessions.c.id).where(_is_manual), MAX_COUNT),
    select(_stuck_sessions(MAX_COUNT).subquery()),
)
_COUNTS = select(
    _count(_needing_person).label("needs_person"),
    _count(select(literal(1)).where(_outbox.c.state.in_(UNDELIVERED))).label("undelivered"),
)
_RECENT_LABELS = select(cast(_sessions.c.labels, String).label("labels")).order_by(_changed.desc())
_LABELS = _first(_RECENT_LABELS, _SESSIONS_PER_STEP).distinct()


def counts(connection: Connection) -> Row:
    """`needs_person` and `undelivered`, each counted no further than MAX_COUNT."""
    return connection.execute(_COUNTS).one()


def recent_labels(connection: Connection) -> set[str]:
    return {label for stored in connection.scalars(_LABELS) for label in json.loads(stored)}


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
        "until": events[-1].created_at if events and before is not None else NEWEST[0],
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
