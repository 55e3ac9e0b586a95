"""What joins one channel to the server."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from mapping_store import Database
from mapping_store.common import Row
from mapping_store.remote_turns import Finished
from parlant_core.channels.binding import Binding
from parlant_core.remote.client import Client
from parlant_core.sessions.session import Audience


@dataclass(frozen=True)
class ChannelContext:
    database: Database
    client: Client
    binding: Binding
    audience: Callable[[Row], Audience]
    answer_unverified: bool
    stall_seconds: float

    def failure(self, conversation: Row, reason: str, offset: int = 0) -> Finished:
        """A turn that failed, in our own words: the server's may hold a traceback."""
        words, handoff = self.binding.notices.failed, None
        if self.binding.alerts.reach_person(conversation.public):
            words += f" {self.binding.notices.handed_off}"
            handoff = f"the agent could not answer: {reason}"
        return Finished(offset, "error", words, handoff=handoff, is_notice=True)
