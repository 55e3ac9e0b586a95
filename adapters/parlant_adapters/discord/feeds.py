"""Each channel's messages in order and without gaps: what was missed first, then what is live."""

from __future__ import annotations

import asyncio
import itertools
import logging
from collections import OrderedDict
from dataclasses import dataclass, field

import discord

from parlant_adapters.discord.connection import PAGE, Connection
from parlant_adapters.discord.cursors import Cursors
from parlant_adapters.discord.intake import Intake
from parlant_adapters.discord.places import Place
from parlant_adapters.discord.posts import Post, read_post
from parlant_adapters.discord.retry import persist
from parlant_adapters.discord.settings import Policy
from parlant_core import StoreError

logger = logging.getLogger(__name__)

_ATTEMPTS = 5
_REMEMBERED_IDS = 4096


@dataclass
class _Feed:
    id: int
    guild: discord.Guild | None
    place: Place | None = None
    waiting: dict[int, Post | None] = field(default_factory=dict)
    """Live messages by id; None for one that could not be read."""
    is_paging: bool = False
    moved: asyncio.Event = field(default_factory=asyncio.Event)

    def report_progress(self) -> None:
        self.moved.set()
        self.moved.clear()


class Feeds:
    def __init__(
        self,
        connection: Connection,
        policy: Policy,
        cursors: Cursors,
        intake: Intake,
        tasks: asyncio.TaskGroup,
    ) -> None:
        self._connection = connection
        self._policy = policy
        self._cursors = cursors
        self._intake = intake
        self._tasks = tasks
        self._busy: dict[int, _Feed] = {}
        self._handled: OrderedDict[int, None] = OrderedDict()
        # Bounded, since a long absence would otherwise run into Discord's global rate limit.
        self._readers = asyncio.Semaphore(4)
        self.gapless: set[int] = set()
        """Channels whose every unread message is in `waiting`. Others read history first."""

    def add(self, channel: int, guild: discord.Guild | None, id: int, post: Post | None) -> None:
        self._feed(channel, guild).waiting[id] = post

    def catch_up(self, place: Place) -> None:
        self.gapless.discard(place.id)
        self._feed(place.id, place.guild).place = place

    def oldest_unhandled(self) -> int | None:
        """Among server channels. 0 while one has a gap of unknown extent."""
        feeds = [feed for feed in self._busy.values() if feed.guild]
        if any(map(self._has_gap, feeds)):
            return 0
        return min((id for feed in feeds for id in feed.waiting), default=None)

    def _has_gap(self, feed: _Feed) -> bool:
        return feed.is_paging or feed.id not in self.gapless

    def _feed(self, id: int, guild: discord.Guild | None) -> _Feed:
        if id not in self._busy:
            self._busy[id] = _Feed(id, guild)
            self._tasks.create_task(self._drain(self._busy[id]))
        return self._busy[id]

    async def _drain(self, feed: _Feed) -> None:
        what = f"read Discord channel {feed.id}"
        place = feed.place = feed.place or await persist(what, lambda: self._locate(feed))
        if place and place.is_allowed(self._policy):
            while feed.waiting or feed.id not in self.gapless:
                if feed.id in self.gapless:
                    id = min(feed.waiting)
                    await self._handle(feed, place, id, feed.waiting[id])
                else:
                    self.gapless.add(feed.id)
                    feed.is_paging = True
                    await persist(what, lambda: self._page(feed, place))
                    feed.is_paging = False
                    feed.report_progress()
        del self._busy[feed.id]
        feed.report_progress()

    async def _locate(self, feed: _Feed) -> Place | None:
        if not feed.guild:
            return Place(feed.id)
        if cached := feed.guild.get_channel_or_thread(feed.id):
            return Place(feed.id, cached)
        try:
            async with self._connection.rest():
                return Place(feed.id, await feed.guild.fetch_channel(feed.id))
        except (discord.Forbidden, discord.NotFound):
            logger.warning("Discord channel %s is gone or closed to the bot", feed.id)
            return None

    async def _page(self, feed: _Feed, place: Place) -> None:
        if not place.guild:
            await self._cursors.remember_dm(place)
        while True:
            try:
                async with self._readers:
                    after = self._cursors.position(place)
                    page = await self._connection.history(place.id, after=after)
            except (discord.Forbidden, discord.NotFound):
                logger.warning("Cannot read what was missed in Discord channel %s", place.id)
                return
            for payload in page:
                id = int(payload["id"])
                # A live message that has since been deleted is in no page, and keeps its turn.
                for earlier in sorted(other for other in feed.waiting if other < id):
                    await self._handle(feed, place, earlier, feed.waiting[earlier])
                await self._handle(feed, place, id, feed.waiting.get(id) or read_post(payload))
            if len(page) < PAGE:
                return

    async def _handle(self, feed: _Feed, place: Place, id: int, post: Post | None) -> None:
        if id not in self._handled and (post is None or post.is_from_a_person):
            await self._wait_for_starter(place)
            attempts = itertools.count(1)
            await persist(
                f"store Discord message {id}", lambda: self._store(place, id, post, next(attempts))
            )
            self._handled[id] = None
            if len(self._handled) > _REMEMBERED_IDS:
                self._handled.popitem(last=False)
        self._cursors.passed(place, id)
        feed.waiting.pop(id, None)
        feed.report_progress()

    async def _store(self, place: Place, id: int, post: Post | None, attempt: int) -> None:
        mark = self._cursors.mark(place, id)
        if post is None:
            await self._intake.give_up(place, id, None, "Discord sent a malformed message", mark)
            return
        try:
            if await self._intake.take(place, post, mark):
                self.gapless.add(post.id)
        except Exception as error:
            if attempt < _ATTEMPTS or isinstance(error, StoreError):
                raise
            reason = f"the message could not be taken in ({type(error).__name__})"
            await self._intake.give_up(place, id, post, reason, mark)
            logger.exception("Gave up on Discord message %s", id)

    async def _wait_for_starter(self, place: Place) -> None:
        """A thread's first message, which has the thread's id, is in the parent channel's feed."""
        while place.thread and (parent := self._busy.get(place.thread.parent_id)):
            is_unread = not parent.place or self._cursors.position(parent.place) < place.id
            if place.id not in parent.waiting and not (self._has_gap(parent) and is_unread):
                return
            await parent.moved.wait()
