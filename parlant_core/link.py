"""Joins the engine to the channels of the same process. Neither imports the other."""

from __future__ import annotations

from contextlib import AbstractContextManager
from dataclasses import replace

from mapping_store import Database, replies
from mapping_store.common import Row
from parlant_core.channels.capabilities import Edits, GuidesWriting
from parlant_core.channels.switchboard import Switchboard
from parlant_core.engine.outlet import FinishedTurn
from parlant_core.sessions.session import Audience


class ChannelOutlet:
    def __init__(self, database: Database, switchboard: Switchboard) -> None:
        self._database = database
        self._switchboard = switchboard

    def audience(self, conversation: Row) -> Audience:
        audience = Audience(
            channel=conversation.channel,
            public=conversation.public,
            verified=conversation.verified,
            live=False,
            # Its channel may be in draft mode when it is back, so assume as much.
            needs_approval=True,
        )
        binding = self._switchboard.bindings.get(conversation.channel)
        if not binding:
            return audience
        channel = binding.channel
        return replace(
            audience,
            live=isinstance(channel, Edits) and not binding.draft_mode,
            needs_approval=binding.draft_mode,
            reaches_person=binding.alerts.reach_person(conversation.public),
            announces_handoff=not binding.alerts.flags,
            outage_seconds=binding.pacing.outage_seconds,
            writing_guide=channel.writing_guide if isinstance(channel, GuidesWriting) else "",
        )

    def typing(self, conversation: Row) -> AbstractContextManager[object]:
        return self._switchboard.typing(conversation.channel, conversation.address)

    async def deliver(self, conversation: Row, turn: FinishedTurn) -> None:
        binding = self._switchboard.bindings.get(conversation.channel)
        await self._database.run(
            replies.queue,
            binding.alerts if binding else None,
            turn.session_id,
            turn.trace_id,
            offset=turn.offset,
            text="\n\n".join(turn.messages),
            attachments=turn.attachments,
            handoff=turn.handoff,
            hold=turn.held,
        )
