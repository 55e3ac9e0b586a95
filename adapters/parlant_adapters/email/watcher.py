"""Passes the mailbox's new mail to the inbox, for as long as its connections last."""

import asyncio
import logging
import time
from collections import Counter
from contextlib import suppress

from parlant_adapters.email import threads
from parlant_adapters.email.colleagues import Colleagues
from parlant_adapters.email.copies import unless_a_copy
from parlant_adapters.email.imap.feed import Feed, Mail
from parlant_adapters.email.imap.folder import Folder
from parlant_adapters.email.senders import SenderPolicy
from parlant_adapters.email.triage import Letter, SetAside, triage
from parlant_core import StoreError
from parlant_core.channels import InboundMessage, Inbox

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 60
_MAX_DOUBTS_AN_HOUR = 5


class Watcher:
    def __init__(
        self,
        received: Folder,
        sent: Folder,
        policy: SenderPolicy,
        *,
        poll_seconds: float,
        max_bytes: int,
    ) -> None:
        self._folders = received, sent
        self._policy = policy
        self._poll_seconds = poll_seconds
        self._next_poll = 0.0
        self._max_bytes = max_bytes
        self._failing_since: dict[str, float] = {}
        self._doubts: Counter[str] = Counter()
        self._doubts_since = 0.0
        self.threads = threads.Threads()
        self.colleagues: Colleagues | None = None
        """None while the mailbox is not being watched."""
        self.has_connected = False

    async def run(self, inbox: Inbox) -> None:
        received, sent = self._folders
        feed = await Feed.open(received, inbox)
        colleagues = Colleagues(await Feed.open(sent, inbox), inbox, self._policy, self._max_bytes)
        self.colleagues, self.has_connected = colleagues, True
        inbox.connected()
        self._next_poll = asyncio.get_running_loop().time() + self._poll_seconds
        news = asyncio.Event()
        idling: list[asyncio.Task[None]] = []
        try:
            # Before IDLE, so that a failure that keeps recurring costs no logins.
            await self._catch_up(inbox, feed, colleagues)
            idling += [asyncio.create_task(folder.watch(news.set)) for folder in self._folders]
            while True:
                await self._wait(news)
                await self._catch_up(inbox, feed, colleagues)
        finally:
            self.colleagues = None
            for task in idling:
                task.cancel()
            await asyncio.gather(*idling, return_exceptions=True)

    async def _wait(self, news: asyncio.Event) -> None:
        """Polls keep their own time, so that news from one folder cannot hide the other."""
        clock = asyncio.get_running_loop().time
        with suppress(TimeoutError):
            async with asyncio.timeout_at(self._next_poll):
                await news.wait()
        if not news.is_set() or clock() >= self._next_poll:
            for folder in self._folders:
                await folder.reselect()
            self._next_poll = clock() + self._poll_seconds
        news.clear()

    async def _catch_up(self, inbox: Inbox, feed: Feed, colleagues: Colleagues) -> None:
        # Sent is read first, so whatever it answers is in the inbox by the time we look.
        sent_so_far = await colleagues.read()
        if not sent_so_far.written:
            # At once, or each restart during a long backlog would read the same copies again.
            await colleagues.store(sent_so_far)
        async for mail in feed.new_mail(self._max_bytes):
            await self._take(inbox, feed, colleagues, mail)
        await colleagues.store(sent_so_far)

    async def _take(self, inbox: Inbox, feed: Feed, colleagues: Colleagues, mail: Mail) -> None:
        item = await triage(mail, self._policy, feed.backlog, self._max_bytes)
        customer, message_id = item.route["to"], item.route.get("message_id", "")
        cursor = mail.cursor.to_json()
        if "\\answered" in mail.flags and not colleagues.have_answered(customer, message_id):
            item = SetAside(item.id, item.route, "a colleague has answered it", needs_person=False)
        if isinstance(item, Letter):
            item = await unless_a_copy(item, inbox, self._policy, colleagues)
        if isinstance(item, Letter):
            await colleagues.store_ancestors(customer, item.route["references"])
            message = await self.message(inbox, item, mail.received)
            try:
                await inbox.accept(message, cursor=cursor, cursor_name=feed.cursor_name)
            except StoreError:
                raise
            except Exception as error:
                item = self._give_up_or_raise(item, error)
        if isinstance(item, SetAside):
            await inbox.skip(
                item.id,
                item.reason,
                sender=customer,
                subject=item.route.get("subject", ""),
                address=item.route,
                needs_person=self._may_flag(customer) if item.in_doubt else item.needs_person,
                cursor=cursor,
                cursor_name=feed.cursor_name,
            )
        self._failing_since.pop(item.id, None)
        await colleagues.store_answers(customer, message_id)

    def _may_flag(self, sender: str) -> bool:
        """Capped, or a machine that answers each handoff notice would cause the next for ever."""
        if (now := time.monotonic()) - self._doubts_since > 3_600:
            self._doubts, self._doubts_since = Counter(), now
        self._doubts[sender] += 1
        return self._doubts[sender] <= _MAX_DOUBTS_AN_HOUR

    def _give_up_or_raise(self, letter: Letter, error: Exception) -> SetAside:
        """A failure is tried again from the cursor, but one mail must not block all others."""
        now = time.monotonic()
        if now - self._failing_since.setdefault(letter.id, now) < _RETRY_SECONDS:
            raise error
        logger.error("Could not store a mail from %s", letter.sender.address, exc_info=error)
        reason = f"the mail could not be stored ({type(error).__name__})"
        return SetAside(letter.id, letter.route, reason, needs_person=True)

    async def message(self, inbox: Inbox, letter: Letter, received: float) -> InboundMessage:
        thread = await self.threads.find(inbox, letter.id, letter.route, received)
        first = not await inbox.has_session(thread, letter.author)
        theirs = first and await inbox.find_thread([threads.colleague_link(thread)])
        needs_person = "the customer is answering a colleague" if theirs else None
        return letter.as_message(thread, first=first, needs_person=needs_person)
