"""What went unanswered and what went out, for a program or a person to look over."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime

from mapping_store.common import Row


@dataclass(frozen=True)
class SkippedMessage:
    channel: str
    reason: str
    sender: str
    subject: str
    creation_utc: datetime

    @classmethod
    def from_row(cls, row: Row) -> SkippedMessage:
        created = datetime.fromtimestamp(row.created_at, UTC)
        return cls(row.channel, row.reason, row.sender, row.subject, created)


@dataclass(frozen=True)
class OutboxEntry:
    key: str
    channel: str
    kind: str
    """reply, operator, notice, flag or alert."""
    state: str
    """draft, pending, sent, failed, parked or withdrawn."""
    text: str
    error: str | None
    session_id: str | None
    trace_id: str | None

    @classmethod
    def from_row(cls, row: Row) -> OutboxEntry:
        return cls(*(getattr(row, name) for name in cls.__dataclass_fields__))
