"""The server-wide feed: which sessions have something new."""

import re
from typing import Annotated

from fastapi import FastAPI, HTTPException, Query, Request, Response
from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from mapping_store import Topic, changes
from mapping_store.common import Row
from parlant_core.api.backend import Backend
from parlant_core.api.direct import DirectRoute
from parlant_core.api.journal import Journal
from parlant_core.api.wire import Wait, as_json
from parlant_core.backoff import wait_for
from parlant_core.sessions.session import SessionMode

# The run and position in the journal; then, in mid-listing, the last session listed.
_CURSOR = re.compile(r"(\w+)\.(\d{1,18})(?:\.(\w+))?", re.ASCII)
_NO_SESSION = ""


class ChangesQuery(BaseModel):
    cursor: str | None = Field(None, description="From the previous answer.")
    limit: int = Field(1000, ge=1, le=1000)
    wait_for_data: Wait = 60


class Head(TypedDict):
    id: str
    next_offset: int
    mode: SessionMode
    resumes_on_message: bool


class Changes(TypedDict):
    sessions: list[Head]
    deleted: list[str]
    cursor: str
    listing_begins: bool
    listing_continues: bool


def add_routes(app: FastAPI, backend: Backend, journal: Journal) -> None:
    database = backend.database

    async def list_changes(query: Annotated[ChangesQuery, Query()], request: Request) -> Response:
        """Sessions whose log or mode changed since the cursor. A time-out gives an empty answer.

        Without a cursor, or with one from before a restart, every session is listed first.
        """
        if not query.cursor:
            return as_json(await listing(journal.position, "", query.limit))
        if not (parts := _CURSOR.fullmatch(query.cursor)):
            raise HTTPException(422, "The cursor is not one that this server gave out.")
        run, position, listed = parts[1], int(parts[2]), parts[3]
        if not journal.covers(run, position):
            return as_json(await listing(journal.position, "", query.limit))
        if listed:
            return as_json(await listing(position, listed, query.limit))
        if position == journal.position:
            await next_change(query.wait_for_data)
        changed = journal.since(position, query.limit)
        rows = await database.run(changes.heads, [*changed]) if changed else ()
        answer = Changes(
            sessions=[*map(_head, rows)],
            deleted=[*changed.keys() - {row.id for row in rows}],
            cursor=f"{run}.{max(changed.values(), default=position)}",
            listing_begins=False,
            listing_continues=False,
        )
        return as_json(answer)

    async def listing(position: int, after: str, limit: int) -> Changes:
        """`position` is from before the first page, so what changes meanwhile comes afterwards."""
        rows = await database.run(changes.heads_after, after, limit)
        more = len(rows) == limit
        return Changes(
            sessions=[*map(_head, rows)],
            deleted=[],
            cursor=f"{journal.run}.{position}" + (f".{rows[-1].id}" if more else ""),
            listing_begins=not after,
            listing_continues=more,
        )

    async def next_change(seconds: float) -> None:
        # A watcher, though of no session, because those are woken when the server stops.
        with database.signals.watch(Topic.EVENTS, _NO_SESSION) as changed:
            journal.waiters.add(changed)
            try:
                await wait_for(changed, 0 if backend.sessions.closing else seconds)
            finally:
                journal.waiters.remove(changed)

    app.router.add_api_route(
        "/changes",
        list_changes,
        response_model=Changes,
        tags=["events"],
        route_class_override=DirectRoute,
    )


def _head(row: Row) -> Head:
    return Head(
        id=row.id,
        next_offset=row.next_offset,
        mode=row.mode,
        resumes_on_message=row.resumes_on_message,
    )
