"""What stands in front of every route: who may call, and how much they may send."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import TypeAlias

from fastapi import HTTPException
from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from parlant_core.limits import MAX_ATTACHMENT_BYTES, MAX_REQUEST_BYTES

Refuse: TypeAlias = Callable[[str, Mapping[bytes, bytes]], tuple[int, str] | None]
"""From a path and headers, the status and reason with which to turn a request away, if any."""

_UPLOAD = re.compile(r"/sessions/[^/]+/attachments")


class Gate:
    def __init__(self, app: ASGIApp, refuse: Refuse) -> None:
        self._app = app
        self._refuse = refuse

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        limit = MAX_ATTACHMENT_BYTES if _UPLOAD.fullmatch(scope["path"]) else MAX_REQUEST_BYTES
        refusal = self._refuse(scope["path"], headers)
        if not refusal and int(headers.get(b"content-length", 0)) > limit:
            refusal = _too_large(limit)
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
            if received > limit:
                # Or the server would go on reading a body that may have no end.
                raise HTTPException(*_too_large(limit), headers={"Connection": "close"})
            return message

        await self._app(scope, receive_within_limit, send)


def _too_large(limit: int) -> tuple[int, str]:
    return 413, f"The request body is larger than {limit:,} bytes."
