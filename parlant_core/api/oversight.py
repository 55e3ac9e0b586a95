"""Routes for overseeing the channels: health, skipped messages, the outbox and approvals."""

from typing import Annotated

from fastapi import FastAPI, HTTPException, Path, Query, Response
from pydantic import Field

from mapping_store.outbox import State
from parlant_core.api.backend import Backend
from parlant_core.api.shapes import Body
from parlant_core.channels.records import ChannelHealth, OutboxEntry, SkippedMessage, WaitingCall
from parlant_core.limits import MAX_MESSAGE_CHARS

_Limit = Annotated[int, Query(ge=1, le=1000)]
_MAX_ID = 2**31 - 1


class Approval(Body):
    text: str | None = Field(
        None, max_length=MAX_MESSAGE_CHARS, description="Sent in place of the draft."
    )


def add_routes(app: FastAPI, backend: Backend) -> None:
    server = backend.directory

    @app.get("/metrics", tags=["server"], response_class=Response)
    async def read_metrics() -> Response:
        """In Prometheus's text format."""
        return Response(await backend.metrics(), media_type="text/plain; version=0.0.4")

    @app.get("/channels", tags=["channels"])
    async def list_channels() -> list[ChannelHealth]:
        """As this process sees them."""
        return await server.channel_health()

    @app.get("/skipped", tags=["channels"])
    async def list_skipped(
        limit: _Limit = 1000, before: Annotated[int | None, Query(ge=0, le=_MAX_ID)] = None
    ) -> list[SkippedMessage]:
        """The latest messages that got no answer, oldest first. `before` takes an id."""
        return await server.list_skipped(limit, before)

    @app.post("/skipped/{id}/answer", status_code=204, tags=["channels"])
    async def answer_anyway(id: Annotated[int, Path(ge=0, le=_MAX_ID)]) -> None:
        await server.answer_anyway(id)

    @app.get("/outbox", tags=["channels"])
    async def list_outbox(limit: _Limit = 1000, state: State | None = None) -> list[OutboxEntry]:
        """The latest outgoing messages, oldest first. Drafts to approve are `held`."""
        return await server.list_outbox(limit, state=state)

    @app.post("/outbox/{key}/retry", status_code=204, tags=["channels"])
    async def retry_delivery(key: str) -> None:
        """Send a failed or parked message again."""
        await server.retry_delivery(key)

    @app.post("/outbox/{key}/dismiss", status_code=204, tags=["channels"])
    async def dismiss_delivery(key: str) -> None:
        """Leave a failed or parked message unsent."""
        await server.dismiss_delivery(key)

    @app.post("/outbox/{key}/approve", status_code=204, tags=["approvals"])
    async def approve_draft(key: str, body: Approval | None = None) -> None:
        try:
            await server.approve_draft(key, body.text if body else None)
        except ValueError as error:
            raise HTTPException(422, str(error)) from None

    @app.post("/outbox/{key}/discard", status_code=204, tags=["approvals"])
    async def discard_draft(key: str) -> None:
        await server.discard_draft(key)

    @app.get("/waiting-calls", tags=["approvals"])
    async def list_waiting_calls(session_id: str | None = None) -> list[WaitingCall]:
        """Tool calls that wait for a person."""
        return await server.list_waiting_calls(session_id)

    @app.post("/waiting-calls/{id}/approve", status_code=204, tags=["approvals"])
    async def approve_call(id: str) -> None:
        await server.approve_call(id)

    @app.post("/waiting-calls/{id}/decline", status_code=204, tags=["approvals"])
    async def decline_call(id: str) -> None:
        await server.decline_call(id)
