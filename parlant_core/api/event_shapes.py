"""Events as they are posted and as they are read."""

from __future__ import annotations

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import AliasChoices, BaseModel, Field, model_validator
from typing_extensions import TypedDict

from parlant_core.api.shapes import Body, MetadataChange, Name, Title
from parlant_core.limits import MAX_CONTEXT_CHARS, MAX_MESSAGE_CHARS
from parlant_core.sessions.events import Event, EventKind, EventSource


class Participant(BaseModel):
    id: Name | None = None
    display_name: Name


class AttachmentReference(BaseModel):
    """An uploaded file's `id`, or a `url`, which is stored as given and never fetched."""

    id: Name | None = None
    url: str | None = Field(None, min_length=1)
    filename: Title | None = None
    media_type: Title | None = None
    caption: Title | None = None
    metadata: dict[str, Any] | None = None

    @model_validator(mode="after")
    def _has_no_nul(self) -> Self:
        """It is stored beside the text, and PostgreSQL reads no field of JSON that has a NUL."""
        if r"\u0000" in self.model_dump_json().replace("\\\\", ""):
            raise ValueError("an attachment must not contain a NUL character")
        return self


class Action(BaseModel):
    action: str = Field(min_length=1, max_length=MAX_MESSAGE_CHARS)
    reason: Literal["buy_time", "follow_up", "unspecified"] = Field(
        "follow_up", validation_alias=AliasChoices("reason", "rationale")
    )


class NewEvent(Body):
    kind: EventKind
    source: EventSource
    message: str | None = Field(None, max_length=MAX_MESSAGE_CHARS)
    context: str = Field(
        "", max_length=2 * MAX_CONTEXT_CHARS, description="What the thread said before."
    )
    attachments: list[AttachmentReference] | None = None
    participant: Participant | None = None
    data: Any = None
    metadata: dict[str, Any] | None = None
    status: Literal["acknowledged", "processing", "typing", "cancelled"] | None = None
    actions: list[Action] | None = Field(
        None,
        validation_alias=AliasChoices("actions", "guidelines"),
        description="With the source `ai_agent`: what the agent should say.",
    )
    after_seconds: float | None = Field(
        None,
        ge=0,
        le=10**9,
        description="Delays a follow-up. The customer's next message cancels it.",
    )


class EventChange(Body):
    metadata: MetadataChange | None = None


class EventOut(TypedDict):
    id: str
    offset: int
    kind: EventKind
    source: EventSource
    trace_id: str
    correlation_id: str
    creation_utc: datetime
    data: Any
    metadata: dict[str, Any]
    deleted: bool


def describe(event: Event) -> EventOut:
    return {
        "id": event.id,
        "offset": event.offset,
        "kind": event.kind,
        "source": event.source,
        "trace_id": event.trace_id,
        "correlation_id": event.trace_id,
        "creation_utc": event.creation_utc,
        "data": event.data,
        "metadata": event.metadata,
        "deleted": event.deleted,
    }
