"""Parts of a page that keep themselves current.

The page's script asks for a part again and names the version it has. The version is a hash of the
part's HTML, so no change can be missed and the server keeps no state.
"""

from __future__ import annotations

import hashlib
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from markupsafe import Markup
from starlette.responses import HTMLResponse, Response

from mapping_store import Topic
from parlant_core.backoff import wait_for
from parlant_core.console.visit import Visit

_HOLD_SECONDS = 20
# A send that goes well raises no signal, so a waiting request also looks for itself.
_BUSY_SECONDS = 0.3
_IDLE_SECONDS = 4


class Part(NamedTuple):
    html: Markup
    busy: bool = False
    """It is about to change."""

    @property
    def version(self) -> str:
        return hashlib.sha256(self.html.encode()).hexdigest()[:16]


def part(visit: Visit, template: str, *, busy: bool = False, **values: object) -> Part:
    return Part(Markup(visit.render(template, **values)), busy)


def is_asked_for(visit: Visit) -> bool:
    """A page's own address also serves its main part, to the script."""
    return visit.by_script


def answer(visit: Visit, current: Part) -> Response:
    if current.version == visit.request.headers.get("x-seen"):
        return Response(status_code=204)
    return HTMLResponse(current.html, headers={"X-Version": current.version})


async def answer_on_change(
    visit: Visit, session_id: str, render: Callable[[], Awaitable[Part]]
) -> Response:
    deadline = time.monotonic() + _HOLD_SECONDS
    with visit.backend.database.signals.watch(Topic.EVENTS, session_id) as changed:
        while True:
            current = await render()
            response = answer(visit, current)
            closing = visit.backend.sessions.closing
            if response.status_code != 204 or closing or time.monotonic() > deadline:
                return response
            await wait_for(changed, _BUSY_SECONDS if current.busy else _IDLE_SECONDS)
            changed.clear()
            if await visit.request.is_disconnected():
                return response
