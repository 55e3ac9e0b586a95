"""The applications: their routes, their errors, and the gate in front of both."""

from __future__ import annotations

import json
from collections.abc import Mapping
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from parlant_core.api import (
    access,
    agents,
    attachments,
    changes,
    channels,
    customers,
    docs,
    events,
    oversight,
    sessions,
)
from parlant_core.api.backend import Backend
from parlant_core.api.change_journal import ChangeJournal
from parlant_core.api.gate import Gate
from parlant_core.api.protocol import STORE_HEADER
from parlant_core.channels.switchboard import Switchboard
from parlant_core.errors import Conflict, NotFound, StoreError


def create_app(backend: Backend, admin_key: str | None) -> ASGIApp:
    app, journal = _bare_app("/openapi.json"), ChangeJournal(backend.database)
    # Routes are tried in order, so the busiest come first.
    events.add_routes(app, backend)
    changes.add_routes(app, backend, journal)
    sessions.add_routes(app, backend, journal)
    for module in (attachments, customers, agents, oversight):
        module.add_routes(app, backend)
    docs.add_routes(app)
    open_paths = _add_open_routes(app, backend.switchboard)

    @app.exception_handler(NotFound)
    async def not_found(request: Request, error: NotFound) -> Response:
        return JSONResponse({"detail": str(error)}, 404, {STORE_HEADER: await journal.store_id()})

    def refuse(path: str, headers: Mapping[bytes, bytes]) -> tuple[int, str] | None:
        return None if admin_key and path in open_paths else access.refusal(headers, admin_key)

    return Gate(app, refuse)


def create_channels_app(switchboard: Switchboard) -> ASGIApp:
    """For a process that has channels and no engine. It serves nothing that needs a key."""
    app = _bare_app(None)
    _add_open_routes(app, switchboard)
    return Gate(app, lambda path, headers: None)


def _bare_app(openapi_url: str | None) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from other people's servers.
    app = FastAPI(
        title="parlant-channels",
        version=version("parlant-channels"),
        openapi_url=openapi_url,
        docs_url=None,
        redoc_url=None,
    )

    @app.exception_handler(Conflict)
    async def conflict(request: Request, error: Conflict) -> Response:
        return JSONResponse({"detail": str(error)}, 409)

    @app.exception_handler(StoreError)
    async def store_failed(request: Request, error: StoreError) -> Response:
        return JSONResponse({"detail": str(error)}, 503)

    @app.exception_handler(ClientDisconnect)
    async def cut_short(request: Request, error: ClientDisconnect) -> Response:
        return JSONResponse({"detail": "The request body ended early."}, 400)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        """FastAPI's own answer echoes the input, which may be huge or impossible to encode."""
        problems = [{name: e[name] for name in ("type", "loc", "msg")} for e in error.errors()]
        return Response(json.dumps({"detail": problems[:20]}), 422, media_type="application/json")

    @app.exception_handler(Exception)
    async def unexpected(request: Request, error: Exception) -> Response:
        return JSONResponse({"detail": "Internal error; the server's log has the cause."}, 500)

    return app


def _add_open_routes(app: FastAPI, switchboard: Switchboard) -> set[str]:
    @app.get("/healthz", tags=["server"])
    async def check_health() -> dict[str, str]:
        return {"status": "ok"}

    return {"/healthz", *channels.add_signed_routes(app, switchboard)}
