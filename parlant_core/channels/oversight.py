"""The server's calls for overseeing its channels."""

from __future__ import annotations

from dataclasses import replace

from mapping_store import Database, approvals, commands, inbound, outbox, skipped
from mapping_store.common import Row
from parlant_core.channels.capabilities import Rereads
from parlant_core.channels.inbox import oversize
from parlant_core.channels.records import ChannelHealth, OutboxEntry, SkippedMessage, WaitingCall
from parlant_core.channels.switchboard import Switchboard
from parlant_core.errors import Conflict
from parlant_core.text import storable


class ChannelOversight:
    def __init__(self, database: Database, switchboard: Switchboard) -> None:
        self._database = database
        self._switchboard = switchboard

    async def channel_health(self) -> list[ChannelHealth]:
        """As this process sees it. `standby` means that another process runs the channel."""
        return [inbox.health for inbox in self._switchboard.inboxes.values()]

    async def list_skipped(
        self, limit: int = 1000, before: int | None = None
    ) -> list[SkippedMessage]:
        """The latest messages that channels left unanswered, oldest first."""
        rows = await self._database.run(skipped.latest, limit, before)
        return [SkippedMessage.from_row(r, bool(r.session_id or self._rereader(r))) for r in rows]

    async def answer_anyway(self, id: int) -> None:
        """Have the agent answer a skipped message after all."""
        row = await self._database.run(skipped.read, id)
        if row.session_id:
            await self._database.run(commands.update_session, row.session_id, mode="auto")
        elif channel := self._rereader(row):
            inbox = self._switchboard.inboxes[row.channel]
            message = await channel.reread(row.address, inbox)
            again = replace(message, id=f"anyway:{row.message_id}", needs_person=None)
            # Accepting an oversized message would list it as skipped a second time.
            if oversize(again) or await inbox.accept(again) == inbound.Outcome.SKIPPED:
                raise Conflict("the message is past a limit, so a person has to answer it")
        else:
            raise Conflict(f"the channel {row.channel} cannot fetch the message again")
        await self._database.run(skipped.remove, id)

    async def list_outbox(
        self, limit: int = 1000, *, state: str | None = None
    ) -> list[OutboxEntry]:
        """The latest entries, oldest first."""
        return [*map(OutboxEntry.from_row, await self._database.run(outbox.latest, limit, state))]

    async def retry_delivery(self, key: str) -> None:
        """Send a failed or parked entry again, from its first part that is not out."""
        await self._database.run(outbox.retry, key)

    async def dismiss_delivery(self, key: str) -> None:
        """Leave a failed or parked entry unsent, and stop showing it as needing a person."""
        await self._database.run(outbox.dismiss, key)

    async def approve_draft(self, key: str, text: str | None = None) -> None:
        """Send a held reply, or `text` in its place."""
        if text is not None and not text.strip():
            raise ValueError("the edited reply is empty; discard the draft instead")
        await self._database.run(approvals.approve_draft, key, text and storable(text))

    async def discard_draft(self, key: str) -> None:
        await self._database.run(approvals.discard_draft, key)

    async def list_waiting_calls(self, session_id: str | None = None) -> list[WaitingCall]:
        rows = await self._database.run(approvals.waiting_calls, session_id)
        return [WaitingCall(row.id, row.session_id, row.tool, row.arguments) for row in rows]

    async def approve_call(self, id: str) -> None:
        """Run the call exactly as it was shown. Its turn then goes on."""
        await self._database.run(approvals.decide_call, id, True)

    async def decline_call(self, id: str) -> None:
        await self._database.run(approvals.decide_call, id, False)

    def _rereader(self, row: Row) -> Rereads | None:
        binding = self._switchboard.bindings.get(row.channel)
        if binding and row.address is not None and isinstance(binding.channel, Rereads):
            return binding.channel
        return None
