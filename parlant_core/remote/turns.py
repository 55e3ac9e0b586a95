"""Finding the finished turns in a stretch of a remote session's log.

Nothing here relies on the trace id of the customer's message, which stock Parlant may get wrong.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from mapping_store.events import OPERATORS
from mapping_store.mirrors import Link
from parlant_core.remote.responses import MARK, RemoteEvent


@dataclass(frozen=True)
class EndedTurn:
    trace_id: str
    offset: int
    status: str
    details: dict[str, Any]
    messages: list[RemoteEvent]


@dataclass
class Stretch:
    read: int
    unfinished_from: int
    items: list[EndedTurn | RemoteEvent] = field(default_factory=list)
    """Turns and operators' messages that are new, in order."""
    turn_running: bool = False


def scan(events: Sequence[RemoteEvent], link: Link) -> Stretch:
    """`events` start at `link.unfinished_from`, so they include the whole of each open turn."""
    stretch = Stretch(link.read, link.unfinished_from)
    began: dict[str, int] = {}
    cancelled: set[str] = set()
    said: list[RemoteEvent] = []
    for event in events:
        stretch.read = max(stretch.read, event.offset + 1)
        if event.deleted:
            continue
        if event.kind == "message" and event.source in OPERATORS:
            if event.offset >= link.read and MARK not in event.metadata:
                stretch.items.append(event)
            continue
        if event.source != "ai_agent" or event.kind not in ("message", "status"):
            continue
        muted = began.setdefault(event.trace_id, event.offset) < link.muted_below
        if event.kind == "message":
            if not muted and not _is_preamble(event):
                said.append(event)
            continue
        status, details = event.data.get("status"), event.data.get("data")
        details = details if isinstance(details, dict) else {}
        if status == "cancelled" and not link.to_our_server:
            # Stock Parlant keeps what a cancelled turn said, so it goes out with the next reply.
            cancelled.add(event.trace_id)
            stretch.turn_running = False
        elif event.trace_id in cancelled:
            continue
        elif status in ("cancelled", "error") or details.get("stage") == "completed":
            # In manual mode our server ends a message's trace without having begun a turn.
            ran = said or status != "ready" or began[event.trace_id] < event.offset
            if ran and not muted:
                stretch.items.append(EndedTurn(event.trace_id, event.offset, status, details, said))
            said, stretch.unfinished_from, stretch.turn_running = [], event.offset + 1, False
        else:
            stretch.turn_running = True
    if not began:
        stretch.unfinished_from = stretch.read
    return stretch


def _is_preamble(message: RemoteEvent) -> bool:
    tags = message.data.get("tags") or ()
    return "__preamble__" in tags or bool(message.metadata.get("preamble"))
