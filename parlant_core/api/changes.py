"""The server-wide feed: which sessions have something new."""

import re
from dataclasses import dataclass
from typing import Annotated, Self

from fastapi import FastAPI, HTTPException, Query, Request, Response
from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from mapping_store import changes
from mapping_store.common import Row
from parlant_core.api.backend import Backend
from parlant_core.api.change_journal import ChangeJournal
from parlant_core.api.lean_route import LeanRoute
from parlant_core.api.shapes import Wait, as_json
from parlant_core.sessions.session import SessionMode

_CURSOR = re.compile(r"\w+\.\d{1,18}(-\w+\.\d{1,18})*(~\w+)?", re.ASCII)
_MAX_RUNS = 32


@dataclass(frozen=True)
class _Cursor:
    positions: dict[str, int]
    """In the journal of each process that has answered, since a proxy may pick any of several."""
    listed: str = ""
    """In mid-listing, the last session listed."""

    @classmethod
    def parse(cls, text: str | None) -> Self:
        if not text:
            return cls({})
        if not _CURSOR.fullmatch(text):
            raise HTTPException(422, "The cursor is not one that this server gave out.")
        runs, _, listed = text.partition("~")
        return cls({run: int(at) for run, at in (r.split(".") for r in runs.split("-"))}, listed)

    def at(self, run: str, position: int) -> "_Cursor":
        others = [item for item in self.positions.items() if item[0] != run]
        return _Cursor(dict([*others, (run, position)][-_MAX_RUNS:]))

    def __str__(self) -> str:
        runs = "-".join(f"{run}.{position}" for run, position in self.positions.items())
        return f"{runs}~{self.listed}" if self.listed else runs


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


def add_routes(app: FastAPI, backend: Backend, journal: ChangeJournal) -> None:
    database = backend.database

    async def list_changes(query: Annotated[ChangesQuery, Query()], request: Request) -> Response:
        """Sessions whose log or mode changed since the cursor. A time-out gives an empty answer.

        Without a cursor, or with one from before a restart, every session is listed first.
        """
        cursor, run = _Cursor.parse(query.cursor), journal.run
        position = cursor.positions.get(run, -1)
        if cursor.listed:
            return as_json(await listing(cursor, query.limit))
        if not journal.covers(position):
            # The position is from before the first page, so what changes meanwhile comes after.
            return as_json(await listing(cursor.at(run, journal.position), query.limit))
        if position == journal.position and not backend.sessions.closing:
            await journal.next_change(query.wait_for_data)
        changed = journal.since(position, query.limit)
        rows = await database.run(changes.heads, [*changed]) if changed else ()
        answer = Changes(
            sessions=[*map(_head, rows)],
            deleted=[*changed.keys() - {row.id for row in rows}],
            cursor=str(cursor.at(run, max(changed.values(), default=position))),
            listing_begins=False,
            listing_continues=False,
        )
        return as_json(answer)

    async def listing(cursor: _Cursor, limit: int) -> Changes:
        rows = await database.run(changes.heads_after, cursor.listed, limit)
        more = len(rows) == limit
        return Changes(
            sessions=[*map(_head, rows)],
            deleted=[],
            cursor=str(_Cursor(cursor.positions, rows[-1].id if more else "")),
            listing_begins=not cursor.listed,
            listing_continues=more,
        )

    app.router.add_api_route(
        "/changes",
        list_changes,
        response_model=Changes,
        tags=["events"],
        route_class_override=LeanRoute,
    )


def _head(row: Row) -> Head:
    return Head(
        id=row.id,
        next_offset=row.next_offset,
        mode=row.mode,
        resumes_on_message=row.resumes_on_message,
    )
