"""The REST calls that agent tests make."""

from __future__ import annotations

from typing import Any, TypeAlias

import httpx2

Json: TypeAlias = dict[str, Any]

_POLL_SECONDS = 30
_FINAL = ("ready", "cancelled", "error")
__tracebackhide__ = True


class ServerError(Exception):
    """The server under test cannot be reached, or refused a request."""


class Client:
    def __init__(self, url: str, admin_api_key: str | None) -> None:
        headers = {"Authorization": f"Bearer {admin_api_key}"} if admin_api_key else {}
        self._url = url
        self._http = httpx2.AsyncClient(base_url=url, headers=headers, timeout=_POLL_SECONDS * 2)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def call(self, method: str, path: str, **options: Any) -> Any:
        try:
            response = await self._http.request(method, path, **options)
        except httpx2.TransportError as error:
            raise ServerError(f"no answer from {self._url}: {error!r}. Is it running?") from None
        if response.status_code == 504 and path.endswith("/events") and method == "GET":
            return []
        if response.status_code == 401:
            raise ServerError(
                f"{self._url} wants its admin key: set PARLANT_ADMIN_API_KEY, or pass "
                "Suite(admin_api_key=...)."
            )
        if not response.is_success:
            raise ServerError(f"{method} {path}: {response.status_code} {response.text[:500]}")
        return response.json() if response.content else None

    async def post_message(self, session_id: str, source: str, text: str) -> Json:
        body = {"kind": "message", "source": source, "message": text}
        event: Json = await self.call("POST", f"/sessions/{session_id}/events", json=body)
        return event

    async def events(self, session_id: str, wait: float = 0, **filters: Any) -> list[Json]:
        query = filters | {"wait_for_data": wait}
        events: list[Json] = await self.call("GET", f"/sessions/{session_id}/events", params=query)
        return events

    async def final_status(self, session_id: str, trace_id: str) -> Json:
        """Wait for the event that ends a trace."""
        offset = 0
        while True:
            for event in await self.events(
                session_id, _POLL_SECONDS, trace_id=trace_id, kinds="status", min_offset=offset
            ):
                if event["data"]["status"] in _FINAL:
                    return event
                offset = event["offset"] + 1
