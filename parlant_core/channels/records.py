"""What went unanswered and what went out, for a program or a person to look over."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from mapping_store.common import Row


@dataclass(frozen=True)
class ChannelHealth:
    name: str
    state: str
    """connecting, listening, reconnecting, stopped or standby."""
    error: str | None
    since: datetime


@dataclass(frozen=True)
class WaitingCall:
    id: str
    session_id: str
    tool: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class SkippedMessage:
    id: int
    channel: str
    reason: str
    sender: str
    subject: str
    creation_utc: datetime
    can_answer: bool
    """Whether `answer_anyway` can take it up."""

    @classmethod
    def from_row(cls, row: Row, can_answer: bool) -> SkippedMessage:
        created = datetime.fromtimestamp(row.created_at, UTC)
        return cls(row.id, row.channel, row.reason, row.sender, row.subject, created, can_answer)


@dataclass(frozen=True)
class OutboxEntry:
    key: str
    channel: str
    kind: str
    """reply, operator, notice, flag or alert."""
    state: str
    """draft (streaming), held, pending, sent, failed, parked, withdrawn or dismissed."""
    text: str
    error: str | None
    session_id: str | None
    trace_id: str | None

    @classmethod
    def from_row(cls, row: Row) -> OutboxEntry:
        return cls(*(getattr(row, name) for name in cls.__dataclass_fields__))
