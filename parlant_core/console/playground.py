"""Chatting with an agent as a customer would."""

from starlette.responses import RedirectResponse, Response

from mapping_store import sessions
from parlant_core.console import conversation, listing
from parlant_core.console.listing import PLAYGROUND, PLAYGROUND_MARK
from parlant_core.console.visit import Refusal, Visit

_VIEW = listing.View(show=PLAYGROUND)


async def show(visit: Visit) -> Response:
    agents = await visit.backend.directory.list_agents()
    return await listing.page(visit, "playground.html", _VIEW, agents=agents)


async def start(visit: Visit) -> Response:
    directory = visit.backend.directory
    agent = await directory.get_agent(visit.form.get("agent", ""))
    session = await directory.create_session(
        agent.id,
        visit.form.get("customer", "").strip() or None,
        title=f"Chat with {agent.name}",
        metadata={PLAYGROUND_MARK: True},
        labels=[PLAYGROUND],
    )
    return RedirectResponse(conversation.address(session.id) + _VIEW.query(), 303)


async def say(visit: Visit) -> Response:
    session = await visit.backend.database.run(sessions.read, visit.path("id"))
    if session.channel or PLAYGROUND_MARK not in session.meta:
        raise Refusal(403, "Only in a playground chat can you write as the customer.")
    await visit.backend.sessions.post_message(
        session.id,
        conversation.message_text(visit),
        idempotency_key=conversation.submission_key(visit),
    )
    return visit.done(conversation.address(session.id) + _VIEW.query())
