"""Wiring and lifetime for channels whose agent lives on another server."""

from __future__ import annotations

import asyncio
import logging
from typing import TYPE_CHECKING, Self

from mapping_store import Database
from parlant_core.channels.binding import Binding
from parlant_core.channels.contract import Channel, Destination
from parlant_core.channels.inbox import Identify
from parlant_core.channels.oversight import ChannelOversight
from parlant_core.channels.switchboard import Switchboard
from parlant_core.errors import SetupError
from parlant_core.housekeeping import keep_house
from parlant_core.lifetime import GRACE_SECONDS, Lifetime
from parlant_core.link import ChannelOutlet
from parlant_core.logs import log_to_stderr
from parlant_core.notices import Notices
from parlant_core.remote.settings import AdminKey, RemoteSettings
from parlant_core.tasks import Tasks

if TYPE_CHECKING:
    from parlant_core.remote.client import Client

logger = logging.getLogger(__name__)

_CHECK_SECONDS = 5


class RemoteServer(ChannelOversight, Lifetime):
    """The `async with` block configures. Leaving it relays until SIGINT, SIGTERM or `stop`."""

    def __init__(
        self,
        url: str | None = None,
        admin_api_key: str | None = None,
        database_url: str | None = None,
        *,
        host: str | None = None,
        port: int | None = None,
        stall_seconds: float = 120,
        retention_days: float | None = None,
    ) -> None:
        """`host` and `port` are for channels with an HTTP route. docs/remote.md has the rest."""
        self._settings = RemoteSettings.load(
            url=url, database_url=database_url, host=host, port=port, retention_days=retention_days
        )
        self._key = AdminKey.load(admin_api_key=admin_api_key or None).admin_api_key
        self._stall_seconds = stall_seconds
        database = Database(self._settings.database_url.get_secret_value())
        Lifetime.__init__(self)
        ChannelOversight.__init__(self, database, Switchboard(database, self._stop_with))
        self._answering_unverified: set[str] = set()
        self.url: str | None = None
        """Where the channels' HTTP routes listen, if there are any."""

    async def __aenter__(self) -> Self:
        log_to_stderr()
        await self._database.open()
        self._resources.push_async_callback(self._database.close)
        return self

    async def add_channel(
        self,
        channel: Channel,
        *,
        agent: str,
        identify: Identify | None = None,
        handoff_to: Destination | None = None,
        notices: Notices | None = None,
        answer_unverified: bool = False,
    ) -> None:
        """Have the server's agent with that id answer a channel.

        Stock Parlant cannot withhold tools, so there an unverified sender goes to a person
        unless `answer_unverified` is set.
        """
        if self._started:
            raise SetupError("add channels before starting")
        self._switchboard.add(Binding(channel, agent, notices or Notices(), handoff_to), identify)
        if answer_unverified:
            self._answering_unverified.add(channel.name)

    async def _open(self) -> None:
        # Most programs that import us never relay, and need not load an HTTP client for it.
        from parlant_core.remote.client import Client
        from parlant_core.remote.context import ChannelContext
        from parlant_core.remote.relay import Relay
        from parlant_core.remote.transport import Transport

        database, switchboard = self._database, self._switchboard
        key = self._key.get_secret_value() if self._key else None
        transport = Transport(self._settings.url, key)
        self._resources.push_async_callback(transport.close)
        client = Client(transport)
        await self._check(client)
        audience = ChannelOutlet(database, switchboard).audience
        contexts = {
            name: ChannelContext(
                database,
                client,
                binding,
                audience,
                name in self._answering_unverified,
                self._stall_seconds,
            )
            for name, binding in switchboard.bindings.items()
        }
        relay = Relay(database, client, switchboard, contexts)
        if switchboard.http_channels():
            await self._listen()
        self._resources.push_async_callback(switchboard.stop, GRACE_SECONDS)
        self._resources.push_async_callback(relay.stop)
        await relay.start()
        await switchboard.start()
        chores = Tasks()
        self._resources.push_async_callback(chores.stop)
        chores.start(keep_house(database, self._settings.retention_days))

    async def _check(self, client: Client) -> None:
        """A wrong key or agent stops us now. A server that is down does not."""
        from parlant_core.remote.transport import Refused, Unavailable

        try:
            async with asyncio.timeout(_CHECK_SECONDS):
                known = await client.agent_ids()
        except (Unavailable, Refused, TimeoutError) as error:
            if isinstance(error, Unavailable) and error.status in (401, 403):
                raise SetupError(
                    "the server turned us away. Set PARLANT_ADMIN_API_KEY to its admin key."
                ) from None
            reason = str(error) or "it does not answer"
            logger.warning("Starting without the server at PARLANT_REMOTE_URL: %s", reason)
            return
        for binding in self._switchboard.bindings.values():
            if (agent := binding.intake.agent_id) not in known:
                choices = ", ".join(map(repr, known)) or "none"
                raise SetupError(f"the server has no agent with the id {agent!r}; it has {choices}")

    async def _listen(self) -> None:
        from parlant_core.api.app import create_channels_app
        from parlant_core.api.listener import HttpListener

        app, settings = create_channels_app(self._switchboard), self._settings
        listener = HttpListener(app, settings.host, settings.port, "PARLANT_REMOTE_")
        self.url = listener.url
        self._resources.push_async_callback(listener.stop)
        await listener.start()
        logger.info("Channel routes are served at %s", self.url)
