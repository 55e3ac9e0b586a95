"""The entries of a session's log."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from mapping_store import Database, attachments
from mapping_store.events import Event as StoredEvent
from parlant_core.errors import NotFound


class EventKind(StrEnum):
    MESSAGE = "message"
    TOOL = "tool"
    STATUS = "status"
    CUSTOM = "custom"


class EventSource(StrEnum):
    CUSTOMER = "customer"
    CUSTOMER_UI = "customer_ui"
    HUMAN_AGENT = "human_agent"
    HUMAN_AGENT_ON_BEHALF_OF_AI_AGENT = "human_agent_on_behalf_of_ai_agent"
    AI_AGENT = "ai_agent"
    SYSTEM = "system"


@dataclass(frozen=True)
class Event:
    id: str
    offset: int
    kind: EventKind
    source: EventSource
    trace_id: str
    data: Any
    metadata: dict[str, Any]
    creation_utc: datetime
    deleted: bool = False
    """A message that was taken back. Listings leave it out."""

    @classmethod
    def from_stored(cls, stored: StoredEvent) -> Event:
        return cls(
            stored.id,
            stored.offset,
            EventKind(stored.kind),
            EventSource(stored.source),
            stored.trace_id,
            stored.data,
            stored.meta,
            datetime.fromtimestamp(stored.created_at, UTC),
            stored.deleted,
        )


@dataclass(frozen=True)
class Attachment:
    """A file on a message: stored by us if it has an id, otherwise only a URL."""

    url: str
    filename: str
    media_type: str
    size: int | None = None
    caption: str | None = None
    id: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "_source", None)

    async def read(self) -> bytes:
        source: tuple[Database, str] | None = vars(self)["_source"]
        if not (source and self.id):
            raise NotFound(f"only the URL of {self.filename!r} was posted, and it is never fetched")
        database, session_id = source
        return bytes((await database.run(attachments.read, session_id, self.id)).content)


@dataclass(frozen=True)
class Message:
    source: EventSource
    text: str
    participant: str
    attachments: list[Attachment] = field(default_factory=list)

    @classmethod
    def from_stored(cls, stored: StoredEvent, database: Database) -> Message:
        files = []
        for reference in stored.data.get("attachments", ()):
            file = Attachment(
                reference["url"],
                reference.get("filename") or "",
                reference.get("media_type") or "",
                *map(reference.get, ("size", "caption", "id")),
            )
            # Kept out of the fields, so that an attachment can be compared and sent as JSON.
            object.__setattr__(file, "_source", (database, stored.session_id))
            files.append(file)
        name = stored.data["participant"]["display_name"]
        return cls(EventSource(stored.source), stored.data["message"], name, files)


@dataclass(frozen=True)
class Interaction:
    """The conversation as it stood when the session was read, since its latest summary."""

    messages: list[Message]

    @property
    def last_customer_message(self) -> Message | None:
        return next((m for m in reversed(self.messages) if m.source == EventSource.CUSTOMER), None)
