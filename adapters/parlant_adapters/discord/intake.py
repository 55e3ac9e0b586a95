"""Decides what a person's message is: a customer's, an operator's, a command, or not for us."""

from __future__ import annotations

import logging
from dataclasses import replace

import discord

from parlant_adapters.discord import fetching
from parlant_adapters.discord.connection import Connection
from parlant_adapters.discord.cursors import Mark
from parlant_adapters.discord.places import Place
from parlant_adapters.discord.posts import Post
from parlant_adapters.discord.readable import own_words, readable
from parlant_adapters.discord.sending import address_of, link_to, send
from parlant_adapters.discord.settings import Policy
from parlant_adapters.discord.threads import open_thread, title_of
from parlant_core.adapter_kit import is_command
from parlant_core.channels import Author, InboundMessage, Inbox, Outcome, Reply, Role

logger = logging.getLogger(__name__)

GIVEN_BACK = "The agent is answering here again."


class Intake:
    def __init__(self, connection: Connection, policy: Policy, inbox: Inbox) -> None:
        self._connection = connection
        self._policy = policy
        self._inbox = inbox

    async def take(self, place: Place, post: Post, mark: Mark) -> bool:
        """Store the message if it concerns the agent. True if that opened a new thread."""
        bot = await self._bot_id()
        tags = _mentions_of_bot(post, place, bot)
        addressed = bool(tags) or self._is_implicitly_addressed(place, post, bot)
        thread = await self._thread_of(place, post)
        has_session = thread is not None and await self._inbox.has_session(thread)
        if not (addressed or has_session) or await self._inbox.has_seen(str(post.id)):
            return False
        if not place.guild and not await self._may_write_directly(post):
            return False

        author = Author(str(post.author.id), post.author_name, True, f"discord:{post.author.id}")
        words = own_words(post, place.guild, tags)
        message = InboundMessage(
            id=str(post.id),
            thread=thread or "",
            author=author,
            text=readable(post, place.guild, tags),
            address=_address(place, post),
            public=place.guild is not None,
            addressed=addressed,
            title=place.thread.name if place.thread else title_of(words, author.name),
            url=_url(place, place.id, post.id),
            links=[link_to(post.id)] if _is_open_channel(place) else [],
        )
        if await self._is_operator(place, post):
            if is_command(words, self._policy.give_back_command):
                await self._give_back(message, mark)
                return False
            if not tags and not await self._inbox.find_thread([_opener(message)]):
                if has_session:
                    await self._accept(replace(message, role=Role.OPERATOR), post, mark)
                return False
        return await self._accept_customer(place, post, message, has_session, mark)

    async def give_up(
        self, place: Place, id: int, post: Post | None, reason: str, mark: Mark
    ) -> None:
        await self._inbox.skip(
            str(id),
            reason,
            sender=post.author_name if post else "",
            subject=_url(place, place.id, id),
            address=_address(place, post) if post else None,
            needs_person=post is not None,
            **mark,
        )

    async def _accept_customer(
        self, place: Place, post: Post, message: InboundMessage, has_session: bool, mark: Mark
    ) -> bool:
        is_known = has_session and await self._inbox.has_session(message.thread, message.author)
        if not (is_known or message.addressed):
            return False
        opened = None
        if not message.thread:
            opened = await open_thread(self._connection, place, post.id, message.title or "")
            if opened:
                url, address = _url(place, post.id), address_of(post.id)
                message = replace(message, thread=message.id, address=address, url=url)
            else:
                message = replace(message, thread=f"{place.id}:{post.author.id}")
        elif place.thread and not is_known:
            context = await fetching.context(self._connection, place, post, await self._bot_id())
            message = replace(message, context=context)
        if not has_session:
            message = replace(message, links=[*message.links, _opener(message)])
        await self._accept(message, post, mark)
        return opened == "new"

    async def _accept(self, message: InboundMessage, post: Post, mark: Mark) -> None:
        files, notes = await fetching.files(self._connection, post.files)
        text = "\n".join(filter(None, [message.text, *notes]))
        await self._inbox.accept(replace(message, text=text, attachments=files), **mark)

    async def _give_back(self, command: InboundMessage, mark: Mark) -> None:
        if await self._inbox.give_back(command.id, command.thread, **mark) == Outcome.STORED:
            notice = Reply(address=command.address, text=GIVEN_BACK, key=f"back{command.id}")
            try:
                await send(self._connection, notice)
            except Exception as error:
                logger.warning("Could not acknowledge Discord message %s: %r", command.id, error)

    async def _thread_of(self, place: Place, post: Post) -> str | None:
        """In an open channel, only a reply can continue a conversation that has no thread."""
        if not _is_open_channel(place):
            return str(place.id)
        if post.replied_to:
            thread = await self._inbox.find_thread([link_to(post.replied_to.id)])
            if thread and thread.startswith(f"{place.id}:"):
                return thread
        return None

    def _is_implicitly_addressed(self, place: Place, post: Post, bot: int) -> bool:
        if not place.guild or (post.replied_to and post.replied_to.author.id == bot):
            return True
        if place.thread and place.id not in self._policy.answer_all_in:
            is_owner = place.thread.owner_id == post.author.id
            return is_owner and bool(place.lineage & self._policy.answer_all_in)
        return bool(place.lineage & self._policy.answer_all_in)

    async def _is_operator(self, place: Place, post: Post) -> bool:
        if not place.guild:
            return False
        if post.author.id in self._policy.operators:
            return True
        if not self._policy.operator_roles:
            return False
        member = post.member or await fetching.member(self._connection, place.guild.id, post.author)
        return member is not None and not self._policy.operator_roles.isdisjoint(member.roles)

    async def _may_write_directly(self, post: Post) -> bool:
        """Otherwise a DM would be a way around the list of servers."""
        for server in self._policy.allowed_servers:
            if await fetching.member(self._connection, server, post.author):
                return True
        return not self._policy.allowed_servers

    async def _bot_id(self) -> int:
        user = (await self._connection.client()).user
        assert user
        return user.id


def _mentions_of_bot(post: Post, place: Place, bot: int) -> list[str]:
    """Typed mentions only: `mentions` also lists whoever wrote the message replied to."""
    tags = [f"<@{bot}>", f"<@!{bot}>"] if any(user.id == bot for user in post.mentions) else []
    role: discord.Role | None = (
        place.guild.self_role if place.guild and post.mention_roles else None
    )
    if role and role.id in post.mention_roles:
        tags.append(role.mention)
    return [tag for tag in tags if tag in post.content]


def _is_open_channel(place: Place) -> bool:
    return place.guild is not None and place.thread is None


def _address(place: Place, post: Post) -> dict[str, str]:
    return address_of(place.id, reply_to=post.id if _is_open_channel(place) else None)


def _opener(message: InboundMessage) -> str:
    """A link that records who began a thread: an operator stays a customer in their own."""
    return f"opener:{message.thread}:{message.author.id}"


def _url(place: Place, *ids: int) -> str:
    server = place.guild.id if place.guild else "@me"
    return f"https://discord.com/channels/{server}/{'/'.join(map(str, ids))}"
