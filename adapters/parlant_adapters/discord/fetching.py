"""What a message refers to and does not carry: files, earlier messages, its author's roles."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Sequence

import discord

from parlant_adapters.discord.connection import Connection
from parlant_adapters.discord.places import Place
from parlant_adapters.discord.posts import Attachment, Member, Post, User, read_post
from parlant_adapters.discord.readable import transcript
from parlant_core import File

logger = logging.getLogger(__name__)

_DOWNLOAD_BYTES = 25 * 2**20
_CONTEXT_MESSAGES = 50


async def files(
    connection: Connection, attachments: Sequence[Attachment]
) -> tuple[list[File], list[str]]:
    """The files of one message, and a note for the agent about each that is missing."""
    wanted, notes, room = [], [], _DOWNLOAD_BYTES
    for attachment in attachments:
        if attachment.size <= room:
            wanted.append(attachment)
            room -= attachment.size
        else:
            notes.append(f"[The file {attachment.filename} is too large to be read.]")
    results = await asyncio.gather(*(_download(connection, each) for each in wanted))
    for attachment, file in zip(wanted, results, strict=True):
        if file is None:
            notes.append(f"[The file {attachment.filename} could not be downloaded.]")
    return [file for file in results if file], notes


async def _download(connection: Connection, attachment: Attachment) -> File | None:
    for _ in range(2):
        try:
            async with connection.rest(seconds=30) as client:
                content = await client.http.get_from_cdn(attachment.url)
        except Exception as error:
            # The error's text may hold the signed address.
            logger.warning("Could not download %r: %s", attachment.filename, type(error).__name__)
        else:
            media_type = (attachment.content_type or "application/octet-stream").partition(";")[0]
            return File(attachment.filename, content, media_type)
    return None


async def context(connection: Connection, place: Place, post: Post, bot: int) -> str:
    """What anyone in the thread can read above a message."""
    if post.id == place.id:
        return f"Title of the post: {place.channel}"
    try:
        page = await connection.history(place.id, limit=_CONTEXT_MESSAGES, before=post.id)
    except Exception as error:
        logger.warning("Answering without the history of Discord thread %s: %r", place.id, error)
        return ""
    return transcript(filter(None, map(read_post, page)), place.guild, post.author.id, bot)


async def member(connection: Connection, server: int, user: User) -> Member | None:
    try:
        async with connection.rest() as client:
            return Member.model_validate(await client.http.get_member(server, user.id))
    except (discord.NotFound, discord.Forbidden):
        return None
