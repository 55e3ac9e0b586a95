"""Finding out whether a send that got no response went through."""

from __future__ import annotations

import time
from collections import deque
from datetime import UTC, datetime

import discord

from parlant_adapters.discord.connection import PAGE, Connection
from parlant_adapters.discord.places import Place
from parlant_adapters.discord.posts import Post, read_post
from parlant_adapters.discord.sending import content_of, link_to, receipt_for
from parlant_core.adapter_kit import without_files
from parlant_core.channels import Inbox, Receipt, Rejected, Reply

# Discord drops a repeated nonce for "a few minutes"; this much is relied on.
_NONCE_SECONDS = 90
_CLOCK_SKEW_SECONDS = 5
_CANNOT_LOOK = (
    "the reply may be out, but without View Channel and Read Message History the bot cannot tell"
)


class Finder:
    """History omits nonces, so a reply is recognised by its content."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._confirmed: deque[tuple[str, str]] = deque(maxlen=1000)
        self.inbox: Inbox | None = None
        """Knows the messages that were confirmed before this process started."""

    def note(self, reply: Reply, receipt: Receipt) -> None:
        """Keep this message from being taken for a later reply with the same words."""
        self._confirmed.append((reply.key, receipt.id))

    async def find(self, reply: Reply) -> Receipt | None:
        try:
            return await self._search(reply)
        except discord.NotFound:
            return None
        except Exception as error:
            if time.time() - reply.first_tried_at < _NONCE_SECONDS:
                return None
            if isinstance(error, discord.Forbidden | PermissionError):
                raise Rejected(_CANNOT_LOOK) from error
            raise

    async def _search(self, reply: Reply) -> Receipt | None:
        client, id = await self._connection.client(), int(reply.address["channel"])
        channel = client.get_channel(id)
        known = channel if isinstance(channel, discord.abc.GuildChannel | discord.Thread) else None
        if not Place(id, known).permits("read_message_history"):
            raise PermissionError(_CANNOT_LOOK)
        since = datetime.fromtimestamp(reply.first_tried_at - _CLOCK_SKEW_SECONDS, UTC)
        after = max(1, discord.utils.time_snowflake(since))
        while True:
            page = await self._connection.history(id, after=after)
            for post in filter(None, map(read_post, page)):
                is_ours = client.user and post.author.id == client.user.id
                if is_ours and _shows(post, reply) and not await self._is_taken(post.id, reply):
                    receipt = receipt_for(post.id)
                    self.note(reply, receipt)
                    return receipt
            if len(page) < PAGE:
                return None
            after = int(page[-1]["id"])

    async def _is_taken(self, id: int, reply: Reply) -> bool:
        """Whether the message is known to be another reply."""
        if keys := {key for key, message in self._confirmed if message == str(id)}:
            return reply.key not in keys
        return self.inbox is not None and await self.inbox.find_thread([link_to(id)]) is not None


def _shows(post: Post, reply: Reply) -> bool:
    if post.replied_to and str(post.replied_to.id) != reply.address.get("reply_to"):
        return False
    if reply.attachments and not post.attachments:
        reply = without_files(reply)
    sizes = [len(file.content) for file in reply.attachments]
    return post.content == content_of(reply) and [f.size for f in post.attachments] == sizes
