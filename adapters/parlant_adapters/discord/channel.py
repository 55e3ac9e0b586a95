"""The Discord channel as the core and its users see it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, Self

from pydantic import SecretStr

from parlant_adapters.discord import checks, listening, rendering, sending
from parlant_adapters.discord.connection import Connection
from parlant_adapters.discord.finding import Finder
from parlant_adapters.discord.settings import (
    DiscordSettings,
    Ids,
    Policy,
    read_id,
    read_ids,
    read_token,
)
from parlant_core.channels import Address, Destination, Finding, Inbox, Pacing, Receipt, Reply


class DiscordChannel:
    """A bot that answers mentions, DMs, replies, and follow-ups in its threads.

    `operators` and `operator_roles` name the people who can take a thread over, and give it back
    with `give_back_command`. In the channels, forums and categories of `answer_all_in` no mention
    is needed. `allowed_channels` and `allowed_servers` restrict the bot; empty means everywhere.
    """

    max_attachment_bytes = 10 * 2**20

    def __init__(
        self,
        token: str | SecretStr,
        *,
        name: str = "discord",
        operators: Ids = (),
        operator_roles: Ids = (),
        answer_all_in: Ids = (),
        allowed_channels: Ids = (),
        allowed_servers: Ids = (),
        direct_messages: bool = True,
        give_back_command: str = "!agent",
        pacing: Pacing | None = None,
    ) -> None:
        self.name = name
        self.pacing = pacing or Pacing()
        self._connection = Connection(read_token(token))
        self._finder = Finder(self._connection)
        self._destinations: set[int] = set()
        self._policy = Policy(
            operators=read_ids("operators", operators),
            operator_roles=read_ids("operator_roles", operator_roles),
            answer_all_in=read_ids("answer_all_in", answer_all_in),
            allowed_channels=read_ids("allowed_channels", allowed_channels),
            allowed_servers=read_ids("allowed_servers", allowed_servers),
            direct_messages=direct_messages,
            give_back_command=give_back_command.strip(),
        )

    @classmethod
    def from_env(cls, **overrides: Any) -> Self:
        """Read DISCORD_TOKEN, and DISCORD_<ARGUMENT> for any argument not given here."""
        settings = DiscordSettings.load(token=overrides.pop("token", None))
        return cls(**settings.model_dump() | overrides)

    def destination(self, channel_id: int | str) -> Destination:
        """A text channel or thread for handoff notices: `add_channel(..., handoff_to=...)`."""
        id = read_id("destination", channel_id)
        self._destinations.add(id)
        return Destination(self.name, sending.address_of(id))

    async def check(self) -> Sequence[Finding]:
        return await checks.check(self._connection, self._policy, self._destinations)

    async def listen(self, inbox: Inbox) -> None:
        self._finder.inbox = inbox
        await listening.listen(self._connection, self._policy, inbox)

    def split(self, markdown: str) -> Sequence[str]:
        return rendering.split(markdown)

    async def send(self, reply: Reply) -> Receipt:
        receipt = await sending.send(self._connection, reply)
        self._finder.note(reply, receipt)
        return receipt

    async def find_sent(self, reply: Reply) -> Receipt | None:
        return await self._finder.find(reply)

    async def edit(self, message_id: str, reply: Reply) -> None:
        await sending.edit(self._connection, message_id, reply)

    async def delete(self, message_id: str, address: Address) -> None:
        await sending.delete(self._connection, message_id, address)

    def typing(self, address: Address) -> AbstractAsyncContextManager[object]:
        return sending.typing(self._connection, address)

    async def close(self) -> None:
        await self._connection.close()
