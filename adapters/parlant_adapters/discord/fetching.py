"""What a message refers to and does not carry: files, earlier messages, its author's roles."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from functools import partial

import discord

from parlant_adapters.discord.connection import Connection
from parlant_adapters.discord.places import Place
from parlant_adapters.discord.posts import Attachment, Member, Post, User, read_post
from parlant_adapters.discord.readable import thread_context
from parlant_core import File
from parlant_core.adapter_kit import RemoteFile, download_all

logger = logging.getLogger(__name__)

_CONTEXT_MESSAGES = 50


async def files(
    connection: Connection, attachments: Sequence[Attachment]
) -> tuple[list[File], list[str]]:
    return await download_all(
        RemoteFile(each.filename, each.size, partial(_fetch, connection, each))
        for each in attachments
    )


async def _fetch(connection: Connection, attachment: Attachment, room: int) -> File:
    async with connection.rest(seconds=30) as client:
        content = await client.http.get_from_cdn(attachment.url)
    media_type = (attachment.content_type or "application/octet-stream").partition(";")[0]
    return File(attachment.filename, content, media_type)


async def context(connection: Connection, place: Place, post: Post, bot: int) -> str:
    """What anyone in the thread can read above a message."""
    if post.id == place.id:
        return f"Title of the post: {place.channel}"
    try:
        page = await connection.history(place.id, limit=_CONTEXT_MESSAGES, before=post.id)
    except Exception as error:
        logger.warning("Answering without the history of Discord thread %s: %r", place.id, error)
        return ""
    return thread_context(filter(None, map(read_post, page)), place.guild, post.author.id, bot)


async def member(connection: Connection, server: int, user: User) -> Member | None:
    try:
        async with connection.rest() as client:
            return Member.model_validate(await client.http.get_member(server, user.id))
    except (discord.NotFound, discord.Forbidden):
        return None
