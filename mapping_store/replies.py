"""The agent's reply in the outbox: streamed, then queued or held, and perhaps withdrawn."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, select

from mapping_store import alerts, events, outbox, sessions, tables
from mapping_store.alerts import Alerts
from mapping_store.common import Row
from mapping_store.outbox import Kind, State
from mapping_store.signals import Topic, signal

_table = tables.outbox
_HELD = select(_table).where(_table.c.session_id == bindparam("id"), _table.c.state == State.HELD)


def queue(
    connection: Connection,
    to_team: Alerts | None,
    session_id: str,
    trace_id: str,
    *,
    offset: int,
    text: str,
    attachments: Sequence[dict[str, Any]],
    handoff: str | None,
    hold: bool = False,
) -> None:
    """Queue a finished turn's reply, in place of its draft, and the alerts for its handoff."""
    session = sessions.read(connection, session_id, lock=True)
    details = {"attachments": list(attachments)}
    entry = outbox.find(connection, outbox.key_for(session_id, trace_id))
    if entry and entry.state == State.DRAFT:
        outbox.reopen(connection, entry, text=text, details=details, offset=offset)
    elif entry and entry.state == State.PARKED and entry.offset < offset:
        outbox.change(connection, entry.key, text=text, details=details, offset=offset)
    elif not entry and (text or attachments):
        state = State.HELD if hold else State.PENDING
        outbox.add_for_trace(
            connection, Kind.REPLY, session_id, trace_id, text, details, offset, state
        )
        signal(connection, Topic.EVENTS, session_id)
    # The customer or a colleague may have written since the turn ended.
    overtaken = session.taken_over_at > offset
    if overtaken:
        withdraw_overtaken(connection, session_id)
    if hold and (
        overtaken or events.matching(connection, session_id, min_offset=offset, source="customer")
    ):
        withdraw_held(connection, session_id)
    if handoff and to_team:
        alerts.about_session(connection, to_team, trace_id, handoff, session_id)


def show_streamed(connection: Connection, session_id: str, trace_id: str, offset: int) -> None:
    """Bring a running turn's draft up to what the log says of it so far."""
    said = events.replies(connection, session_id, trace_id)
    text = "\n\n".join(event.data["message"] for event in said)
    if entry := outbox.find(connection, outbox.key_for(session_id, trace_id)):
        outbox.change(connection, entry.key, text=text)
    elif text:
        outbox.add_for_trace(
            connection, Kind.REPLY, session_id, trace_id, text, {}, offset - 1, State.DRAFT
        )


def discard_streamed(connection: Connection, session_id: str, trace_id: str) -> None:
    """With no text left, the worker deletes whatever part of the draft is out."""
    entry = outbox.find(connection, outbox.key_for(session_id, trace_id))
    if entry and entry.state == State.DRAFT:
        outbox.reopen(connection, entry, text="")
    elif entry and entry.state == State.PARKED:
        outbox.close(connection, entry.key, State.WITHDRAWN, entry.error)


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
    for entry in connection.execute(overtaken.with_for_update()).all():
        if not entry.sent and not entry.in_flight:
            withdraw(connection, entry)


def withdraw_held(connection: Connection, session_id: str) -> None:
    for entry in connection.execute(_HELD, {"id": session_id}).all():
        withdraw(connection, entry)


def withdraw(connection: Connection, entry: Row) -> None:
    outbox.close(connection, entry.key, State.WITHDRAWN)
    events.retract_replies(connection, entry.session_id, entry.trace_id)
