"""The pieces of SQL that the reads share."""

from typing import Any

from sqlalchemy import ColumnElement, and_, func, select, union_all

from mapping_store import tables

UNDELIVERED = ("failed", "parked")

_sessions, _events = tables.sessions, tables.events
_outbox, _calls = tables.outbox, tables.tool_calls
changed = _sessions.c.modified_at
message_text = _events.c.data["message"].as_string()
is_message = and_(_events.c.kind == "message", ~_events.c.deleted)
is_manual = _sessions.c.mode == "manual"
is_reply = _outbox.c.kind.in_(["reply", "operator"])
is_waiting = _calls.c.approval == "waiting"
STUCK = ("held", *UNDELIVERED)


def unindexed(column: ColumnElement[str]) -> ColumnElement[str]:
    """Keeps the planner off this column's index, where another is far shorter."""
    return func.coalesce(column, "")


def first(query: Any, limit: int) -> Any:
    """In a form that may be part of a union."""
    return select(query.limit(limit).subquery())


def stuck_sessions(limit: int) -> Any:
    """Sessions by their latest stuck replies and calls, however many an outage has left."""
    replies = select(_outbox.c.session_id).where(is_reply).order_by(_outbox.c.id.desc())
    return union_all(
        *(first(replies.where(_outbox.c.state == state), limit) for state in STUCK),
        first(select(_calls.c.session_id).where(is_waiting), limit),
    )
