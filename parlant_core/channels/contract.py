"""What every channel implements, and the values that cross between it and the core."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from parlant_core.files import File

if TYPE_CHECKING:
    from parlant_core.channels.inbox import Inbox

Address: TypeAlias = Any
"""Any JSON value that tells the channel where a reply goes. The core only stores it."""


class Role(StrEnum):
    CUSTOMER = "customer"
    OPERATOR = "operator"


@dataclass(frozen=True)
class Author:
    id: str
    """The channel's stable id for the person."""
    name: str = ""
    verified: bool = True
    """False when anyone could have claimed this id."""
    customer_id: str | None = None
    """Replaces the default, `<channel name>:<id>`. The core adds `unverified:` where it is due."""


@dataclass(frozen=True, kw_only=True)
class InboundMessage:
    id: str
    """The same on every redelivery, and unique within the channel."""
    thread: str
    author: Author
    text: str
    address: Address = None
    """Replies go to the address on the customer's latest message."""
    role: Role = Role.CUSTOMER
    """An operator's message joins every session in the thread and puts them in manual mode."""
    attachments: Sequence[File] = ()
    public: bool = False
    """Whether people other than the customer can read the replies."""
    addressed: bool = True
    """When false, the message counts only if its author already has a session in the thread."""
    title: str | None = None
    """Names the session, if this message opens one."""
    context: str = ""
    """What was said in the thread before. The agent sees it if this message opens a session."""
    links: Sequence[str] = ()
    """Further names by which `Inbox.find_thread` will know this thread."""
    url: str | None = None
    """Where a colleague can open the thread; shown in handoff notices."""
    needs_person: str | None = None
    """A reason to store the message and hand it off unanswered."""

    def __post_init__(self) -> None:
        if not isinstance(self.author, Author):
            found = type(self.author).__name__
            raise TypeError(f"InboundMessage.author must be an Author, not {found}")
        for name, value in (
            ("InboundMessage.id", self.id),
            ("InboundMessage.thread", self.thread),
            ("InboundMessage.text", self.text),
            ("Author.id", self.author.id),
        ):
            if not isinstance(value, str):
                raise TypeError(f"{name} must be a str, not {type(value).__name__}")
        if not self.id:
            raise ValueError("InboundMessage.id is empty, so the next would count as a duplicate")


async def _unmarked() -> None:
    pass


@dataclass(frozen=True, kw_only=True)
class Reply:
    address: Address
    text: str
    """Markdown. Empty on a part that carries only attachments."""
    key: str
    """At most 25 letters and digits: the same on every attempt at this part, and on no other."""
    thread: str = ""
    attachments: Sequence[File] = ()
    operator: str | None = None
    """The name of the person who wrote it, when the agent did not."""
    first_tried_at: float = 0.0
    """Unix time of the first attempt, to bound a search of the channel's history."""
    point_of_no_return: Callable[[], Awaitable[None]] = field(
        default=_unmarked, compare=False, repr=False
    )
    """Only for a channel with `marks_point_of_no_return`."""


@dataclass(frozen=True)
class Receipt:
    id: str = ""
    """The channel's id for the sent message; `edit` and `delete` get it back."""
    links: Sequence[str] = ()
    """Further names by which `Inbox.find_thread` will know this thread."""


@dataclass(frozen=True)
class Destination:
    """A place where the team reads handoff notices, on a channel that the server has."""

    channel: str
    address: Address


class RetryLater(Exception):
    """The message was certainly not sent. Without `after` seconds, the core backs off."""

    def __init__(self, after: float | None = None, reason: str = "") -> None:
        super().__init__(reason or "the channel asked to try again later")
        self.after = after


class Rejected(Exception):
    """The channel will never take this message."""


class Channel(Protocol):
    name: str

    async def listen(self, inbox: Inbox) -> None:
        """Pass messages to the inbox until cancelled.

        After an exception the core calls it again, with backoff. `SetupError` ends that.
        """

    async def send(self, reply: Reply) -> Receipt:
        """Send one message. Any error but `RetryLater` and `Rejected` is an unknown outcome."""
