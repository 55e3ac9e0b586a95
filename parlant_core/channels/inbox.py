"""A channel's way in. What a call stores is on disk when it returns: acknowledge afterwards."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, TypeAlias

from mapping_store import Database, cursors, inbound, received, skipped, threads
from mapping_store.cursors import Position
from mapping_store.inbound import Outcome
from parlant_core.channels.binding import Binding
from parlant_core.channels.contract import Address, Author, InboundMessage, Role
from parlant_core.channels.records import ChannelHealth
from parlant_core.limits import MAX_ATTACHMENT_BYTES, MAX_CONTEXT_CHARS, MAX_MESSAGE_CHARS
from parlant_core.slots import Slots
from parlant_core.tasks import result_of
from parlant_core.text import as_key, storable

logger = logging.getLogger(__name__)

Identify: TypeAlias = Callable[[Author], Awaitable[str | None] | str | None]


class Inbox:
    """Every storing call takes a `cursor`: any JSON value, saved in the same transaction.

    A channel that follows several feeds tells them apart by `cursor_name`.
    """

    def __init__(self, database: Database, binding: Binding, identify: Identify | None) -> None:
        self._database = database
        self._binding = binding
        self._name = binding.name
        self._identify = identify
        self._threads = Slots(1)
        self.is_connected = asyncio.Event()
        self.has_connected = False
        self.health = ChannelHealth(binding.name, "connecting", None, datetime.now(UTC))

    def connected(self) -> None:
        """Report that the channel is listening: a message sent from now on will arrive."""
        if not self.is_connected.is_set():
            logger.info("Channel %s is listening", self._name)
        self.has_connected = True
        self.report("listening")

    def report(self, state: str, error: str | None = None) -> None:
        """Set the channel's health. One that mends its own connection reports "reconnecting"."""
        (self.is_connected.set if state == "listening" else self.is_connected.clear)()
        since = self.health.since if state == self.health.state else datetime.now(UTC)
        self.health = ChannelHealth(self._name, state, error, since)

    async def accept(
        self, message: InboundMessage, *, cursor: Any = None, cursor_name: str = ""
    ) -> Outcome:
        """Store a message once, however often it is passed, and have it answered."""
        # Calls made side by side for one thread are stored in the order in which they were made.
        async with self._threads.take(message.thread):
            return await self._accept(message, cursor, cursor_name)

    async def _accept(self, message: InboundMessage, cursor: Any, cursor_name: str) -> Outcome:
        position = self._position(cursor, cursor_name)
        if self.health.state in ("connecting", "reconnecting") and not self.has_connected:
            # A channel need not call `connected`: a message is proof enough for its health.
            self.health = replace(self.health, state="listening", error=None)
        if message.role == Role.OPERATOR:
            return await self._database.run(
                inbound.accept_operator, self._to_store(message), position
            )
        if reason := oversize(message):
            await self.skip(
                message.id,
                reason,
                sender=self._identity(message.author).removeprefix("unverified:"),
                subject=message.title or "",
                thread=message.thread,
                address=message.address,
                needs_person=message.addressed
                or await self.has_session(message.thread, message.author),
                cursor=cursor,
                cursor_name=cursor_name,
            )
            return Outcome.SKIPPED
        return await self._database.run(
            inbound.accept_customer,
            self._to_store(message),
            await self._customer_id(message.author),
            self._binding.intake,
            position,
        )

    async def skip(
        self,
        id: str,
        reason: str,
        *,
        sender: str = "",
        subject: str = "",
        thread: str = "",
        address: Address = None,
        needs_person: bool = False,
        cursor: Any = None,
        cursor_name: str = "",
    ) -> None:
        """Record why a message gets no answer. `needs_person` also tells the team."""
        skip = skipped.Skip(
            self._name, as_key(id), storable(reason), as_key(sender), storable(subject), address
        )
        alerts = self._binding.alerts if needs_person else None
        position = self._position(cursor, cursor_name)
        if await self._database.run(skipped.add, skip, as_key(thread), alerts, position):
            logger.info("Channel %s skipped a message from %r: %s", self._name, sender, reason)

    async def give_back(
        self, id: str, thread: str, *, cursor: Any = None, cursor_name: str = ""
    ) -> Outcome:
        """Return a thread to the agent, on the operator's command that has this message id."""
        position = self._position(cursor, cursor_name)
        return await self._database.run(
            inbound.give_back, self._name, as_key(id), as_key(thread), position
        )

    async def has_seen(self, id: str) -> bool:
        """Whether a message is stored or skipped already; saves downloading its files again."""
        return await self._database.run(received.has_seen, self._name, as_key(id))

    async def has_session(self, thread: str, author: Author | None = None) -> bool:
        """Whether this person, or without one anybody, has a session in the thread."""
        identity = self._identity(author) if author else None
        return await self._database.run(threads.has_session, self._name, as_key(thread), identity)

    async def find_thread(self, links: Sequence[str]) -> str | None:
        """The thread of the first link that an earlier message or receipt carried."""
        return await self._database.run(threads.find, self._name, [*map(as_key, links)])

    async def recent_threads(self, seconds: float) -> dict[str, Address]:
        """Threads with a session active in that time, with their addresses, latest first."""
        return await self._database.run(threads.recent, self._name, seconds)

    async def cursor(self, name: str = "") -> Any:
        """The saved value, or None."""
        return await self._database.run(cursors.read, self._name, name)

    async def cursors(self, prefix: str = "") -> dict[str, Any]:
        return await self._database.run(cursors.read_all, self._name, prefix)

    async def save_cursor(self, value: Any, name: str = "") -> None:
        """Save a position that no message came with. None forgets it."""
        await self._database.run(cursors.save, Position(self._name, name, value))

    def _position(self, value: Any, name: str) -> Position | None:
        return None if value is None else Position(self._name, name, value)

    def _identity(self, author: Author) -> str:
        identity = as_key(author.customer_id or f"{self._name}:{author.id}")
        return identity if author.verified else f"unverified:{identity}"

    async def _customer_id(self, author: Author) -> str:
        linked = self._identify and author.verified and await result_of(self._identify(author))
        return as_key(str(linked)) if linked else self._identity(author)

    def _to_store(self, message: InboundMessage) -> inbound.Message:
        return inbound.Message(
            channel=self._name,
            id=as_key(message.id),
            thread=as_key(message.thread),
            identity=self._identity(message.author),
            name=storable(message.author.name or message.author.id),
            verified=message.author.verified,
            text=storable(message.text[:MAX_MESSAGE_CHARS]),
            files=[
                (storable(f.filename), storable(f.media_type), f.content)
                for f in message.attachments
            ],
            address=message.address,
            public=message.public,
            addressed=message.addressed,
            title=message.title and storable(message.title),
            context=storable(_shorten(message.context)),
            links=[*map(as_key, message.links)],
            url=message.url and storable(message.url),
            needs_person=message.needs_person and storable(message.needs_person),
        )


def oversize(message: InboundMessage) -> str | None:
    if len(message.text) > MAX_MESSAGE_CHARS:
        return f"the text has {len(message.text):,} characters; the limit is {MAX_MESSAGE_CHARS:,}"
    size = sum(len(file.content) for file in message.attachments)
    if size > MAX_ATTACHMENT_BYTES:
        return f"the attachments have {size:,} bytes; the limit is {MAX_ATTACHMENT_BYTES:,}"
    return None


def _shorten(context: str) -> str:
    """Keep both ends, since chat puts the latest message last and mail quotes it first."""
    if len(context) <= MAX_CONTEXT_CHARS:
        return context
    half = MAX_CONTEXT_CHARS // 2
    return f"{context[:half]}\n[…]\n{context[-half:]}"
