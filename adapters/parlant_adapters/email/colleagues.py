"""What colleagues have written to customers, as operator messages."""

import asyncio
import logging
import time
from collections.abc import Collection
from dataclasses import dataclass
from email.message import Message

from parlant_adapters.email import threads
from parlant_adapters.email.addressing import message_id, references
from parlant_adapters.email.imap.feed import Cursor, Feed, Mail
from parlant_adapters.email.imap.lookup import fingerprint, read_header
from parlant_adapters.email.reading import addresses, parse, read_body
from parlant_adapters.email.route import Route
from parlant_adapters.email.senders import OUR_MARK, SenderPolicy
from parlant_adapters.email.triage import Letter
from parlant_core.channels import Author, InboundMessage, Inbox, Outcome, Role

logger = logging.getLogger(__name__)

_MAX_RECIPIENTS = 100
_MAX_TAKEOVERS = 1_000


@dataclass(frozen=True)
class _Written:
    """A colleague's mail, as far as it concerns one recipient."""

    id: str
    recipient: str
    author: Author
    text: str
    message_id: str
    references: list[str]
    all_recipients: list[str]

    @property
    def links(self) -> list[str]:
        return threads.links(self.recipient, [*reversed(self.references), self.message_id])


@dataclass(frozen=True)
class Snapshot:
    cursor: Cursor
    written: list[_Written]


def _id_of(fingerprint: str, recipient: str) -> str:
    return f"sent {fingerprint} {recipient}"


class Colleagues:
    """Reads Sent ahead of the inbox, and holds each mail until the one it answers is stored."""

    def __init__(self, feed: Feed, inbox: Inbox, policy: SenderPolicy, max_bytes: int) -> None:
        self._feed = feed
        self._inbox = inbox
        self._policy = policy
        self._max_bytes = max_bytes
        self._held: dict[str, _Written] = {}
        self._taken_over: dict[str, None] = {}
        self._saved = feed.cursor
        self._reading = asyncio.Lock()
        self._read_from = -1.0

    @property
    def cursor(self) -> Cursor:
        return self._feed.cursor

    async def read(self) -> Snapshot:
        """Catch up with Sent. Callers that wait together share one look."""
        asked = time.perf_counter()
        async with self._reading:
            if self._read_from <= asked:
                began = time.perf_counter()
                async for mail in self._feed.new_headers():
                    await self._hold(mail)
                self._read_from = began
            return Snapshot(self._feed.cursor, [*self._held.values()])

    async def store(self, snapshot: Snapshot) -> None:
        """Store what is still held, once the inbox has been read up to the snapshot's time."""
        for written in snapshot.written:
            await self._store(written)
        if snapshot.cursor != self._saved:
            await self._inbox.save_cursor(snapshot.cursor.to_json(), self._feed.cursor_name)
            self._saved = snapshot.cursor

    async def store_ancestors(self, customer: str, ancestors: Collection[str]) -> None:
        for written in self._held_for(customer):
            if written.message_id in ancestors:
                await self._store(written)

    def have_answered(self, customer: str, id: str) -> bool:
        return any(id in written.references for written in self._held_for(customer))

    async def store_answers(self, customer: str, id: str) -> None:
        for written in self._held_for(customer):
            if id in written.references:
                await self._store(written)

    async def just_took_over(self, route: Route, thread: str) -> bool:
        """True once for each takeover, so that the core can look at its reply again."""
        await self.read()
        ours = set(threads.ids_of(route))
        for written in [*self._held.values()]:
            if written.recipient == route["to"]:
                concerned = await self._inbox.find_thread(written.links) == thread
            else:
                concerned = (
                    not ours.isdisjoint(written.references)
                    and await self._detoured_from(written) == thread
                )
            if concerned:
                await self._store(written)
        taken = thread in self._taken_over
        self._taken_over.pop(thread, None)
        return taken

    async def store_copy(self, letter: Letter, customer: str) -> None:
        """A mail from a colleague's own mailbox. Its words stay out of the session, since an
        address on our domain does not prove that its owner may speak for us.
        """
        route, sender = letter.route, letter.sender
        # If the mail is in Sent too, that copy has this id and brings the words.
        id = _id_of(route["location"]["fingerprint"], customer)
        text = f"({sender.address} wrote to the customer from their own mailbox.)"
        author, ids = (
            Author(sender.address, sender.name),
            (route["message_id"], route["references"]),
        )
        written = _Written(id, customer, author, text, *ids, letter.others)
        await self._store(self._held.setdefault(id, written))

    def _held_for(self, customer: str) -> list[_Written]:
        return [written for written in self._held.values() if written.recipient == customer]

    async def _hold(self, mail: Mail) -> None:
        header = read_header(mail.raw)
        if (
            OUR_MARK in header
            or self._feed.backlog.holds(header, mail.received, mail.cursor.renumbered)
            or self._policy.automation(header)
            or self._policy.came_from_outside(header)
        ):
            return
        name, address = next(iter(addresses(header, "From")), ("", "colleague"))
        text = await self._text(mail, header)
        recipients = self._policy.recipients(header)[:_MAX_RECIPIENTS]
        author, own_id, ancestors = Author(address, name), message_id(header), references(header)
        for recipient in recipients:
            id = _id_of(fingerprint(header), recipient)
            self._held[id] = _Written(id, recipient, author, text, own_id, ancestors, recipients)

    async def _text(self, mail: Mail, header: Message) -> str:
        """A mail that cannot be read is a takeover all the same."""
        raw = await self._feed.body_of(mail) if mail.size <= self._max_bytes else b""
        try:
            text = await asyncio.to_thread(lambda: read_body(parse(raw)).new_text)
        except Exception as error:
            logger.warning("Could not read the sent mail %s: %s", message_id(header), error)
            text = ""
        return text or "(A colleague sent a mail whose text is not available here.)"

    async def _store(self, written: _Written) -> None:
        if written.id not in self._held:
            return
        thread = await self._inbox.find_thread(written.links)
        thread = thread or threads.new_thread(written.recipient, written.id)
        await self._take_over(thread, written.id, written.author, written.text, written.links)
        if other := await self._detoured_from(written):
            # Anyone can put another person in Reply-To, so the sender's session gets no words.
            text = f"(A colleague answered at the Reply-To address, {written.recipient}.)"
            await self._take_over(other, f"{written.id} detour", written.author, text, [])
        self._held.pop(written.id, None)

    async def _detoured_from(self, written: _Written) -> str | None:
        """The thread whose Reply-To this mail followed, if its customer got no copy."""
        links = threads.detours(written.recipient, reversed(written.references))
        thread = await self._inbox.find_thread(links) if links else None
        copied = thread and threads.correspondent_of(thread) in written.all_recipients
        return None if copied else thread

    async def _take_over(
        self, thread: str, id: str, author: Author, text: str, links: list[str]
    ) -> None:
        outcome = await self._inbox.accept(
            InboundMessage(
                id=id,
                thread=thread,
                author=author,
                text=text,
                role=Role.OPERATOR,
                links=[*links, threads.colleague_link(thread)],
            )
        )
        if outcome != Outcome.IGNORED:
            self._taken_over[thread] = None
            if len(self._taken_over) > _MAX_TAKEOVERS:
                del self._taken_over[next(iter(self._taken_over))]
