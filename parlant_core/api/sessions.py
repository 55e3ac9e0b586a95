"""Session routes."""

import math
from dataclasses import asdict, fields
from datetime import datetime
from typing import Annotated, Any

from fastapi import FastAPI, HTTPException, Query, Response
from pydantic import BaseModel, Field, ValidatorFunctionWrapHandler, WrapValidator

from mapping_store import commands, sessions
from mapping_store.common import Row
from parlant_core.api.backend import Backend
from parlant_core.api.change_journal import ChangeJournal
from parlant_core.api.protocol import STORE_HEADER
from parlant_core.api.shapes import Body, MetadataChange, Name, Page, PageQuery, Title, utc
from parlant_core.sessions.session import Audience, SessionMode

_AUDIENCE = "Who reads the replies, when the session's channel runs in another process."


def _read_audience(given: Any, parse: ValidatorFunctionWrapHandler) -> Audience:
    audience: Audience = parse(given)
    # Were unknown fields ignored, a misspelt `verified` or `public` would open guarded tools.
    if unknown := given.keys() - {field.name for field in fields(Audience)}:
        raise ValueError(f"an audience has no field {min(unknown)[:100]!r}")
    if not math.isfinite(audience.outage_seconds):
        raise ValueError("outage_seconds must be a finite number")
    return audience


_Audience = Annotated[Audience, WrapValidator(_read_audience)]


class NewSession(Body):
    agent_id: Name
    customer_id: Name | None = Field(None, description="Without one, the session is the guest's.")
    title: Title | None = None
    mode: SessionMode = SessionMode.AUTO
    metadata: dict[str, Any] | None = None
    labels: list[Name] | None = None
    audience: _Audience | None = Field(None, description=_AUDIENCE)


class LabelsChange(BaseModel):
    upsert: list[Name] | None = None
    remove: list[Name] | None = None


class SessionChange(Body):
    title: Title | None = None
    mode: SessionMode | None = None
    agent_id: Name | None = None
    customer_id: Name | None = Field(None, description="Only a guest's session can be claimed.")
    metadata: MetadataChange | None = None
    labels: LabelsChange | None = None
    consumption_offsets: dict[str, int | None] | None = None
    audience: _Audience | None = Field(None, description=_AUDIENCE)


class SessionQuery(PageQuery):
    agent_id: str | None = None
    customer_id: str | None = None
    labels: list[str] = Field([])


class SessionOut(BaseModel):
    id: str
    agent_id: str
    customer_id: str
    channel: str | None
    creation_utc: datetime
    modified_utc: datetime
    title: str | None
    mode: SessionMode
    resumes_on_message: bool = Field(
        description="Manual mode came from a failure, and ends at the customer's next message."
    )
    metadata: dict[str, Any]
    labels: list[str]
    consumption_offsets: dict[str, int | None]


def _describe(row: Row) -> SessionOut:
    return SessionOut(
        id=row.id,
        agent_id=row.agent_id,
        customer_id=row.customer_id,
        channel=row.channel,
        creation_utc=utc(row.created_at),
        modified_utc=utc(row.modified_at),
        title=row.title,
        mode=row.mode,
        resumes_on_message=row.resumes_on_message,
        metadata=row.meta,
        labels=row.labels,
        consumption_offsets={"client": 0} | row.state.get("bookmarks", {}),
    )


def add_routes(app: FastAPI, backend: Backend, journal: ChangeJournal) -> None:
    database = backend.database

    @app.post("/sessions", status_code=201, tags=["sessions"])
    async def create_session(
        body: NewSession, response: Response, allow_greeting: bool = False
    ) -> SessionOut:
        """With `allow_greeting`, the agent speaks first."""
        session = await backend.directory.create_session(
            body.agent_id,
            body.customer_id,
            title=body.title,
            mode=body.mode,
            metadata=body.metadata,
            labels=body.labels or (),
        )
        response.headers[STORE_HEADER] = await journal.store_id()
        if body.audience:
            await database.run(commands.update_session, session.id, audience=asdict(body.audience))
        if allow_greeting:
            await database.run(commands.request_turn, session.id)
        return await read_session(session.id)

    @app.get("/sessions", tags=["sessions"])
    async def list_sessions(
        query: Annotated[SessionQuery, Query()],
    ) -> list[SessionOut] | Page[SessionOut]:
        rows, total = await database.run(
            sessions.search,
            query.paging(),
            agent_id=query.agent_id,
            customer_id=query.customer_id,
            labels=query.labels,
        )
        return query.answer(rows, total, _describe)

    @app.delete("/sessions", status_code=204, tags=["sessions"])
    async def delete_sessions(agent_id: str | None = None, customer_id: str | None = None) -> None:
        if agent_id is None and customer_id is None:
            raise HTTPException(422, "Say whose sessions to delete: agent_id or customer_id.")
        await database.run(sessions.remove_all, agent_id=agent_id, customer_id=customer_id)

    @app.get("/sessions/{session_id}", tags=["sessions"])
    async def read_session(session_id: str) -> SessionOut:
        return _describe(await database.run(sessions.read, session_id))

    @app.patch("/sessions/{session_id}", tags=["sessions"])
    async def update_session(session_id: str, body: SessionChange) -> SessionOut:
        """`manual` cancels the turn and withdraws unsent replies; `auto` answers what waits."""
        if body.agent_id:
            await backend.directory.get_agent(body.agent_id)
        labels = body.labels or LabelsChange()
        row = await database.run(
            commands.update_session,
            session_id,
            mode=body.mode,
            agent_id=body.agent_id,
            customer_id=body.customer_id,
            bookmarks=body.consumption_offsets,
            audience=asdict(body.audience) if body.audience else None,
            title=body.title,
            add_labels=labels.upsert or (),
            remove_labels=labels.remove or (),
            **(body.metadata or MetadataChange()).as_arguments(),
        )
        return _describe(row)

    @app.delete("/sessions/{session_id}", status_code=204, tags=["sessions"])
    async def delete_session(session_id: str) -> None:
        await database.run(sessions.remove, session_id)
