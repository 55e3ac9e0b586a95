"""HTTP to the server, and what its errors mean."""

from __future__ import annotations

import asyncio
import logging
from typing import Any

import httpx2

from parlant_core.adapter_kit import is_loopback
from parlant_core.api.protocol import STORE_HEADER

logger = logging.getLogger(__name__)

# The pool looks over all its connections for each request, so more calls at once only cost CPU.
_CALLS_AT_ONCE = 64
# Well under the usual limit of 1,024 open files.
_POLLS_AT_ONCE = 384
_TIMEOUT_SECONDS = 60


class Unavailable(Exception):
    """The call may work later. The message holds nothing that the server wrote."""

    def __init__(self, reason: str, status: int | None = None) -> None:
        super().__init__(reason)
        self.status = status


class Refused(Exception):
    """The server will never take this request."""


class Gone(Exception):
    """The server has no such session."""

    def __init__(self, store: str | None) -> None:
        self.store = store


def store_of(response: httpx2.Response) -> str | None:
    store: str | None = response.headers.get(STORE_HEADER)
    return store


class Transport:
    def __init__(self, url: str, admin_key: str | None) -> None:
        connections = _CALLS_AT_ONCE + _POLLS_AT_ONCE
        # httpx's pool rescans itself for each request, which is slow past a few dozen at once.
        self._http = httpx2.AsyncClient(
            base_url=url,
            headers={"Authorization": f"Bearer {admin_key}"} if admin_key else None,
            limits=httpx2.Limits(
                max_connections=connections,
                max_keepalive_connections=connections,
                # Below the 5 s after which stock Parlant closes an idle connection.
                keepalive_expiry=4,
            ),
            trust_env=not is_loopback(httpx2.URL(url).host),
        )
        self._calls = asyncio.Semaphore(_CALLS_AT_ONCE)
        self.polls = asyncio.Semaphore(_POLLS_AT_ONCE)
        self._trouble: str | None = None

    async def close(self) -> None:
        await self._http.aclose()

    async def call(
        self,
        method: str,
        path: str,
        *,
        session: str | None = None,
        also: tuple[int, ...] = (),
        wait: float = 0,
        **options: Any,
    ) -> httpx2.Response:
        """`also` has the error statuses that the caller expects; `wait`, a long poll's length."""
        timeout = httpx2.Timeout(_TIMEOUT_SECONDS + wait, connect=5)
        try:
            async with self.polls if wait else self._calls:
                response = await self._http.request(method, path, timeout=timeout, **options)
        except httpx2.HTTPError as error:
            raise self._failed(f"the server cannot be reached ({type(error).__name__})") from None
        status = response.status_code
        if response.is_success or status in also:
            if self._trouble:
                logger.info("The server answers again")
            self._trouble = None
            return response
        if status == 404 and session and _is_about(response, session):
            raise Gone(store_of(response))
        if status in (400, 413, 422):
            raise Refused(f"the server refused it with status {status}")
        raise self._failed(f"the server answered with status {status}", status)

    def _failed(self, reason: str, status: int | None = None) -> Unavailable:
        if reason != self._trouble:
            logger.warning("Messages are kept and will be tried again: %s", reason)
        self._trouble = reason
        return Unavailable(reason, status)


def _is_about(response: httpx2.Response, session: str) -> bool:
    """A proxy with nothing behind it answers 404 too, and may quote the path."""
    is_json = "json" in response.headers.get("content-type", "")
    return is_json and f"'{session}'" in response.text
