"""Routes for the files of a session."""

from typing import Annotated
from urllib.parse import quote

from fastapi import FastAPI, Query, Request, Response
from pydantic import BaseModel

from mapping_store import attachments
from parlant_core.api.backend import Backend
from parlant_core.api.shapes import Title

_FILES = "/sessions/{session_id}/attachments"
_BYTES = "application/octet-stream"


class AttachmentOut(BaseModel):
    id: str
    filename: str
    media_type: str
    size: int
    url: str


def add_routes(app: FastAPI, backend: Backend) -> None:
    raw_body = {"requestBody": {"content": {_BYTES: {"schema": {"type": "string"}}}}}

    @app.post(_FILES, status_code=201, tags=["sessions"], openapi_extra=raw_body)
    async def upload_attachment(
        session_id: str,
        request: Request,
        filename: Annotated[Title, Query()],
        media_type: Annotated[Title, Query()] = _BYTES,
    ) -> AttachmentOut:
        """The body is the file. Name its id in a message's `attachments`."""
        file = (filename, media_type, await request.body())
        return AttachmentOut(**await backend.database.run(attachments.upload, session_id, file))

    @app.get(_FILES + "/{attachment_id}", tags=["sessions"], response_class=Response)
    async def download_attachment(session_id: str, attachment_id: str) -> Response:
        file = await backend.database.run(attachments.read, session_id, attachment_id)
        # Never the sender's media type: a browser must not run a customer's file as our page.
        headers = {
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(file.filename, safe='')}",
            "X-Content-Type-Options": "nosniff",
        }
        return Response(file.content, headers=headers, media_type=_BYTES)
