"""A store's outbox and reports, from outside the program that owns it."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, Protocol
from urllib.parse import quote

import httpx2
from pydantic import TypeAdapter

from mapping_store import Database
from mapping_store.common import StoreInUse
from parlant_core.channels.records import OutboxEntry
from parlant_core.channels.switchboard import Switchboard
from parlant_core.directory import Directory
from parlant_core.errors import Conflict, NotFound, SetupError, StoreError
from parlant_core.settings import ServerSettings

__all__ = ["NoStore", "OutboxEntry", "Records", "open_records"]


class NoStore(StoreError):
    """No server has started on this database yet."""


class Records(Protocol):
    """The calls that `Server` has under the same names."""

    async def list_outbox(
        self, limit: int = 1000, *, state: str | None = None
    ) -> list[OutboxEntry]: ...

    async def retry_delivery(self, key: str) -> None: ...

    async def get_report(self, trace_id: str) -> dict[str, Any]: ...


@asynccontextmanager
async def open_records() -> AsyncIterator[Records]:
    """The configured store itself or, while a server has it locked, that server's REST API."""
    settings = ServerSettings.load()
    database = Database(settings.database_url.get_secret_value())
    if not await asyncio.to_thread(database.exists):
        raise NoStore(
            "There is no store yet. Run this in the agent's folder, or set PARLANT_DATABASE_URL."
        )
    async with AsyncExitStack() as stack:
        records: Records
        try:
            await database.open()
        except StoreInUse:
            if not (database.url_file and database.url_file.exists()):
                raise
            client = _client(database.url_file.read_text(), _admin_key(settings, database))
            records = _OverHttp(await stack.enter_async_context(client))
        else:
            stack.push_async_callback(database.close)
            records = Directory(database, Switchboard(database, _ignore), _ignore)
        yield records


def _ignore(_: object) -> None:
    pass


def _admin_key(settings: ServerSettings, database: Database) -> str:
    if settings.admin_api_key:
        return settings.admin_api_key.get_secret_value()
    generated = database.folder / "admin-api-key"
    return generated.read_text().strip() if generated.exists() else ""


def _client(url: str, key: str) -> httpx2.AsyncClient:
    url = url.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:")
    headers = {b"Authorization": f"Bearer {key}".encode()} if key else {}
    # The server is on this machine, so a proxy from the environment must not see the key.
    return httpx2.AsyncClient(base_url=url, headers=headers, timeout=30, trust_env=False)


class _OverHttp:
    def __init__(self, client: httpx2.AsyncClient) -> None:
        self._client = client

    async def list_outbox(
        self, limit: int = 1000, *, state: str | None = None
    ) -> list[OutboxEntry]:
        query: dict[str, Any] = {"limit": limit} | ({"state": state} if state else {})
        response = await self._call("GET", "/outbox", params=query)
        return TypeAdapter(list[OutboxEntry]).validate_json(response.content)

    async def retry_delivery(self, key: str) -> None:
        await self._call("POST", f"/outbox/{quote(key, safe='')}/retry")

    async def get_report(self, trace_id: str) -> dict[str, Any]:
        response = await self._call("GET", f"/debug/reports/{quote(trace_id, safe='')}")
        return dict(response.json())

    async def _call(self, method: str, path: str, **options: Any) -> httpx2.Response:
        where = self._client.base_url
        try:
            response = await self._client.request(method, path, **options)
        except httpx2.HTTPError as error:
            raise StoreError(
                f"Another process has the store locked, and {where} does not answer "
                f"({type(error).__name__}). If the agent is starting or stopping, try again."
            ) from None
        if response.is_success:
            return response
        if response.status_code in (401, 403):
            raise SetupError(f"Set PARLANT_ADMIN_API_KEY to the key of the agent at {where}.")
        if kind := {404: NotFound, 409: Conflict}.get(response.status_code):
            raise kind(response.json()["detail"])
        raise StoreError(f"{where} answered HTTP {response.status_code}: {response.text[:200]}")
