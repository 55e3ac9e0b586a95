"""Turns gateway events into work for the feeds, and finds the channels that have a backlog."""

from __future__ import annotations

import asyncio
import logging
from contextlib import suppress
from functools import partial
from typing import Any

import discord
from discord.utils import time_snowflake

from parlant_adapters.discord.checks import invite_url
from parlant_adapters.discord.connection import Connection
from parlant_adapters.discord.cursors import Cursors
from parlant_adapters.discord.feeds import Feeds
from parlant_adapters.discord.intake import Intake
from parlant_adapters.discord.places import Place
from parlant_adapters.discord.posts import read_post
from parlant_adapters.discord.retry import persist
from parlant_adapters.discord.settings import Policy
from parlant_core.channels import Inbox

logger = logging.getLogger(__name__)

FLOOR_SECONDS = 30.0
LATE_EVENT_SECONDS = 60
"""How far one channel's events may trail another's."""


async def listen(connection: Connection, policy: Policy, inbox: Inbox) -> None:
    cursors = await Cursors.load(inbox)
    try:
        async with asyncio.TaskGroup() as tasks:
            listener = _Listener(connection, policy, inbox, cursors, tasks)
            tasks.create_task(listener.keep_raising_floor())
            await connection.follow_gateway(listener)
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


class _Listener:
    _client: discord.Client

    def __init__(
        self,
        connection: Connection,
        policy: Policy,
        inbox: Inbox,
        cursors: Cursors,
        tasks: asyncio.TaskGroup,
    ) -> None:
        self._connection = connection
        self._policy = policy
        self._inbox = inbox
        self._cursors = cursors
        self._tasks = tasks
        self._feeds = Feeds(connection, policy, cursors, Intake(connection, policy, inbox), tasks)
        self._searches = 0
        self._newest = 0

    def session_started(self, client: discord.Client) -> None:
        self._client = client
        self._feeds.gapless.clear()
        for id in self._cursors.recent_dms():
            self._feeds.catch_up(Place(id))
        level = logging.INFO if client.guilds else logging.WARNING
        logger.log(level, "Add the Discord bot to a server: %s", invite_url(client))
        self._inbox.connected()

    def session_resumed(self) -> None:
        self._inbox.connected()

    def socket_closed(self) -> None:
        self._inbox.report("reconnecting", "the connection to Discord's gateway is down")

    def server_arrived(self, guild: discord.Guild) -> None:
        parents = []
        channels: list[discord.abc.GuildChannel | discord.Thread] = [
            *guild.channels,
            *guild.threads,
        ]
        for channel in channels:
            place = Place(channel.id, channel)
            if not place.is_allowed(self._policy) or not place.permits("view_channel"):
                continue
            if isinstance(channel, discord.TextChannel | discord.ForumChannel):
                parents.append(channel)
            if isinstance(channel, discord.abc.Messageable):
                latest = getattr(channel, "last_message_id", None) or 0
                self._newest = max(self._newest, latest)
                if latest > self._cursors.position(place):
                    self._feeds.catch_up(place)
                else:
                    self._feeds.gapless.add(place.id)
        self._searches += 1
        self._tasks.create_task(self._search_archives(parents))

    def message_arrived(self, payload: dict[str, Any]) -> None:
        id, post = int(payload["id"]), read_post(payload)
        self._newest = max(self._newest, id)
        if post is None or post.is_from_a_person:
            guild = None
            if server := payload.get("guild_id"):
                guild = self._client.get_guild(int(server))
                if guild is None:
                    return  # Caught up when the server arrives.
            self._feeds.add(int(payload["channel_id"]), guild, id, post)

    async def keep_raising_floor(self) -> None:
        while True:
            await asyncio.sleep(FLOOR_SECONDS)
            await persist("save the Discord cursor", self._raise_floor)

    async def _raise_floor(self) -> None:
        """Goes by ids that the gateway delivered, not by the clock: a dead socket looks quiet."""
        if not self._newest or self._searches or any(g.unavailable for g in self._client.guilds):
            return
        floor = self._newest - (LATE_EVENT_SECONDS * 1000 << 22)
        oldest = self._feeds.oldest_unhandled()
        await self._cursors.raise_floor(floor if oldest is None else min(floor, oldest - 1))

    async def _search_archives(
        self, parents: list[discord.TextChannel | discord.ForumChannel]
    ) -> None:
        """The gateway lists open threads only, and one may have closed while we were away."""
        for parent in parents:
            if Place(parent.id, parent).permits("read_message_history"):
                what = f"list the closed threads of Discord channel {parent.id}"
                await persist(what, partial(self._search_archive, parent))
        self._searches -= 1

    async def _search_archive(self, parent: discord.TextChannel | discord.ForumChannel) -> None:
        floor = self._cursors.floor(Place(parent.id, parent))
        threads = []
        with suppress(discord.Forbidden, discord.NotFound):
            async with self._connection.rest():
                async for thread in parent.archived_threads(limit=None):
                    if time_snowflake(thread.archive_timestamp, high=True) < floor:
                        break
                    threads.append(thread)
                if isinstance(parent, discord.TextChannel) and not parent.is_news():
                    threads += [t async for t in parent.archived_threads(private=True, joined=True)]
        for thread in threads:
            place = Place(thread.id, thread)
            if (thread.last_message_id or 0) > self._cursors.position(place):
                self._feeds.catch_up(place)
