"""Reading and writing a session's events."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from mapping_store import Connection, Database, Topic, commands, events
from parlant_core.backoff import wait_for
from parlant_core.limits import MAX_MESSAGE_CHARS
from parlant_core.sessions.events import Event, EventKind, EventSource
from parlant_core.text import storable

T = TypeVar("T")


class SessionStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.closing = False

    async def list_events(
        self,
        session_id: str,
        *,
        source: EventSource | None = None,
        trace_id: str | None = None,
        kinds: Sequence[EventKind] = (),
        min_offset: int = 0,
        wait_seconds: float = 0,
    ) -> list[Event]:
        """Matching events in order. With none yet, wait up to `wait_seconds` for the first."""

        def read(connection: Connection) -> list[events.Event]:
            return events.matching(
                connection,
                session_id,
                min_offset=min_offset,
                kinds=kinds,
                source=source,
                trace_id=trace_id,
            )

        return [*map(Event.from_stored, await self.poll(session_id, read, wait_seconds))]

    async def post_message(
        self,
        session_id: str,
        text: str,
        *,
        source: EventSource = EventSource.CUSTOMER,
        participant: str | None = None,
        participant_id: str | None = None,
        metadata: dict[str, Any] | None = None,
        attachments: Sequence[dict[str, Any]] = (),
        context: str = "",
        idempotency_key: str | None = None,
    ) -> Event:
        """A customer's message starts a turn. An operator's goes out on the session's channel."""
        if len(text) > MAX_MESSAGE_CHARS:
            raise ValueError(f"the message is longer than {MAX_MESSAGE_CHARS:,} characters")
        if not text.strip() and not attachments:
            raise ValueError("a message needs text or an attachment")
        if source != EventSource.CUSTOMER and not participant:
            raise ValueError(f"a message from {source} needs the participant's display name")
        data: dict[str, Any] = {"message": storable(text)}
        if participant:
            data["participant"] = {"id": participant_id, "display_name": storable(participant)}
        if context:
            data["context"] = storable(context)
        if attachments:
            data["attachments"] = list(attachments)
        stored = await self._database.run(
            commands.post, session_id, EventKind.MESSAGE, source, data, metadata, idempotency_key
        )
        return Event.from_stored(stored)

    async def poll(self, session_id: str, read: Callable[[Connection], T], seconds: float) -> T:
        """Repeat a read each time the log changes, until it finds something or time is up."""
        deadline = time.monotonic() + seconds
        with self._database.signals.watch(Topic.EVENTS, session_id) as changed:
            while True:
                found = await self._database.run(read)
                left = deadline - time.monotonic()
                if found or left <= 0 or self.closing or not await wait_for(changed, left):
                    return found
                changed.clear()

    def end_waits(self) -> None:
        """Return every waiting read, so that the server can stop."""
        self.closing = True
        self._database.signals.wake_watchers()
