"""How the channels are doing, what has not gone out, and what was not answered."""

from starlette.responses import Response

from mapping_store import browsing
from parlant_core.console import frame, live
from parlant_core.console.visit import Visit

_PAGE = 50


async def show_channels(visit: Visit) -> Response:
    directory = visit.backend.directory
    part = live.part(
        visit,
        "channels.html",
        health=await directory.channel_health(),
        bindings=visit.backend.switchboard.bindings,
        agents={agent.id: agent.name for agent in await directory.list_agents()},
    )
    return await _sheet(visit, "channels", "Channels", part)


async def show_deliveries(visit: Visit) -> Response:
    queued, before = visit.query("show") == "queued", visit.number("before")
    states = ["pending"] if queued else browsing.UNDELIVERED
    entries = await visit.backend.database.run(browsing.deliveries, states, before, _PAGE + 1)
    part = live.part(
        visit,
        "deliveries.html",
        queued=queued,
        entries=entries[:_PAGE],
        before=before,
        older=entries[_PAGE - 1].id if len(entries) > _PAGE else None,
    )
    return await _sheet(visit, "deliveries", "Undelivered", part)


async def show_skipped(visit: Visit) -> Response:
    before = visit.number("before")
    messages = (await visit.backend.directory.list_skipped(_PAGE + 1, before=before))[::-1]
    part = live.part(
        visit,
        "skipped.html",
        messages=messages[:_PAGE],
        before=before,
        older=messages[_PAGE - 1].id if len(messages) > _PAGE else None,
    )
    return await _sheet(visit, "skipped", "Skipped", part)


async def retry(visit: Visit) -> Response:
    await visit.backend.directory.retry_delivery(visit.path("key"))
    return visit.done("/console/deliveries", "Sending again.")


async def dismiss(visit: Visit) -> Response:
    await visit.backend.directory.dismiss_delivery(visit.path("key"))
    return visit.done("/console/deliveries", "Dismissed.")


async def answer_anyway(visit: Visit) -> Response:
    await visit.backend.directory.answer_anyway(visit.number("id") or 0)
    return visit.done("/console/skipped", "The agent will answer it.")


async def _sheet(visit: Visit, section: str, title: str, part: live.Part) -> Response:
    if live.is_asked_for(visit):
        return live.answer(visit, part)
    return await frame.page(visit, "sheet.html", section, title=title, part=part)
