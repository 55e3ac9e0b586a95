"""What posting each kind of event does."""

from __future__ import annotations

from typing import Any

from fastapi import HTTPException

from mapping_store import Connection, attachments, commands, events, sessions, timers
from mapping_store.events import Event as StoredEvent
from parlant_core.api.backend import Backend
from parlant_core.api.event_shapes import AttachmentReference, NewEvent
from parlant_core.errors import Conflict
from parlant_core.models.chat import ModelError
from parlant_core.sessions.events import Event, EventKind, EventSource

_UTTERANCE_WAIT_SECONDS = 120
_FINAL = ("ready", "cancelled", "error")


async def post(backend: Backend, session_id: str, body: NewEvent, key: str | None) -> Event:
    if body.kind == EventKind.MESSAGE and body.source != EventSource.AI_AGENT:
        return await _message(backend, session_id, body, key)
    if body.kind == EventKind.MESSAGE:
        return Event.from_stored(await _have_agent_speak(backend, session_id, body, key))
    data = body.data
    if body.kind == EventKind.TOOL:
        raise HTTPException(422, "Only the engine writes tool events.")
    if body.kind == EventKind.CUSTOM and data is None:
        raise HTTPException(422, "A custom event needs `data`.")
    if body.kind == EventKind.STATUS:
        if not body.status:
            raise HTTPException(422, "A status event needs `status`.")
        if body.status == "cancelled":
            if cancelled := await backend.database.run(commands.cancel_turn, session_id):
                return Event.from_stored(cancelled)
            raise Conflict("the session has no turn to cancel")
        data = {"status": body.status, "data": data or {}}
    stored = await backend.database.run(
        commands.post, session_id, body.kind, body.source, data, body.metadata, key
    )
    return Event.from_stored(stored)


async def _message(backend: Backend, session_id: str, body: NewEvent, key: str | None) -> Event:
    given = body.participant
    id, name = (given.id, given.display_name) if given else (None, None)
    if body.source == EventSource.HUMAN_AGENT_ON_BEHALF_OF_AI_AGENT:
        session = await backend.database.run(sessions.read, session_id)
        agent = await backend.directory.get_agent(session.agent_id)
        id, name = agent.id, agent.name
    elif body.source == EventSource.SYSTEM:
        name = name or "System"
    elif body.source == EventSource.CUSTOMER_UI:
        raise HTTPException(422, "A customer's messages have the source `customer`.")
    files = [await _attachment(backend, session_id, file) for file in body.attachments or ()]
    try:
        return await backend.sessions.post_message(
            session_id,
            body.message or "",
            source=body.source,
            participant=name,
            participant_id=id,
            metadata=body.metadata,
            attachments=files,
            context=body.context,
            idempotency_key=key,
        )
    except ValueError as error:
        raise HTTPException(422, str(error)) from None


async def _attachment(
    backend: Backend, session_id: str, file: AttachmentReference
) -> dict[str, Any]:
    given = file.model_dump(exclude_none=True)
    if file.id:
        return given | await backend.database.run(attachments.reference, session_id, file.id)
    if not file.url:
        raise HTTPException(422, "An attachment needs an `id` or a `url`.")
    return given


async def _have_agent_speak(
    backend: Backend, session_id: str, body: NewEvent, key: str | None
) -> StoredEvent:
    if body.message is not None:
        raise HTTPException(
            422,
            "The agent writes its own messages. Give it `actions`, "
            "or post as `human_agent_on_behalf_of_ai_agent`.",
        )
    database = backend.database
    actions = [item.action for item in body.actions or ()]
    if body.after_seconds and not actions:
        raise HTTPException(422, "`after_seconds` delays a follow-up, which needs `actions`.")
    if actions and all(item.reason == "buy_time" for item in body.actions or ()):
        return await _buy_time(backend, session_id, actions)
    if not actions or body.after_seconds is None:
        if started := await database.run(commands.request_turn, session_id, actions or None, key):
            # A repeated key may return the note of a queued follow-up, which has no turn to await.
            is_turn = started.kind == EventKind.STATUS
            return await _outcome(backend, started) if actions and is_turn else started
        if not actions:
            raise Conflict("the session is in manual mode, or has a turn running")
    # Waiting here for a running turn to end could mean waiting for the tool that is calling us.
    return await database.run(timers.add_and_log, session_id, body.after_seconds or 0, actions, key)


async def _buy_time(backend: Backend, session_id: str, actions: list[str]) -> StoredEvent:
    """Stalling words are worthless later, so where they cannot be shown now they are dropped."""
    database = backend.database
    session = await database.run(sessions.read, session_id)
    may_start = not session.open_trace and await backend.scheduler.is_live(session_id)
    if may_start and (started := await database.run(commands.request_turn, session_id, actions)):
        return await _outcome(backend, started)
    try:
        said = await backend.scheduler.aside(session_id, actions)
    except ModelError:
        said = None
    if said:
        return said
    data = {"dropped_utterance": actions}
    return await database.run(commands.post, session_id, "custom", "system", data)


async def _outcome(backend: Backend, started: StoredEvent) -> StoredEvent:
    """The trace's message once it has ended, or else its latest status."""

    def ended(connection: Connection) -> list[StoredEvent]:
        trace = events.matching(connection, started.session_id, trace_id=started.trace_id)
        over = any(event.kind == "status" and event.data["status"] in _FINAL for event in trace)
        return trace if over else []

    trace = await backend.sessions.poll(started.session_id, ended, _UTTERANCE_WAIT_SECONDS) or [
        started
    ]
    return next((event for event in trace if event.kind == "message"), trace[-1])
