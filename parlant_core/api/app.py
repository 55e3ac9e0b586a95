"""The application: its routes, its errors, and the gate in front of both."""

from __future__ import annotations

import json
from collections.abc import Collection
from importlib.metadata import version

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from parlant_core.api import access, agents, channels, customers, events, sessions
from parlant_core.api.backend import Backend
from parlant_core.errors import Conflict, NotFound, StoreError
from parlant_core.limits import MAX_REQUEST_BYTES

_STATUS = {NotFound: 404, Conflict: 409, StoreError: 503}
_TOO_LARGE = f"The request body is larger than {MAX_REQUEST_BYTES:,} bytes."


def create_app(backend: Backend, admin_key: str | None) -> ASGIApp:
    # FastAPI's own documentation pages load their scripts from other people's servers.
    app = FastAPI(
        title="parlant-channels", version=version("parlant-channels"), docs_url=None, redoc_url=None
    )
    # Routes are tried in order, so the busiest come first.
    for module in (events, sessions, customers, agents):
        module.add_routes(app, backend)
    signed_paths = channels.add_routes(app, backend)

    @app.get("/healthz", tags=["server"])
    async def check_health() -> dict[str, str]:
        return {"status": "ok"}

    for kind in _STATUS:
        app.add_exception_handler(kind, _known_error)
    app.add_exception_handler(RequestValidationError, _invalid_request)
    app.add_exception_handler(Exception, _unknown_error)
    return _Gate(app, admin_key, {"/healthz", *signed_paths})


async def _known_error(request: Request, error: Exception) -> Response:
    return JSONResponse({"detail": str(error)}, _STATUS[type(error)])


async def _invalid_request(request: Request, error: Exception) -> Response:
    """FastAPI's own answer echoes the input, which may be huge or impossible to encode."""
    assert isinstance(error, RequestValidationError)
    problems = [
        {name: problem[name] for name in ("type", "loc", "msg")} for problem in error.errors()
    ]
    return Response(json.dumps({"detail": problems[:20]}), 422, media_type="application/json")


async def _unknown_error(request: Request, error: Exception) -> Response:
    return JSONResponse({"detail": "Internal error; the server's log has the cause."}, 500)


class _Gate:
    def __init__(self, app: ASGIApp, admin_key: str | None, open_paths: Collection[str]) -> None:
        self._app = app
        self._admin_key = admin_key
        self._open_paths = open_paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        is_open = self._admin_key and scope["path"] in self._open_paths
        refusal = None if is_open else access.refusal(headers, self._admin_key)
        if not refusal and int(headers.get(b"content-length", 0)) > MAX_REQUEST_BYTES:
            refusal = 413, _TOO_LARGE
        if refusal:
            status, reason = refusal
            challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
            await JSONResponse({"detail": reason}, status, challenge)(scope, receive, send)
            return
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_REQUEST_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        await self._app(scope, receive_within_limit, send)
