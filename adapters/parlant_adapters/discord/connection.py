"""One logged-in client for the gateway and for REST calls."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import aiohttp
import discord
from pydantic import SecretStr

from parlant_adapters.discord.client import Client, Events, NoSession
from parlant_core import SetupError

logger = logging.getLogger(__name__)

IDENTIFY_SECONDS = 5.0
"""Discord's least time between two new gateway sessions."""
_STEADY_SECONDS = 300.0
_SPARE_IDENTIFIES = 10
PAGE = 100

BAD_TOKEN = (
    "Discord refused the bot token. In the Developer Portal "
    "(https://discord.com/developers/applications) open your application, choose "
    "Bot > Reset Token, and put the new token in DISCORD_TOKEN."
)
MISSING_INTENT = (
    "The bot may not read messages. In the Developer Portal "
    "(https://discord.com/developers/applications) open your application and turn on "
    "Bot > Privileged Gateway Intents > Message Content Intent."
)
_FATAL_CLOSES = {
    4004: BAD_TOKEN,
    4011: "The bot is in so many servers that Discord requires sharding, which is not supported.",
    4013: MISSING_INTENT,
}


@contextmanager
def _hiding_the_token() -> Iterator[None]:
    """The repr of these errors holds the request's headers."""
    try:
        yield
    except aiohttp.ClientResponseError as error:
        raise ConnectionError(f"Discord's response was unusable ({type(error).__name__})") from None


class Connection:
    def __init__(self, token: SecretStr) -> None:
        self._token = token
        self._client: Client | None = None
        self._logging_in = asyncio.Lock()
        self._identified_at = float("-inf")
        self._pause = 0.0

    async def client(self) -> Client:
        async with self._logging_in:
            if self._client is None or self._client.is_closed():
                client = Client()
                try:
                    async with asyncio.timeout(30):
                        with _hiding_the_token():
                            await client.login(self._token.get_secret_value())
                except BaseException as error:
                    await client.close()
                    if isinstance(error, discord.LoginFailure):
                        raise SetupError(BAD_TOKEN) from None
                    raise
                self._client = client
            return self._client

    @asynccontextmanager
    async def rest(self, seconds: float = 50) -> AsyncIterator[Client]:
        """The client, for a limited time: discord.py sets no time limit of its own."""
        client = await self.client()
        async with asyncio.timeout(seconds):
            try:
                with _hiding_the_token():
                    yield client
            except asyncio.CancelledError:
                client.release_global_limit()
                raise

    async def history(
        self,
        channel: int,
        *,
        limit: int = PAGE,
        after: int | None = None,
        before: int | None = None,
    ) -> list[Any]:
        """One page of payloads, oldest first."""
        async with self.rest() as client:
            page = await client.http.logs_from(channel, limit, after=after, before=before)
        return sorted(page, key=lambda payload: int(payload["id"]))

    async def follow_gateway(self, events: Events) -> None:
        """Report events until cancelled. discord.py resumes a session; this starts new ones."""
        while True:
            await self._wait_to_identify()
            client = await self.client()
            client.events, client.identified_at = events, None
            try:
                await client.connect()
            except NoSession:
                if client.identified_at is None:
                    raise
                logger.info("Discord ended the gateway session; starting another")
            except discord.PrivilegedIntentsRequired:
                raise SetupError(MISSING_INTENT) from None
            except discord.ConnectionClosed as closed:
                reason = f"Discord closed the gateway for good, with code {closed.code}."
                raise SetupError(_FATAL_CLOSES.get(closed.code, reason)) from None
            finally:
                self._note_identify(client.identified_at)
                await client.leave_gateway()

    async def close(self) -> None:
        if self._client:
            await self._client.close()

    def _note_identify(self, at: float | None) -> None:
        if at is not None:
            was_steady = time.monotonic() - at > _STEADY_SECONDS
            doubled = min(2 * self._pause, _STEADY_SECONDS)
            self._pause = IDENTIFY_SECONDS if was_steady else max(IDENTIFY_SECONDS, doubled)
            self._identified_at = at

    async def _wait_to_identify(self) -> None:
        """Discord resets the token of a bot that starts too many sessions in a day."""
        await asyncio.sleep(max(0, self._identified_at + self._pause - time.monotonic()))
        # Discord's own count also covers a process that is restarted over and over.
        try:
            async with self.rest() as client:
                _, _, allowance = await client.http.get_bot_gateway()
        except discord.GatewayNotFound as error:
            if getattr(error.__cause__, "status", None) == 401:
                raise SetupError(BAD_TOKEN) from None
            raise
        left = allowance["remaining"]
        if left < 0.75 * allowance["total"]:
            wait = allowance["reset_after"] / 1000 / max(1, left - _SPARE_IDENTIFIES)
            logger.warning(
                "Discord allows this bot only %d more connections today; waiting %.0f s", left, wait
            )
            await asyncio.sleep(wait)
