"""Decides what a person's message means for the agent, and stores it."""

import asyncio
import logging
from collections.abc import Mapping
from decimal import Decimal

from pydantic import ValidationError

from parlant_adapters.slack.api import Api, Json
from parlant_adapters.slack.directory import Directory
from parlant_adapters.slack.downloads import download
from parlant_adapters.slack.indicators import confirm
from parlant_adapters.slack.installation import Installation
from parlant_adapters.slack.messages import Message, is_from_person
from parlant_adapters.slack.readable import Reader
from parlant_adapters.slack.settings import Policy
from parlant_core.adapter_kit import is_command
from parlant_core.channels import Author, InboundMessage, Inbox, Outcome, Role

logger = logging.getLogger(__name__)

_CONTEXT_SECONDS = 10
_TITLE_CHARS = 80


class Intake:
    def __init__(
        self, api: Api, me: Installation, policy: Policy, directory: Directory, inbox: Inbox
    ) -> None:
        self._api = api
        self._me = me
        self._policy = policy
        self._directory = directory
        self._inbox = inbox
        self._reader = Reader(me, directory)

    async def screen(self, event: Json) -> Message | None:
        """The event as a message, if it could matter to the agent."""
        channel = str(event.get("channel"))
        if not is_from_person(event) or not self._policy.allows(channel):
            return None
        try:
            message = Message.model_validate(event)
        except ValidationError as error:
            fields = ", ".join(str(problem["loc"][0]) for problem in error.errors())
            reason = f"Slack's event could not be read; look at: {fields}"
            id = self._me.id_of(channel, str(event.get("ts")))
            await self._inbox.skip(id, reason, sender=str(event["user"]))
            return None
        if message.user == self._me.bot_user:
            return None
        return message if message.is_reply or self._is_addressed(message) else None

    def id_of(self, message: Message) -> str:
        """The same for a mention's two events and for its entry in history."""
        return self._me.id_of(message.channel, message.ts)

    def thread_of(self, message: Message) -> str:
        if self.is_flat(message):
            return self._me.id_of(message.channel)
        return self._me.id_of(message.channel, message.root)

    def is_flat(self, message: Message) -> bool:
        """Whether the message's whole channel is one conversation."""
        return message.is_direct and not self._policy.agent_view

    async def take(self, message: Message, joined: Mapping[str, Decimal] | None = None) -> None:
        """Store the message if it counts. Safe to repeat.

        For a message from history, `joined` has the time of each person's first stored message
        in the thread: what was an aside before then must not turn into a follow-up now.
        """
        thread = self.thread_of(message)
        addressed = self._is_addressed(message)
        listening = message.channel in self._policy.answer_all_in
        active = message.is_reply and await self._inbox.has_session(thread)
        if not (addressed or active or listening) or not await self._is_welcome(message):
            return
        if await self._inbox.has_seen(self.id_of(message)):
            return
        operator = not message.is_direct and await self._directory.is_operator(message.user)
        joined = joined or {}
        before_anyone = message.time < min(joined.values(), default=0)
        before_author = message.time < joined.get(message.user, 0)
        if operator and active and await self._is_give_back(message):
            if not before_anyone:
                await self._give_back(message)
        elif addressed or (listening and not active and not operator):
            await self._accept(message, Role.CUSTOMER, addressed=True)
        elif operator and active and not await self._is_own_thread(message):
            if not before_anyone:
                await self._accept(message, Role.OPERATOR, addressed=False)
        elif not before_author and await self._has_session(thread, message.user):
            await self._accept(message, Role.CUSTOMER, addressed=False)

    async def give_up(self, message: Message, error: Exception) -> None:
        await self._inbox.skip(
            self.id_of(message),
            f"the message could not be stored ({type(error).__name__})",
            sender=message.user,
            address=self._address(message),
            needs_person=True,
        )

    def _is_addressed(self, message: Message) -> bool:
        opens_thread = message.channel in self._policy.answer_all_in and not message.is_reply
        return message.is_direct or opens_thread or message.mentions(self._me.bot_user)

    async def _is_welcome(self, message: Message) -> bool:
        if not (allowed := self._policy.allowed_workspaces):
            return True
        # An event names a workspace, or an organisation, or when it has files often neither.
        if (message.user_team or message.team) in allowed:
            return True
        return not allowed.isdisjoint(await self._directory.user_homes(message.user))

    async def _is_give_back(self, message: Message) -> bool:
        return is_command(await self._reader.message(message), self._policy.give_back_command)

    async def _is_own_thread(self, message: Message) -> bool:
        """Whether an operator is the customer here, and not a guest in a customer's thread."""
        thread, starter = self.thread_of(message), message.parent_user_id or message.user
        if starter != message.user and await self._has_session(thread, starter):
            return False
        return await self._has_session(thread, message.user)

    async def _has_session(self, thread: str, user: str) -> bool:
        return await self._inbox.has_session(thread, self._author(user))

    async def _give_back(self, message: Message) -> None:
        outcome = await self._inbox.give_back(self.id_of(message), self.thread_of(message))
        if outcome == Outcome.STORED:
            await confirm(self._api, message.channel, message.ts)

    async def _accept(self, message: Message, role: Role, *, addressed: bool) -> None:
        name, text, context, (files, notes) = await asyncio.gather(
            self._directory.user_name(message.user),
            self._reader.message(message),
            self._context(message, addressed),
            download(self._api, message.all_files),
        )
        if not (text or files or notes):
            return
        await self._inbox.accept(
            InboundMessage(
                id=self.id_of(message),
                thread=self.thread_of(message),
                author=self._author(message.user, name),
                text="\n\n".join(filter(None, [text, *notes])),
                address=self._address(message),
                role=role,
                attachments=files,
                public=not message.is_direct,
                addressed=addressed,
                title=text.partition("\n")[0][:_TITLE_CHARS] or None,
                context=context,
                url=None if message.is_direct else self._me.link(message.channel, message.root),
            )
        )

    async def _context(self, message: Message, addressed: bool) -> str:
        """What the thread said before, if this message opens a session in the middle of it."""
        if not (addressed and message.is_reply):
            return ""
        if await self._has_session(self.thread_of(message), message.user):
            return ""
        earlier: list[Json] = []
        try:
            async with asyncio.timeout(_CONTEXT_SECONDS):
                async for page in self._api.pages(
                    "conversations.replies",
                    "messages",
                    channel=message.channel,
                    ts=message.root,
                    patience=_CONTEXT_SECONDS,
                ):
                    earlier += [entry for entry in page if Decimal(entry["ts"]) < message.time]
            # Every page starts with the thread's first message.
            unique = {entry["ts"]: entry for entry in earlier}
            return await self._reader.transcript(list(unique.values()), message.user)
        except Exception as error:
            logger.warning("Answering without the Slack thread's earlier messages: %r", error)
            return ""

    def _author(self, user: str, name: str = "") -> Author:
        return Author(user, name, customer_id=f"slack:{self._me.id_of(user)}")

    def _address(self, message: Message) -> Json:
        unthreaded = self.is_flat(message) and not message.is_reply
        thread_ts = None if unthreaded else message.root
        return {"channel": message.channel, "thread_ts": thread_ts, "ts": message.ts}
