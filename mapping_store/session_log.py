"""Writing a session's log: the rules by which traces open and end and the mode changes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from mapping_store import events, replies, sessions, tables
from mapping_store.common import new_id, now
from mapping_store.events import Event
from mapping_store.signals import Topic, signal

_INSERT = insert(tables.events)
_CLEAR_TIMERS = delete(tables.timers).where(tables.timers.c.session_id == bindparam("id"))
_CLEAR_UNSTARTED_CALLS = delete(tables.tool_calls).where(
    tables.tool_calls.c.session_id == bindparam("id"), tables.tool_calls.c.approval.is_not(None)
)


@contextmanager
def writing(connection: Connection, session_id: str) -> Iterator[Log]:
    """Lock a session, and write its new events and its row once, at the end of the block."""
    log = Log(connection, session_id)
    yield log
    log.flush()


class Log:
    def __init__(self, connection: Connection, session_id: str) -> None:
        self.connection = connection
        self.id = session_id
        self.row = sessions.read(connection, session_id, lock=True)
        self._changes: dict[str, Any] = {}
        self._appended: list[Event] = []

    def __getitem__(self, column: str) -> Any:
        return self._changes[column] if column in self._changes else getattr(self.row, column)

    def set(self, **values: Any) -> None:
        self._changes |= values

    def flush(self) -> None:
        if self._appended:
            self.connection.execute(_INSERT, [event._asdict() for event in self._appended])
            self._appended = []
            signal(self.connection, Topic.EVENTS, self.id)
        if self._changes:
            sessions.write(self.connection, self.id, self._changes)
        if "mode" in self._changes:
            signal(self.connection, Topic.EVENTS, self.id)

    def append(
        self,
        kind: str,
        source: str,
        trace_id: str,
        data: Any,
        meta: dict[str, Any] | None = None,
        key: str | None = None,
    ) -> Event:
        offset = self["next_offset"]
        event = Event(
            self.id, offset, new_id(), kind, source, trace_id, data, meta or {}, False, key, now()
        )
        self._appended.append(event)
        self.set(next_offset=offset + 1)
        return event

    def status(self, trace_id: str, status: str, **details: Any) -> Event:
        return self.append("status", "ai_agent", trace_id, {"status": status, "data": details})

    def customer_message(
        self,
        data: dict[str, Any],
        *,
        meta: dict[str, Any] | None = None,
        key: str | None = None,
        settle_seconds: float = 0,
    ) -> Event:
        """Append the message under a new trace, which replaces any turn that is owed."""
        self.cancel_turn()
        self.connection.execute(_CLEAR_TIMERS, {"id": self.id})
        if self.row.channel:
            replies.withdraw_held(self.connection, self.id)
        if self["resumes_on_message"]:
            self.set(mode="auto", resumes_on_message=False)
        event = self.append("message", "customer", new_id(), data, meta, key)
        if self["unanswered_from"] is None:
            self.set(unanswered_from=event.offset)
        if self["mode"] == "manual":
            self.status(event.trace_id, "ready", stage="completed")
        else:
            self.open_turn(event.trace_id, settle_seconds=settle_seconds)
        return event

    def open_turn(self, trace_id: str, utterance: Any = None, settle_seconds: float = 0) -> Event:
        self.set(open_trace=trace_id, utterance=utterance, due_at=now() + settle_seconds)
        signal(self.connection, Topic.TURN, self.id)
        return self.status(trace_id, "acknowledged")

    def cancel_turn(self) -> Event | None:
        trace_id = self["open_trace"]
        if not trace_id:
            return None
        self.set(open_trace=None, utterance=None)
        events.retract_replies(self.connection, self.id, trace_id)
        if self.row.channel:
            replies.discard_streamed(self.connection, self.id, trace_id)
            self.connection.execute(_CLEAR_UNSTARTED_CALLS, {"id": self.id})
        signal(self.connection, Topic.TURN, self.id)
        signal(self.connection, Topic.CANCEL, f"{self.id}\n{trace_id}")
        return self.status(trace_id, "cancelled")

    def hand_off(self, *, until_next_message: bool = False) -> None:
        """Silence the agent from here on. What it has already said still goes out."""
        self.cancel_turn()
        self.connection.execute(_CLEAR_TIMERS, {"id": self.id})
        self.set(mode="manual", resumes_on_message=until_next_message)

    def take_over(self) -> None:
        """A person steps in, so the agent's unsent replies are withdrawn too."""
        self.hand_off()
        self.set(taken_over_at=self["next_offset"])
        self.flush()
        replies.withdraw_held(self.connection, self.id)
        replies.withdraw_overtaken(self.connection, self.id)

    def give_back(self) -> None:
        """Return to automatic mode, and open a turn if the customer is still waiting."""
        if self["mode"] == "auto":
            return
        self.set(mode="auto", resumes_on_message=False)
        waiting = None
        for event in events.matching(self.connection, self.id, kinds=["message"]):
            if event.source == "customer":
                waiting = event.offset if waiting is None else waiting
            elif event.source != "system" and not event.meta.get("notice"):
                waiting = None
        self.set(unanswered_from=waiting)
        if waiting is not None:
            self._forget_handoffs()
            self.open_turn(new_id())

    def _forget_handoffs(self) -> None:
        """The new turn reuses earlier tool results, and must not hand off again because of them."""
        calls = tables.tool_calls
        for call in self.connection.execute(select(calls).filter_by(session_id=self.id)).all():
            if call.outcome and call.outcome.get("control", {}).pop("mode", None):
                self.connection.execute(
                    update(calls).filter_by(id=call.id), {"outcome": call.outcome}
                )
