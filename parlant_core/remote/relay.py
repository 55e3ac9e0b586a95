"""Takes the scheduler's place: gives each session with news, here or there, one follower."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Mapping

from mapping_store import Database, Topic, mirrors, sessions
from mapping_store.mirrors import Link, lasting_mode
from parlant_core import backoff
from parlant_core.channels.switchboard import Switchboard
from parlant_core.errors import NotFound
from parlant_core.remote.client import Client
from parlant_core.remote.context import ChannelContext
from parlant_core.remote.follower import Follower
from parlant_core.remote.responses import Head
from parlant_core.remote.stock_watch import WATCHED_SECONDS
from parlant_core.remote.transport import Refused, Unavailable
from parlant_core.tasks import Tasks


class Relay:
    def __init__(
        self,
        database: Database,
        client: Client,
        switchboard: Switchboard,
        contexts: Mapping[str, ChannelContext],
    ) -> None:
        self._database = database
        self._client = client
        self._switchboard = switchboard
        self._contexts = contexts
        self._followers: dict[str, Follower] = {}
        self._linked: dict[str, tuple[str, int, str]] = {}
        """By the id of a session on our server: the mirror's id, offset read and mode."""
        self._remote_ids: dict[str, str] = {}
        self._any_linked = asyncio.Event()
        self._tasks = Tasks()

    async def start(self) -> None:
        self._database.signals.subscribe(Topic.EVENTS, self._wake)
        for id, link, has_work, modified_at in await self._database.run(mirrors.survey):
            self._note(id, link)
            on_stock = link.id and not link.to_our_server
            if has_work or (on_stock and time.time() - modified_at < WATCHED_SECONDS):
                self._wake(id)
        self._tasks.start(self._follow_changes())

    async def stop(self) -> None:
        self._database.signals.unsubscribe(Topic.EVENTS, self._wake)
        await self._tasks.stop()

    def _wake(self, session_id: str) -> None:
        if session_id not in self._followers:
            self._followers[session_id] = Follower(session_id, self._note)
            self._tasks.start(self._follow(session_id))
        self._followers[session_id].changed.set()

    async def _follow(self, session_id: str) -> None:
        try:
            session = await backoff.insist(lambda: self._database.run(sessions.read, session_id))
            # Sessions of a channel that this program no longer has stay put until it is back.
            if context := self._contexts.get(session.channel):
                await self._followers[session_id].run(context, self._switchboard)
        except NotFound:
            self._note(session_id, Link())
        finally:
            del self._followers[session_id]

    def _note(self, session_id: str, link: Link) -> None:
        self._linked.pop(self._remote_ids.pop(session_id, ""), None)
        if link.id and link.to_our_server:
            self._remote_ids[session_id] = link.id
            self._linked[link.id] = session_id, link.read, link.mode
            self._any_linked.set()

    async def _follow_changes(self) -> None:
        """One long poll for all sessions. Stock Parlant has no such feed, and never gets here."""
        await self._any_linked.wait()
        cursor, failures = None, 0
        unlisted: set[str] = set()
        while True:
            try:
                changes = await self._client.changes(cursor)
            except (Unavailable, Refused):
                failures += 1
                # Those who are waiting for a turn find out for themselves, and time the outage.
                for follower in self._followers.values():
                    follower.hear(None)
                await asyncio.sleep(backoff.delay(failures, longest=5))
                continue
            cursor, failures = changes.cursor, 0
            if changes.listing_begins:
                unlisted = set(self._linked)
            for head in changes.sessions:
                unlisted.discard(head.id)
                self._hear(head)
            for id in [*changes.deleted, *(() if changes.listing_continues else unlisted)]:
                if id in self._linked:
                    self._tell(self._linked[id][0], None)
            if not changes.listing_continues:
                unlisted = set()

    def _hear(self, head: Head) -> None:
        if head.id not in self._linked:
            return
        session_id, read, agreed = self._linked[head.id]
        mode = lasting_mode(head.mode, head.resumes_on_message)
        # What is noted of a session that has a follower may be about to change.
        if session_id in self._followers or head.next_offset > read or mode != agreed:
            self._tell(session_id, mode)

    def _tell(self, session_id: str, mode: str | None) -> None:
        self._wake(session_id)
        self._followers[session_id].hear(mode)
