"""One conversation: reading it, taking it over, replying and giving it back."""

from __future__ import annotations

import secrets
from urllib.parse import quote

from starlette.responses import Response

from mapping_store import attachments, browsing, commands
from parlant_core.console import listing, live, thread
from parlant_core.console.visit import Refusal, Visit
from parlant_core.limits import MAX_MESSAGE_CHARS
from parlant_core.sessions.events import EventSource
from parlant_core.text import digest

_EVENTS_PER_PAGE = 120
_MAX_NAME_CHARS = 100


def address(session_id: str) -> str:
    return f"/console/conversations/{quote(session_id, safe='')}"


async def show(visit: Visit) -> Response:
    id, view, backend = visit.path("id"), listing.View.of(visit), visit.backend
    before = visit.number("before")

    async def read() -> browsing.Transcript:
        return await backend.database.run(browsing.transcript, id, before, _EVENTS_PER_PAGE)

    async def render() -> live.Part:
        return await _thread(visit, view, await read(), before)

    if live.is_asked_for(visit):
        return await live.answer_on_change(visit, id, render)
    transcript = await read()
    return await listing.page(
        visit,
        "conversation.html",
        view,
        session=transcript.session,
        customer=transcript.customer,
        is_playground=listing.PLAYGROUND_MARK in transcript.session.meta,
        thread=await _thread(visit, view, transcript, before),
        before=before,
        once=secrets.token_hex(8),
    )


async def take_over(visit: Visit) -> Response:
    await visit.backend.database.run(commands.update_session, visit.path("id"), mode="manual")
    return visit.done(address(visit.path("id")), "You have the conversation.")


async def give_back(visit: Visit) -> Response:
    await visit.backend.database.run(commands.update_session, visit.path("id"), mode="auto")
    return visit.done(address(visit.path("id")), "The agent has the conversation.")


async def reply(visit: Visit) -> Response:
    """Replying takes the conversation over, or the agent would talk over the person."""
    id, text, name = visit.path("id"), message_text(visit), visit.form.get("name", "")
    name = " ".join(name.split())
    if not 0 < len(name) <= _MAX_NAME_CHARS:
        raise Refusal(422, f"Give the name to reply under, in up to {_MAX_NAME_CHARS} characters.")
    await visit.backend.database.run(commands.update_session, id, mode="manual")
    await visit.backend.sessions.post_message(
        id,
        text,
        source=EventSource.HUMAN_AGENT,
        participant=name,
        idempotency_key=submission_key(visit),
    )
    return visit.done(address(id))


async def download(visit: Visit) -> Response:
    file = await visit.backend.database.run(attachments.read, visit.path("id"), visit.path("file"))
    # Never the sender's media type: a browser must not run a customer's file as our page.
    disposition = f"attachment; filename*=UTF-8''{quote(file.filename, safe='')}"
    return Response(
        file.content,
        headers={"Content-Disposition": disposition},
        media_type="application/octet-stream",
    )


def message_text(visit: Visit) -> str:
    text = visit.form.get("text", "").strip()
    if not text:
        raise Refusal(422, "Write a message first.")
    if len(text) > MAX_MESSAGE_CHARS:
        raise Refusal(422, f"The message is longer than {MAX_MESSAGE_CHARS:,} characters.")
    return text


def submission_key(visit: Visit) -> str | None:
    """The same for a form that is sent twice, as after a double click or a lost response."""
    once = visit.form.get("once")
    return f"console:{digest(once, visit.form['text'], length=32)}" if once else None


async def _thread(
    visit: Visit, view: listing.View, transcript: browsing.Transcript, before: int | None
) -> live.Part:
    session, directory = transcript.session, visit.backend.directory
    names = {agent.id: agent.name for agent in await directory.list_agents()}
    sending = any(entry.state in ("draft", "pending") for entry in transcript.outbox)
    return live.part(
        visit,
        "thread.html",
        busy=bool(sending or session.unannounced_trace),
        view=view,
        here=address(session.id),
        before=before,
        agent_name=names.get(session.agent_id, session.agent_id),
        is_playground=listing.PLAYGROUND_MARK in session.meta,
        items=thread.items(transcript),
        calls=await directory.list_waiting_calls(session.id),
        **transcript._asdict(),
    )
