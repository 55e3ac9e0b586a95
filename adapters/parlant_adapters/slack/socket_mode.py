"""Keeps one Socket Mode connection open."""

import asyncio
import logging
import time
from collections.abc import Callable
from typing import NoReturn

from slack_bolt.async_app import AsyncApp, AsyncBoltRequest
from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.socket_mode.async_client import AsyncBaseSocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest

from parlant_adapters.slack.api import Api, BadToken, Json, Refused, library_logger
from parlant_core import SetupError

logger = logging.getLogger(__name__)

_CONNECT_SECONDS = 15
_STEADY_SECONDS = 10
_WATCH_SECONDS = 0.2


async def socket_url(api: Api, app_token: str) -> str:
    try:
        answer = await api.attempt(
            "apps.connections.open", lambda: api.client.apps_connections_open(app_token=app_token)
        )
    except (BadToken, Refused) as error:
        raise SetupError(
            f"Slack refused the app token ({error.code}). On the app's Basic Information page,"
            " create an app-level token with the connections:write scope, and set app_token"
            " (SLACK_APP_TOKEN) to it."
        ) from None
    return str(answer["url"])


async def stay_connected(
    api: Api,
    app: AsyncApp,
    app_token: str,
    on_hello: Callable[[], None],
    on_closed: Callable[[], None],
) -> NoReturn:
    """Reconnect at once after a steady connection; leave other trouble to the core's backoff."""
    while True:
        url = await socket_url(api, app_token)
        opened = time.monotonic()
        connection = _Connection(api, app, app_token, on_hello)
        await connection.run(url)
        if connection.farewell == "link_disabled":
            raise SetupError("Socket Mode is off for this Slack app. Turn it on in its settings.")
        planned = connection.farewell in ("warning", "refresh_requested")
        if not planned and time.monotonic() - opened < _STEADY_SECONDS:
            raise ConnectionError(f"Slack closed the socket ({connection.farewell or 'no reason'})")
        on_closed()


class _Connection(SocketModeClient):
    """One socket. The library would reconnect for ever, even with a revoked token or spent URL."""

    def __init__(
        self, api: Api, app: AsyncApp, app_token: str, on_hello: Callable[[], None]
    ) -> None:
        super().__init__(app_token, logger=library_logger, web_client=api.client, ping_interval=10)
        self.proxy = api.client.proxy
        self.farewell: str | None = None
        self._app = app
        self._on_hello = on_hello
        self._ended = asyncio.Event()
        self.socket_mode_request_listeners.append(self._dispatch)

    async def run(self, url: str) -> None:
        self.wss_uri = url
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                await self.connect()  # type: ignore[no-untyped-call]
            # The library has no callback for a connection that breaks without a closing frame.
            while not self._ended.is_set() and await self.is_connected():
                await asyncio.sleep(_WATCH_SECONDS)
        finally:
            # A half-closed socket would go on swallowing the app's events.
            await asyncio.shield(self.close())  # type: ignore[no-untyped-call]

    async def connect_to_new_endpoint(self, force: bool = False) -> None:
        self._ended.set()

    async def run_message_listeners(self, message: Json, raw_message: str) -> None:
        if message.get("type") == "disconnect":
            self.farewell = message.get("reason")
        elif message.get("type") == "hello":
            self._on_hello()
            if (count := message.get("num_connections", 1)) > 1:
                logger.warning(
                    "This Slack app has %d open sockets, and each event goes to only one. Stop any"
                    " other program that uses its app token.",
                    count,
                )
        await super().run_message_listeners(message, raw_message)

    async def _dispatch(self, _: AsyncBaseSocketModeClient, request: SocketModeRequest) -> None:
        parsed = AsyncBoltRequest(mode="socket_mode", body=request.payload)
        if (await self._app.async_dispatch(parsed)).status == 200 and not self.closed:
            await self.send_socket_mode_response({"envelope_id": request.envelope_id})
