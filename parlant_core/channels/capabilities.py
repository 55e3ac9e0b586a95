"""What a channel may add to `listen` and `send`. Having the members is the whole declaration."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from parlant_core.channels.contract import Address, InboundMessage, Receipt, Reply

if TYPE_CHECKING:
    from parlant_core.channels.inbox import Inbox


@dataclass(frozen=True, kw_only=True)
class Pacing:
    """A channel's sense of time. The defaults suit chat."""

    settle_seconds: float = 0
    """How long to wait for another message before starting a turn."""
    outage_seconds: float = 60
    """How long to keep trying a failing model before telling the customer."""
    edit_seconds: float = 1.2
    """The least time between two edits of a growing reply."""
    calls_at_once: int = 32
    """How many sends and edits may be under way, over all threads."""
    per_thread: int | None = 120
    """Messages answered per hour in one session; further ones are handed off."""
    per_sender: int | None = 300
    overall: int | None = None


@dataclass(frozen=True)
class HttpRequest:
    headers: Mapping[str, str]
    """Names are in lower case."""
    body: bytes


@dataclass(frozen=True)
class HttpResponse:
    status: int = 200
    body: str = ""
    content_type: str = "text/plain"


@dataclass(frozen=True)
class Finding:
    ok: bool
    text: str
    """What was checked and, if it failed, the fix."""


@runtime_checkable
class Edits(Protocol):
    """Lets replies stream. Both calls are repeated after any error but `Rejected`."""

    async def edit(self, message_id: str, reply: Reply) -> None: ...

    async def delete(self, message_id: str, address: Address) -> None: ...


@runtime_checkable
class ShowsTyping(Protocol):
    def typing(self, address: Address) -> AbstractAsyncContextManager[object]:
        """Show that the agent is at work for as long as the block lasts."""


@runtime_checkable
class Splits(Protocol):
    def split(self, markdown: str) -> Sequence[str]:
        """Cut Markdown into parts that each fit one message. Each file follows as a part."""


@runtime_checkable
class SendsFiles(Protocol):
    max_attachment_bytes: int
    """Per message. A reply names the files that did not fit."""


@runtime_checkable
class Flags(Protocol):
    async def flag(self, address: Address, reason: str) -> None:
        """Mark a message for the team, in place of a handoff notice that the customer sees.

        Repeated after any error but `Rejected`.
        """


@runtime_checkable
class ServesHttp(Protocol):
    http_path: str | None
    """POST /channels/<name>/<http_path> needs no admin key, so check a signature. None: off."""

    async def handle_http(self, request: HttpRequest, inbox: Inbox) -> HttpResponse: ...


@runtime_checkable
class Repeats(Protocol):
    max_repeats: int
    """How often a send whose outcome is unknown may be repeated under the same key."""


@runtime_checkable
class MarksPointOfNoReturn(Protocol):
    marks_point_of_no_return: bool
    """`send` awaits `reply.point_of_no_return()` just before the step that delivers, and lets its
    exceptions through. A crash or error before that is then known to have sent nothing."""


@runtime_checkable
class FindsSent(Protocol):
    async def find_sent(self, reply: Reply) -> Receipt | None:
        """Look for a send whose outcome is unknown. None has it sent again; raise if unsure."""


@runtime_checkable
class Rereads(Protocol):
    async def reread(self, address: Address, inbox: Inbox) -> InboundMessage:
        """Fetch a skipped message that a person wants answered. `Conflict` says why not."""


@runtime_checkable
class Checks(Protocol):
    async def check(self) -> Sequence[Finding]:
        """Try the settings without messaging anyone. Works whether or not `listen` runs."""


@runtime_checkable
class Paced(Protocol):
    pacing: Pacing


@runtime_checkable
class Closes(Protocol):
    async def close(self) -> None:
        """Release connections. Called once, after `listen` and the last send have ended."""


@runtime_checkable
class GuidesWriting(Protocol):
    writing_guide: str
    """A sentence or two that tells the model how one writes here."""


CAPABILITIES = (
    Edits,
    ShowsTyping,
    Splits,
    SendsFiles,
    Flags,
    ServesHttp,
    Repeats,
    MarksPointOfNoReturn,
    FindsSent,
    Rereads,
    Checks,
    Paced,
    Closes,
    GuidesWriting,
)
