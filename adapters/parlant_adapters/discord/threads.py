"""Opening a thread on a customer's message."""

from __future__ import annotations

import logging
import textwrap
from typing import Literal

import discord

from parlant_adapters.discord.connection import Connection
from parlant_adapters.discord.places import Place

logger = logging.getLogger(__name__)

_ALREADY_HAS_THREAD = 160004
# Discord allows 100, and an emoji may count twice.
_TITLE_CHARS = 50


def title_of(words: str, author: str) -> str:
    return next(iter(textwrap.wrap(" ".join(words.split()), _TITLE_CHARS)), author or "Question")


async def open_thread(
    connection: Connection, place: Place, message: int, title: str
) -> Literal["new", "existing"] | None:
    """The thread takes the message's id. None if there can be none."""
    channel = place.channel
    if not isinstance(channel, discord.TextChannel):
        return None
    if not place.permits("create_public_threads", "send_messages_in_threads"):
        logger.warning("The bot may not use threads in #%s, so it answers in the channel", channel)
        return None
    # The second attempt learns whether a first one with no answer took effect.
    for _ in range(2):
        try:
            async with connection.rest(seconds=10) as client:
                await client.http.start_thread_with_message(
                    place.id, message, name=title, auto_archive_duration=1440
                )
            return "new"
        except Exception as error:
            if getattr(error, "code", None) == _ALREADY_HAS_THREAD:
                return "existing"
            logger.warning("Could not open a thread in #%s: %r", channel, error)
            if isinstance(error, discord.RateLimited) or getattr(error, "status", 500) < 500:
                break
    return None
