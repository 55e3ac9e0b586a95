"""A channel, thread or DM, and whether the bot may answer there."""

from __future__ import annotations

from dataclasses import dataclass

import discord

from parlant_adapters.discord.settings import Policy


@dataclass(frozen=True)
class Place:
    id: int
    channel: discord.abc.GuildChannel | discord.Thread | None = None
    """None in a DM."""

    @property
    def guild(self) -> discord.Guild | None:
        return self.channel.guild if self.channel else None

    @property
    def thread(self) -> discord.Thread | None:
        return self.channel if isinstance(self.channel, discord.Thread) else None

    @property
    def lineage(self) -> set[int]:
        """Its id and those of the channel and category that it is in."""
        channel = self.thread.parent if self.thread else self.channel
        ids = (self.id, self.thread and self.thread.parent_id, channel and channel.category_id)
        return {id for id in ids if id}

    def is_allowed(self, policy: Policy) -> bool:
        if not self.guild:
            return policy.direct_messages
        if policy.allowed_servers and self.guild.id not in policy.allowed_servers:
            return False
        listed = policy.allowed_channels | policy.answer_all_in
        return not policy.allowed_channels or bool(self.lineage & listed)

    def permits(self, *permissions: str) -> bool:
        """False only if the bot is known to lack one of these permissions."""
        channel = self.thread.parent if self.thread else self.channel
        if not channel or not channel.guild.me:
            return True
        granted = channel.permissions_for(channel.guild.me)
        return all(getattr(granted, permission) for permission in permissions)
