"""discord.py's client, fitted for unattended use. Every use of its internals is in this file."""

from __future__ import annotations

import logging
import sys
import time
from asyncio import sleep
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Protocol

import aiohttp
import discord

logger = logging.getLogger(__name__)

INTENTS = discord.Intents(guilds=True, guild_messages=True, dm_messages=True, message_content=True)
_STEADY_SECONDS = 10
_FREE_RESUMES = 3
# discord.py allows a minute for the pause and the connection together.
_LONGEST_PAUSE_SECONDS = 30
_server_errors: ContextVar[list[int]] = ContextVar("discord_server_errors")


@contextmanager
def doubt_after_server_errors() -> Iterator[None]:
    """discord.py repeats a request after a 5xx, and raises only what became of the last try.

    The first may have taken effect, so a refusal after it does not show that nothing was done.
    """
    statuses: list[int] = []
    token = _server_errors.set(statuses)
    try:
        yield
    except Exception as error:
        if statuses:
            raise ConnectionError(f"Discord failed with status {statuses[0]}") from error
        raise
    finally:
        _server_errors.reset(token)


async def _note_server_error(_: object, __: object, end: aiohttp.TraceRequestEndParams) -> None:
    if end.response.status >= 500:
        _server_errors.get([]).append(end.response.status)


class Events(Protocol):
    """Called in the gateway's order, which discord.py's `on_` handlers do not keep."""

    def session_started(self, client: discord.Client) -> None: ...

    def session_resumed(self) -> None: ...

    def socket_closed(self) -> None: ...

    def server_arrived(self, guild: discord.Guild) -> None: ...

    def message_arrived(self, payload: dict[str, Any]) -> None: ...


class NoSession(ConnectionError):
    """There is no gateway session to resume."""


class Client(discord.Client):
    def __init__(self) -> None:
        # A text bot has no use for two start-up warnings about voice libraries.
        discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
        trace = aiohttp.TraceConfig()
        trace.on_request_end.append(_note_server_error)
        super().__init__(
            intents=INTENTS,
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            max_ratelimit_timeout=30,
            http_trace=trace,
        )
        self.events: Events | None = None
        self.identified_at: float | None = None
        self._opened_at = float("-inf")
        self._quick_resumes = 0
        self._open_socket = self.http.ws_connect
        self.http.ws_connect = self._open_socket_in_time  # type: ignore[method-assign]
        parsers = self._connection.parsers
        for event, parse in parsers.items():
            parsers[event] = self._parser(event, parse)

    async def _open_socket_in_time(self, url: str, *, compress: int = 0) -> Any:
        """Left alone, discord.py resumes without a pause, however often Discord hangs up."""
        is_quick = self.ws and time.monotonic() - self._opened_at < _STEADY_SECONDS
        self._quick_resumes = self._quick_resumes + 1 if is_quick else 0
        if (excess := self._quick_resumes - _FREE_RESUMES) > 0:
            await sleep(min(2 ** (excess - 1), _LONGEST_PAUSE_SECONDS))
        socket = await self._open_socket(url, compress=compress)
        self._opened_at = time.monotonic()
        return socket

    def _parser(self, event: str, parse: Callable[[Any], None]) -> Callable[[Any], None]:
        def guarded(payload: Any) -> None:
            try:
                if event != "MESSAGE_CREATE":
                    parse(payload)
                if self.events:
                    self._report(self.events, event, payload)
            except Exception:
                if event == "READY":
                    raise
                logger.exception("Passed over a malformed %s event from Discord", event)

        return guarded

    def _report(self, events: Events, event: str, payload: Any) -> None:
        if event == "MESSAGE_CREATE":
            events.message_arrived(payload)
        elif event == "READY":
            events.session_started(self)
        elif event == "RESUMED":
            events.session_resumed()
        elif event == "GUILD_CREATE":
            guild = self.get_guild(int(payload["id"]))
            if guild and not guild.unavailable:
                events.server_arrived(guild)

    def dispatch(self, event: str, /, *args: Any, **kwargs: Any) -> None:
        if event == "disconnect":
            if self.events:
                self.events.socket_closed()
            is_fatal = isinstance(sys.exception(), discord.ConnectionClosed)
            # Left alone, discord.py identifies again every five seconds, whatever the allowance.
            if not is_fatal and not (self.ws and self.ws.session_id):
                raise NoSession(f"no session with Discord's gateway ({sys.exception()!r})")
        super().dispatch(event, *args, **kwargs)

    async def before_identify_hook(self, shard_id: int | None, *, initial: bool = False) -> None:
        self.identified_at = time.monotonic()

    async def leave_gateway(self) -> None:
        """Close the socket and keep the REST session, which replies may still be using."""
        socket, self.ws = self.ws, None  # type: ignore[assignment]
        self.events = None
        if waiting := self._connection._ready_task:
            waiting.cancel()
        if socket:
            await socket.close(code=1000)

    def release_global_limit(self) -> None:
        """A request cancelled while it waits out a global 429 would block all later ones."""
        self.http._global_over.set()
