"""Follow-ups that wait for the customer to stay silent."""

from typing import Any

from sqlalchemy import Connection, delete, func, insert, select

from mapping_store import commands, events, sessions, tables
from mapping_store.common import Conflict, now
from mapping_store.events import Event
from mapping_store.signals import Topic, signal

_table = tables.timers
_BUSY_RETRY_SECONDS = 0.5


def add(connection: Connection, session_id: str, seconds: float, utterance: Any) -> None:
    sessions.read(connection, session_id)
    row = {"session_id": session_id, "due_at": now() + seconds, "utterance": utterance}
    connection.execute(insert(_table), row)
    signal(connection, Topic.TIMERS)


def add_and_log(
    connection: Connection, session_id: str, seconds: float, utterance: Any, key: str | None
) -> Event:
    session = sessions.read(connection, session_id, lock=True)
    if key and (earlier := events.find(connection, session_id, idempotency_key=key)):
        return earlier
    if session.mode == "manual":
        raise Conflict("the session is in manual mode")
    add(connection, session_id, seconds, utterance)
    data = {"follow_up": utterance, "after_seconds": seconds}
    return commands.post(connection, session_id, "custom", "system", data, key=key)


def fire(connection: Connection) -> float | None:
    """Open a turn for each timer that is due. Returns the seconds until the next one."""
    due = select(_table).where(_table.c.due_at <= now()).order_by(_table.c.due_at, _table.c.id)
    for timer in connection.execute(due.with_for_update(skip_locked=True)).all():
        if not sessions.read(connection, timer.session_id, lock=True).open_trace:
            commands.request_turn(connection, timer.session_id, timer.utterance)
            connection.execute(delete(_table).filter_by(id=timer.id))
    next_due = connection.scalar(select(func.min(_table.c.due_at)))
    if next_due is None:
        return None
    wait = float(next_due) - now()
    return wait if wait > 0 else _BUSY_RETRY_SECONDS
