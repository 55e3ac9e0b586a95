"""All that the engine needs from the channels."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol

from mapping_store.common import Row
from parlant_core.sessions.session import Audience


@dataclass(frozen=True)
class FinishedTurn:
    session_id: str
    trace_id: str
    offset: int
    """Of the final status."""
    messages: Sequence[str]
    attachments: Sequence[dict[str, Any]]
    handoff: str | None
    held: bool


class Outlet(Protocol):
    def audience(self, conversation: Row) -> Audience: ...

    def typing(self, conversation: Row) -> AbstractContextManager[object]: ...

    async def deliver(self, conversation: Row, turn: FinishedTurn) -> None:
        """The delivery hook. It may be called again for the same turn after a crash."""
