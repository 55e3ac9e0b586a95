"""Event routes: posting, the long-polled feed, and the same feed as server-sent events."""

from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

import pydantic_core
from fastapi import FastAPI, HTTPException, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field, field_validator

from mapping_store import Connection, events, sessions
from mapping_store.events import Event as StoredEvent
from parlant_core.api import posting
from parlant_core.api.backend import Backend
from parlant_core.api.event_shapes import EventChange, EventOut, NewEvent, describe
from parlant_core.api.lean_route import LeanRoute
from parlant_core.api.shapes import MetadataChange, Wait, as_json
from parlant_core.errors import NotFound
from parlant_core.sessions.events import Event, EventKind, EventSource

_FEED = "/sessions/{session_id}/events"
_TIMED_OUT = "No matching event arrived in time."
_MAX_KEY_CHARS = 200
_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "schema": {"type": "string", "maxLength": _MAX_KEY_CHARS},
}


class FeedQuery(BaseModel):
    min_offset: int = Field(0, ge=0, lt=2**31)
    source: EventSource | None = None
    kinds: list[EventKind] = Field([], description="Separated by commas.")
    trace_id: str | None = None
    wait_for_data: Wait = 60
    sse: bool = Field(False, description="Stream events until none has come for `wait_for_data`.")

    @field_validator("kinds", mode="before")
    @classmethod
    def _split(cls, values: list[str]) -> list[str]:
        return [kind.strip() for value in values for kind in value.split(",") if kind]

    def filters(self) -> dict[str, Any]:
        return {"source": self.source, "kinds": self.kinds, "trace_id": self.trace_id}


def add_routes(app: FastAPI, backend: Backend) -> None:
    async def list_events(
        session_id: str, query: Annotated[FeedQuery, Query()], request: Request
    ) -> Response:
        """Answers as soon as one event matches, and with 504 if none does in time."""
        if query.sse:
            await backend.database.run(sessions.read, session_id)
            last_seen = request.headers.get("last-event-id", "")
            start = (
                int(last_seen) + 1
                if last_seen.isdecimal() and len(last_seen) < 10
                else query.min_offset
            )
            frames = _frames(backend, session_id, query, start)
            return StreamingResponse(
                frames, media_type="text/event-stream", headers={"Cache-Control": "no-store"}
            )
        found = await backend.sessions.list_events(
            session_id,
            min_offset=query.min_offset,
            wait_seconds=query.wait_for_data,
            **query.filters(),
        )
        if not found and query.wait_for_data:
            raise HTTPException(504, _TIMED_OUT)
        return as_json([*map(describe, found)])

    async def create_event(session_id: str, body: NewEvent, request: Request) -> Response:
        """Posting again with the same `Idempotency-Key` returns the first event and adds none."""
        key = request.headers.get("idempotency-key") or None
        if key and len(key) > _MAX_KEY_CHARS:
            raise HTTPException(422, f"Idempotency-Key is longer than {_MAX_KEY_CHARS} characters.")
        return as_json(describe(await posting.post(backend, session_id, body, key)), 201)

    add = partial(app.router.add_api_route, tags=["events"], route_class_override=LeanRoute)
    add(_FEED, list_events, response_model=list[EventOut])
    add(
        _FEED,
        create_event,
        methods=["POST"],
        status_code=201,
        response_model=EventOut,
        openapi_extra={"parameters": [_KEY]},
    )

    @app.get(_FEED + "/{event_id}", tags=["events"])
    async def read_event(
        session_id: str, event_id: str, wait_for_completion: bool = False, wait_for_data: Wait = 60
    ) -> EventOut:
        """`wait_for_completion` waits for a streamed message to be finished or retracted."""

        def read(connection: Connection) -> StoredEvent | None:
            event = events.read(connection, session_id, event_id)
            return None if wait_for_completion and _is_growing(event) else event

        if stored := await backend.sessions.poll(session_id, read, wait_for_data):
            return describe(Event.from_stored(stored))
        raise HTTPException(504, _TIMED_OUT)

    @app.patch(_FEED + "/{event_id}", tags=["events"])
    async def update_event(session_id: str, event_id: str, body: EventChange) -> EventOut:
        change = body.metadata or MetadataChange()
        stored = await backend.database.run(
            events.change_meta, session_id, event_id, change.set or {}, change.unset or ()
        )
        return describe(Event.from_stored(stored))

    @app.delete("/sessions/{session_id}/replies/{trace_id}", status_code=204, tags=["events"])
    async def retract_replies(session_id: str, trace_id: str) -> None:
        """Take a turn's replies out of the log, because they never reached the customer."""
        await backend.database.run(sessions.read, session_id)
        await backend.database.run(events.retract_replies, session_id, trace_id)


def _is_growing(event: StoredEvent) -> bool:
    chunks = event.data.get("chunks") if event.kind == "message" and not event.deleted else None
    return bool(chunks and chunks[-1] is not None)


async def _frames(
    backend: Backend, session_id: str, query: FeedQuery, start: int
) -> AsyncIterator[bytes]:
    """Each new event once, and a streamed message again whenever it has changed."""
    growing: dict[str, StoredEvent] = {}

    def read(connection: Connection) -> list[StoredEvent]:
        now = [events.read(connection, session_id, id) for id in growing]
        changed = [event for event in now if event != growing[event.id]]
        return changed + events.matching(
            connection, session_id, min_offset=start, **query.filters()
        )

    with suppress(NotFound):
        while found := await backend.sessions.poll(session_id, read, query.wait_for_data):
            for event in found:
                growing.pop(event.id, None)
                if _is_growing(event):
                    growing[event.id] = event
                start = max(start, event.offset + 1)
                # A client that reconnects must get an unfinished message again.
                resume_after = min([start, *(e.offset for e in growing.values())]) - 1
                data = pydantic_core.to_json(describe(Event.from_stored(event)))
                yield b"id: %d\ndata: %s\n\n" % (resume_after, data)
