"""Everything the bot writes, and what each of Discord's refusals means for a reply."""

from __future__ import annotations

import asyncio
import io
import logging
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

import aiohttp
import discord

from parlant_adapters.discord.client import doubt_after_server_errors
from parlant_adapters.discord.connection import BAD_TOKEN, Connection
from parlant_adapters.discord.rendering import byline, render
from parlant_core import File
from parlant_core.adapter_kit import without_files
from parlant_core.channels import Address, Receipt, Rejected, Reply, RetryLater

logger = logging.getLogger(__name__)

TYPING_SECONDS = 8.0
_FORUM_POST_NOT_READY = 40058
_REPLY_NEEDS_HISTORY = 160002
_LACKS_PERMISSION = (50001, 50013)
_PERMISSIONS_FIX = (
    ". In that channel the bot needs View Channel, Send Messages, Send Messages in Threads and,"
    " for files, Attach Files."
)


def address_of(channel: int, reply_to: int | None = None) -> dict[str, str]:
    return {"channel": str(channel)} | ({"reply_to": str(reply_to)} if reply_to else {})


def link_to(message: int) -> str:
    return f"message:{message}"


async def send(connection: Connection, reply: Reply) -> Receipt:
    try:
        return await _post(connection, reply)
    except Rejected as refusal:
        if getattr(refusal.__cause__, "code", None) == _REPLY_NEEDS_HISTORY:
            address = address_of(reply.address["channel"])
            return await send(connection, replace(reply, address=address))
        if not reply.attachments:
            raise
        logger.warning("Sending a reply without its files: %s", refusal)
        return await send(connection, without_files(reply))


async def edit(connection: Connection, message_id: str, reply: Reply) -> None:
    async with _channel(connection, reply.address) as channel:
        # Unlike `Message.edit`, this leaves link previews suppressed.
        await channel.get_partial_message(int(message_id)).edit(content=content_of(reply))


async def delete(connection: Connection, message_id: str, address: Address) -> None:
    async with _channel(connection, address) as channel:
        with suppress(discord.NotFound):
            await channel.get_partial_message(int(message_id)).delete()


@asynccontextmanager
async def typing(connection: Connection, address: Address) -> AsyncIterator[None]:
    async def keep_typing() -> None:
        while True:
            try:
                async with _channel(connection, address) as channel:
                    await channel.typing()
            except Rejected:
                return
            except Exception as error:
                logger.debug("Could not show typing: %r", error)
            await asyncio.sleep(TYPING_SECONDS)

    task = asyncio.create_task(keep_typing())
    try:
        yield
    finally:
        task.cancel()


async def _post(connection: Connection, reply: Reply) -> Receipt:
    async with _channel(connection, reply.address) as channel:
        reference = None
        if reply_to := reply.address.get("reply_to"):
            # The ids stay strings, as Discord's schema asks.
            reference = discord.MessageReference(
                message_id=reply_to, channel_id=reply.address["channel"], fail_if_not_exists=False
            )
        message = await channel.send(
            content_of(reply) or None,
            files=[_upload(file) for file in reply.attachments],
            nonce=reply.key,
            reference=reference,  # type: ignore[arg-type]
            suppress_embeds=True,
        )
    return receipt_for(message.id)


def _upload(file: File) -> discord.File:
    # The name travels in a header, which can hold no line break or other control character.
    return discord.File(io.BytesIO(file.content), re.sub(r"[\0-\x1f\x7f]", " ", file.filename))


@asynccontextmanager
async def _channel(
    connection: Connection, address: Address
) -> AsyncIterator[discord.PartialMessageable]:
    """Errors that pass through unchanged are unknown outcomes."""
    try:
        await connection.client()
    except Exception as error:
        raise RetryLater(reason=f"cannot log in to Discord: {error}") from error
    try:
        with doubt_after_server_errors():
            async with connection.rest() as client:
                yield client.get_partial_messageable(int(address["channel"]))
    except discord.RateLimited as error:
        raise RetryLater(error.retry_after, "Discord's rate limit") from error
    except aiohttp.ClientConnectorError as error:
        raise RetryLater(reason=f"cannot reach Discord: {error}") from error
    except discord.HTTPException as error:
        if error.status == 401:
            raise RetryLater(60, BAD_TOKEN) from error
        if error.status == 429:
            after = error.response.headers.get("Retry-After")
            raise RetryLater(float(after) if after else None, "Discord's rate limit") from error
        if error.code == _FORUM_POST_NOT_READY:
            raise RetryLater(reason="the forum post is not ready for replies") from error
        if error.status < 500 and error.status != 408:
            fix = _PERMISSIONS_FIX if error.code in _LACKS_PERMISSION else ""
            raise Rejected(f"Discord refused the message: {error}{fix}") from error
        raise


def content_of(reply: Reply) -> str:
    text = render(reply.text)
    return byline(reply.operator) + text if reply.operator and text else text


def receipt_for(id: int) -> Receipt:
    return Receipt(str(id), [link_to(id)])
