"""Finding sessions, a short step at a time."""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    String,
    bindparam,
    cast,
    func,
    or_,
    select,
)

from mapping_store import tables
from mapping_store.browsing.clauses import (
    changed,
    is_manual,
    is_message,
    message_text,
    stuck_sessions,
    unindexed,
)

Position: TypeAlias = tuple[float, str]
"""A session's time of change and id. Lists run from the highest position down."""
Condition: TypeAlias = ColumnElement[bool]

NEWEST: Position = (1e18, "")

_SESSIONS_PER_STEP = 1000
_SEARCHED_PER_STEP = 120
_MAX_STUCK_PER_STATE = 1000
# Each is a nested call, and SQLite's parser has a shallow stack.
_MAX_FOLDED_LETTERS = 14

_sessions, _customers, _events = tables.sessions, tables.customers, tables.events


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
        walks = [[is_manual], [_sessions.c.id.in_(stuck_sessions(_MAX_STUCK_PER_STATE))]]
        if wanted.channel is not None:
            sieve.insert(0, unindexed(_sessions.c.channel) == wanted.channel)
    elif wanted.channel is not None:
        walks = [[_sessions.c.channel == (wanted.channel or None)]]
    time = bindparam("time", type_=changed.type)
    reach = (
        select(changed)
        .where(changed < time)
        .order_by(changed.desc())
        .offset(_SEARCHED_PER_STEP if wanted.words else _SESSIONS_PER_STEP)
        .limit(1)
    )
    matches = (
        select(changed, _sessions.c.id)
        .where(changed >= bindparam("floor"), changed <= time)
        .where(or_(changed < time, _sessions.c.id < bindparam("id")))
        .order_by(changed.desc(), _sessions.c.id.desc())
        .limit(bindparam("limit"))
    )
    return [(reach.where(*walk), matches.where(*walk, *sieve), bool(sieve)) for walk in walks]


def _mentions(word: str) -> Condition:
    return or_(
        _contains(_sessions.c.title, word),
        _contains(_sessions.c.customer_id, word),
        _any_row(_customers.c.id == _sessions.c.customer_id, _contains(_customers.c.name, word)),
        _any_row(_events.c.session_id == _sessions.c.id, is_message, _contains(message_text, word)),
    )


def _any_row(*conditions: Condition) -> Condition:
    """Not EXISTS, which PostgreSQL may answer by reading the whole table into a hash."""
    return select(1).where(*conditions).limit(1).scalar_subquery().is_not(None)


def _contains(text: ColumnElement[Any], word: str) -> Condition:
    """SQLite knows the case of ASCII letters only, so the word's other letters are folded here."""
    word = "".join(small if len(small := letter.lower()) == 1 else letter for letter in word)
    cased = [c for c in dict.fromkeys(word) if not c.isascii() and c != c.upper()]
    for letter in cased[:_MAX_FOLDED_LETTERS]:
        text = func.replace(text, letter.upper(), letter, type_=String)
    return text.icontains(word, autoescape=True)
