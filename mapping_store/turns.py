"""A turn's reads and writes. Every write is refused once its trace is no longer the open one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, bindparam, or_, select, update

from mapping_store import customers, events, replies, reports, sessions, tables, threads, tool_calls
from mapping_store.common import Row, edited, new_id, now
from mapping_store.events import Event
from mapping_store.session_log import writing

_ANNOUNCED = (
    update(tables.sessions)
    .where(tables.sessions.c.id == bindparam("session_id"))
    .where(tables.sessions.c.unannounced_trace == bindparam("trace_id"))
    .values(unannounced_trace=None)
)


@dataclass(frozen=True)
class Snapshot:
    session: Row
    customer: Row
    conversation: Row | None
    history: list[Event]
    """Messages and tool events from the offset in the session's state under "history_from"."""
    tool_calls: Sequence[Row] = ()


@dataclass(frozen=True)
class NewMessage:
    data: dict[str, Any]
    meta: dict[str, Any] = field(default_factory=dict)
    offset: int | None = None
    """Set when it completes a streamed event that is in the log already."""


@dataclass(frozen=True, kw_only=True)
class Ending:
    status: str
    details: dict[str, Any]
    messages: Sequence[NewMessage]
    state: dict[str, Any]
    labels: Sequence[str]
    hand_off: bool
    answers: bool
    """False while the reply may yet be superseded, so that its tool calls still count."""
    announce: bool
    has_call_records: bool
    report: dict[str, Any]


def owed(connection: Connection) -> Sequence[str]:
    """Sessions with work that no process has in hand."""
    table = tables.sessions
    leased = select(tables.leases.c.name).where(tables.leases.c.name == table.c.id).exists()
    has_work = or_(table.c.open_trace.is_not(None), table.c.unannounced_trace.is_not(None))
    return connection.scalars(select(table.c.id).where(has_work, ~leased)).all()


def snapshot(connection: Connection, session_id: str, session: Row | None = None) -> Snapshot:
    session = session or sessions.read(connection, session_id)
    since = session.state.get("history_from", 0)
    return Snapshot(
        session,
        customers.read(connection, session.customer_id),
        threads.conversation(connection, session_id) if session.channel else None,
        events.matching(connection, session_id, min_offset=since, kinds=("message", "tool")),
        tool_calls.for_session(connection, session_id),
    )


def begin(connection: Connection, session_id: str) -> Snapshot | float | None:
    """What a session needs next: work on this snapshot, a wait in seconds, or nothing."""
    with writing(connection, session_id) as log:
        session = log.row
        if session.unannounced_trace:
            return snapshot(connection, session_id, session)
        if not session.open_trace:
            return None
        if (wait := float(session.due_at - now())) > 0:
            return wait
        found = snapshot(connection, session_id, session)
        if any(call.approval == "waiting" for call in found.tool_calls):
            return None
        left_by_an_earlier_run = [
            event
            for event in found.history
            if (event.trace_id, event.kind, event.source)
            == (session.open_trace, "message", "ai_agent")
        ]
        if left_by_an_earlier_run:
            events.retract_replies(connection, session_id, session.open_trace)
            replies.show_streamed(connection, session_id, session.open_trace, session.next_offset)
            found = snapshot(connection, session_id, session)
        log.status(session.open_trace, "processing")
        return found


def emit(
    connection: Connection,
    session_id: str,
    trace_id: str,
    kind: str,
    data: Any,
    meta: dict[str, Any] | None = None,
    offset: int | None = None,
) -> Event | None:
    """Append an event in mid-turn, or rewrite the one at `offset`; without data, retract it."""
    with writing(connection, session_id) as log:
        if log["open_trace"] != trace_id:
            return None
        event = None
        if offset is None:
            event = log.append(kind, "ai_agent", trace_id, data, meta)
        else:
            change = {"deleted": True} if data is None else {"data": data}
            events.rewrite(connection, session_id, offset, **change)
    if kind == "message" and log.row.channel:
        replies.show_streamed(connection, session_id, trace_id, log["next_offset"])
    return event


def finish(connection: Connection, session_id: str, trace_id: str, ending: Ending) -> Event | None:
    """Commit the reply and the final status together. None if the turn was overtaken."""
    with writing(connection, session_id) as log:
        if log["open_trace"] != trace_id or log["unannounced_trace"]:
            return None
        failed = ending.status == "error"
        if failed:
            events.retract_replies(connection, session_id, trace_id)
        for message in ending.messages:
            if message.offset is None:
                log.append("message", "ai_agent", trace_id, message.data, message.meta)
            else:
                events.rewrite(
                    connection, session_id, message.offset, data=message.data, meta=message.meta
                )
        last = log.status(trace_id, ending.status, **ending.details)
        if ending.answers:
            # The latest calls stay on record: a takeover may yet withdraw the reply that used them.
            if ending.has_call_records:
                tool_calls.clear_earlier(connection, session_id, log["unanswered_from"])
            log.set(unanswered_from=None)
        log.set(open_trace=None, utterance=None, state=log["state"] | ending.state)
        if ending.labels:
            log.set(labels=edited(log["labels"], ending.labels, ()))
        if ending.hand_off:
            log.hand_off(until_next_message=failed)
        if ending.announce:
            log.set(unannounced_trace=trace_id)
        reports.add(connection, session_id, trace_id, ending.report)
        return last


def announced(connection: Connection, session_id: str, trace_id: str) -> None:
    connection.execute(_ANNOUNCED, {"session_id": session_id, "trace_id": trace_id})


def ended(connection: Connection, session_id: str, trace_id: str) -> list[Event]:
    """A finished turn's messages, then its final status."""
    trace = events.matching(connection, session_id, trace_id=trace_id, source="ai_agent")
    last = [event for event in trace if event.kind == "status"][-1]
    return [*(event for event in trace if event.kind == "message"), last]


def compact(connection: Connection, session_id: str, summary: str, upto: int) -> None:
    """Let a summary stand in for the history below an offset. Nothing is deleted."""
    with writing(connection, session_id) as log:
        if upto <= log["state"].get("history_from", 0):
            return
        # Not a message event, so that no client shows it to the customer.
        log.append("custom", "system", new_id(), {"summary": summary, "upto": upto})
        log.set(state=log["state"] | {"history_from": upto, "summary": summary})
