"""A conversation as a person reads it: its log and its outbox, merged in order of time."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from mapping_store.browsing import Transcript
from mapping_store.common import Row
from mapping_store.events import Event

_TO_TEAM = ("flag", "alert")


@dataclass(frozen=True, kw_only=True)
class Item:
    kind: str
    """message, tool, handoff, error, summary, told, draft or unlogged."""
    id: str
    time: float
    text: str = ""
    event: Event | None = None
    entry: Row | None = None
    """The outbox entry that carries it."""
    call: Any = None
    explained: bool = False
    """Its turn has ended, so there is a report."""


def items(transcript: Transcript) -> list[Item]:
    logged = list(_from_log(transcript))
    return sorted([*logged, *_from_outbox(transcript, logged)], key=lambda item: item.time)


def _from_log(transcript: Transcript) -> Iterator[Item]:
    entries = {e.trace_id: e for e in transcript.outbox if e.kind in ("reply", "operator")}
    last_said = {e.trace_id: e for e in transcript.events if _goes_out(e)}
    for event in transcript.events:
        at: dict[str, Any] = {"id": f"e{event.offset}", "time": event.created_at, "event": event}
        entry = entries.get(event.trace_id) if _goes_out(event) else None
        if entry and entry.state == "held":
            continue
        if event.kind == "message":
            is_last = last_said.get(event.trace_id) is event
            ended = event.trace_id != transcript.session.open_trace
            yield Item(
                kind="message",
                text=event.data["message"],
                entry=entry if is_last else None,
                explained=is_last and ended and event.source == "ai_agent",
                **at,
            )
        elif event.kind == "tool":
            for number, call in enumerate(event.data["tool_calls"]):
                yield Item(kind="tool", call=call, **at | {"id": f"{at['id']}-{number}"})
        elif event.kind == "status":
            details = event.data.get("data") or {}
            if details.get("handoff"):
                yield Item(kind="handoff", text=details["handoff"], **at)
            elif event.data["status"] == "error":
                yield Item(kind="error", text=details.get("reason", ""), **at)
        elif event.source == "system" and isinstance(event.data, dict) and "summary" in event.data:
            yield Item(kind="summary", text=event.data["summary"], **at)


def _from_outbox(transcript: Transcript, logged: list[Item]) -> Iterator[Item]:
    """What the log lacks: drafts, replies that were taken back, notices, and alerts to the team."""
    shown = {item.entry.key for item in logged if item.entry}
    reasons = {item.text for item in logged if item.kind == "handoff"}
    for entry in transcript.outbox:
        if (
            entry.key in shown
            or entry.state == "draft"
            or not (entry.text or entry.state == "held")
        ):
            continue
        if entry.kind in _TO_TEAM:
            if entry.text in reasons or entry.state != "sent":
                continue
            reasons.add(entry.text)
        kind = (
            "told" if entry.kind in _TO_TEAM else "draft" if entry.state == "held" else "unlogged"
        )
        yield Item(
            kind=kind, id=f"o{entry.id}", time=entry.created_at, text=entry.text, entry=entry
        )


def _goes_out(event: Event) -> bool:
    return event.kind == "message" and event.source != "customer"
