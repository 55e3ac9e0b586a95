"""The REST calls that the relay makes. They work on our server and on stock Parlant 3."""

from __future__ import annotations

from typing import Any
from urllib.parse import quote

import httpx2

from mapping_store.common import Row
from mapping_store.mirrors import lasting_mode
from parlant_core.api.protocol import MAX_NAME_CHARS, MAX_TITLE_CHARS
from parlant_core.remote.responses import Changes, Named, RemoteEvent, RemoteSession, parse
from parlant_core.remote.transport import Transport, Unavailable, store_of

# Shorter than the idle time-out of common proxies.
POLL_SECONDS = 25


class Client:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._call = transport.call

    @property
    def may_poll(self) -> bool:
        return not self._transport.polls.locked()

    async def agent_ids(self) -> list[str]:
        return [agent.id for agent in parse(list[Named], await self._call("GET", "/agents"))]

    async def ensure_customer(self, id: str, name: str) -> None:
        if (await self._call("GET", f"/customers/{quote(id, safe='')}", also=(404,))).is_success:
            return
        body = {"id": id, "name": name[:MAX_NAME_CHARS]}
        response = await self._call("POST", "/customers", json=body, also=(409, 500))
        # Stock Parlant answers a duplicate with 500, and cannot look up an id that has a slash.
        if response.status_code == 500:
            everyone = parse(list[Named], await self._call("GET", "/customers"))
            if not any(customer.id == id for customer in everyone):
                raise Unavailable("the server could not create the customer", 500)

    async def create_session(self, body: dict[str, Any]) -> tuple[str, str | None]:
        """The session's id, and that of the server's database if the server is ours."""
        response = await self._call("POST", "/sessions", json=body)
        return parse(Named, response).id, store_of(response)

    async def mode(self, session: str) -> str:
        found = parse(RemoteSession, await self._on(session, "GET"))
        return lasting_mode(found.mode, found.resumes_on_message)

    async def update(self, session: str, **changes: Any) -> None:
        await self._on(session, "PATCH", json=changes)

    async def post(self, session: str, body: dict[str, Any], key: str) -> RemoteEvent:
        headers = {"Idempotency-Key": key}
        response = await self._on(session, "POST", "/events", json=body, headers=headers)
        return parse(RemoteEvent, response)

    async def request_turn(self, session: str) -> None:
        await self._on(session, "POST", "/events", json={"kind": "message", "source": "ai_agent"})

    async def retract(self, session: str, trace_id: str) -> None:
        await self._on(session, "DELETE", f"/replies/{quote(trace_id, safe='')}")

    async def events(self, session: str, min_offset: int, wait: int = 0) -> list[RemoteEvent]:
        query = {"min_offset": min_offset, "wait_for_data": wait}
        timed_out = (504,) if wait else ()
        response = await self._on(
            session, "GET", "/events", params=query, wait=wait, also=timed_out
        )
        return parse(list[RemoteEvent], response) if response.is_success else []

    async def upload(self, session: str, file: Row) -> str:
        about = {
            "filename": file.filename[:MAX_TITLE_CHARS],
            "media_type": file.media_type[:MAX_TITLE_CHARS],
        }
        content = bytes(file.content)
        response = await self._on(session, "POST", "/attachments", params=about, content=content)
        return parse(Named, response).id

    async def download(self, session: str, id: str) -> bytes:
        return (await self._on(session, "GET", f"/attachments/{quote(id, safe='')}")).content

    async def changes(self, cursor: str | None) -> Changes:
        query = {"cursor": cursor or "", "wait_for_data": POLL_SECONDS}
        return parse(Changes, await self._call("GET", "/changes", params=query, wait=POLL_SECONDS))

    async def _on(
        self, session: str, method: str, path: str = "", **options: Any
    ) -> httpx2.Response:
        url = f"/sessions/{quote(session, safe='')}{path}"
        return await self._call(method, url, session=session, **options)
