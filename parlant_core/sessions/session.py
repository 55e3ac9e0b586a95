"""One conversation between a customer and an agent."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from functools import cached_property
from typing import Any

from mapping_store import Database, commands, sessions, timers
from mapping_store.common import Row
from mapping_store.events import Event as StoredEvent
from parlant_core import current
from parlant_core.current import Current
from parlant_core.effort import Effort
from parlant_core.sessions.events import Interaction, Message
from parlant_core.sessions.metadata import Labels, Metadata


class SessionMode(StrEnum):
    AUTO = "auto"
    MANUAL = "manual"


@dataclass(frozen=True, kw_only=True)
class Audience:
    """Who reads a session's replies, and how. The defaults describe a session of the REST API."""

    channel: str | None = None
    public: bool = False
    """People other than the customer can read the replies."""
    verified: bool = True
    live: bool = True
    """Text can be shown while the turn is still running."""
    needs_approval: bool = False
    """Replies and consequential tool calls wait for a person."""
    reaches_person: bool = True
    announces_handoff: bool = False
    """The team learns of a handoff from a notice in the thread."""
    outage_seconds: float = 60
    writing_guide: str = ""


class Session:
    current = Current("session")

    def __init__(self, row: Row, database: Database, history: Sequence[StoredEvent] = ()) -> None:
        self._database = database
        self._history = history
        self.id: str = row.id
        self.agent_id: str = row.agent_id
        self.customer_id: str = row.customer_id
        self.title: str | None = row.title
        self.mode = SessionMode(row.mode)
        self.metadata = Metadata(row.meta, self._change)
        self.labels = Labels(row.labels, self._change)
        self.audience = Audience(channel=row.channel)
        self.effort = Effort.MEDIUM

    def __repr__(self) -> str:
        return (
            f"Session(id={self.id!r}, customer_id={self.customer_id!r}, mode={self.mode.value!r})"
        )

    @cached_property
    def interaction(self) -> Interaction:
        messages = [event for event in self._history if event.kind == "message"]
        return Interaction([Message.from_stored(event, self._database) for event in messages])

    async def update(
        self, *, title: str | None = None, mode: SessionMode | str | None = None
    ) -> None:
        """Manual mode takes over at once. From the session's own tool or hook, it hands off."""
        if title is not None:
            self.title = (await self._change(title=title)).title
        if mode is None:
            return
        mode = SessionMode(mode)
        turn = current.turn.get()
        if turn and turn.session.id == self.id and mode == SessionMode.MANUAL:
            await turn.hand_off("the program asked for a person")
        else:
            await self._database.run(commands.update_session, self.id, mode=mode)
            self.mode = mode

    async def follow_up(self, action: str, *, after: float | timedelta = 0) -> None:
        """Have the agent write as `action` says, unless the customer writes within `after`."""
        seconds = after.total_seconds() if isinstance(after, timedelta) else after
        await self._database.run(timers.add, self.id, seconds, [action])

    async def _change(self, **changes: Any) -> Row:
        if not changes:
            return await self._database.run(sessions.read, self.id)
        return await self._database.run(sessions.change, self.id, **changes)
