"""The list of conversations: what the address asks for, and finding it."""

from __future__ import annotations

import math
import re
import time
from dataclasses import asdict, dataclass
from typing import Any
from urllib.parse import urlencode

from starlette.responses import Response

from mapping_store import Database, browsing
from parlant_core.console import frame, live
from parlant_core.console.visit import Refusal, Visit

PLAYGROUND = "playground"
"""The label of a playground chat."""
PLAYGROUND_MARK = "console.playground"
"""The key in a session's metadata that makes it one."""

_NO_CHANNEL = "-"
_PAGE = 40
_MAX_WORDS = 6
_MAX_QUERY_CHARS = 200
# A search shows what it has by then, and the page asks for the rest.
_SEARCH_SECONDS = 0.03


@dataclass(frozen=True)
class View:
    """The list's part of the address. It follows the reader from page to page."""

    show: str = ""
    channel: str = ""
    label: str = ""
    q: str = ""
    older: str = ""

    @classmethod
    def of(cls, visit: Visit) -> View:
        return cls(*map(visit.query, cls.__dataclass_fields__))

    def query(self, **changes: object) -> str:
        given = {name: value for name, value in (asdict(self) | changes).items() if value}
        return f"?{urlencode(given)}" if given else ""

    @property
    def section(self) -> str:
        return self.show if self.show in ("needs", PLAYGROUND) else "inbox"

    def filter(self) -> browsing.Filter:
        words = [phrase or word for phrase, word in re.findall(r'["“]([^"“”]+)["”]|(\S+)', self.q)]
        if len(words) > _MAX_WORDS or len(self.q) > _MAX_QUERY_CHARS:
            raise Refusal(
                400,
                f"A search takes up to {_MAX_WORDS} words or quoted phrases, "
                f"and {_MAX_QUERY_CHARS} characters.",
            )
        if self.show == PLAYGROUND:
            return browsing.Filter(channel="", label=PLAYGROUND, words=tuple(words))
        channel = "" if self.channel == _NO_CHANNEL else self.channel or None
        return browsing.Filter(self.show == "needs", channel, self.label or None, tuple(words))

    def position(self) -> browsing.Position:
        if not self.older:
            return browsing.NEWEST
        when, _, id = self.older.partition("_")
        try:
            if math.isfinite(float(when)):
                return float(when), id
        except ValueError:
            pass
        raise Refusal(400, "“older” in the address is not a place in the list.")


async def show_inbox(visit: Visit) -> Response:
    view = View.of(visit)
    if live.is_asked_for(visit):
        return live.answer(visit, await _rows(visit, view))
    return await page(visit, "inbox.html", view)


async def page(visit: Visit, template: str, view: View, **values: Any) -> Response:
    """A page that has the list at its side."""
    backend = visit.backend
    labels = await backend.database.run(browsing.recent_labels)
    for agent in await backend.directory.list_agents():
        labels.update(*(rule.labels for rule in agent.rulebook.rules.values()))
    channels = {*backend.switchboard.bindings, view.channel} - {"", _NO_CHANNEL}
    return await frame.page(
        visit,
        template,
        view.section,
        view=view,
        rows=await _rows(visit, view),
        channels=sorted(channels),
        no_channel=_NO_CHANNEL,
        labels=sorted((labels | {view.label}) - {""}),
        **values,
    )


async def _rows(visit: Visit, view: View) -> live.Part:
    database = visit.backend.database
    ids, resume = await _find(database, view.filter(), view.position())
    return live.part(
        visit,
        "rows.html",
        view=view,
        summaries=await database.run(browsing.summaries, ids),
        older=resume and f"{resume[0]!r}_{resume[1]}",
        reached=resume[0] if resume and len(ids) < _PAGE else None,
        page_size=_PAGE,
        playground_mark=PLAYGROUND_MARK,
    )


async def _find(
    database: Database, wanted: browsing.Filter, start: browsing.Position
) -> tuple[list[str], browsing.Position | None]:
    """In short steps, between which the engine has the database."""
    deadline = time.monotonic() + _SEARCH_SECONDS
    ids: list[str] = []
    while True:
        found, resume = await database.run(browsing.scan, wanted, start, _PAGE - len(ids))
        ids += [id for _, id in found]
        if not resume or len(ids) == _PAGE or time.monotonic() > deadline:
            return ids, resume
        start = resume
