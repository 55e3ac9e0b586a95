"""The navigation around every page, with its counts of what needs attention."""

from typing import Any

from starlette.responses import Response

from mapping_store import browsing
from parlant_core.console import live
from parlant_core.console.visit import Visit


async def page(visit: Visit, template: str, section: str, **values: Any) -> Response:
    return visit.page(template, section=section, menu=await _menu(visit, section), **values)


async def show_menu(visit: Visit) -> Response:
    return live.answer(visit, await _menu(visit, visit.query("section")))


async def _menu(visit: Visit, section: str) -> live.Part:
    health = await visit.backend.directory.channel_health()
    return live.part(
        visit,
        "menu.html",
        section=section,
        counts=await visit.backend.database.run(browsing.counts),
        max_count=browsing.MAX_COUNT,
        down=sum(channel.state in ("reconnecting", "stopped") for channel in health),
    )
