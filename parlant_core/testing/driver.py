"""What the contract tests need from a channel's author: a hand on the platform's side."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import StrEnum
from typing import Any

from parlant_core.channels.contract import Channel


class Fault(StrEnum):
    BUSY = "busy"
    """The platform refuses for now, as with a rate limit."""
    REFUSED = "refused"
    """The platform refuses for good, as when the person has blocked the bot."""
    LOST_REQUEST = "lost_request"
    """The connection breaks, or the platform errs, and the message does not arrive."""
    LOST_RESPONSE = "lost_response"
    """The message arrives, and the connection breaks before the platform says so."""


class Driver(ABC):
    """Plays the people on a fake platform. Each person has one conversation with the agent."""

    server_url: str
    """Set whenever the server has started, for a platform that posts to it."""
    keeps_unread = True
    """Whether the platform holds messages for an adapter that is not running."""
    longest_message = 1_900
    """The most characters that a person can put in one message."""

    @abstractmethod
    def channel(self) -> Channel:
        """A new adapter, pointed at the platform. Called again after each restart."""

    @abstractmethod
    async def say(self, person: str, text: str) -> Any:
        """Write to the agent as that person. Returns whatever `redeliver` needs."""

    @abstractmethod
    async def redeliver(self, message: Any) -> None:
        """Have the platform offer an earlier message to the adapter again."""

    @abstractmethod
    def replies(self, person: str) -> Sequence[str]:
        """The agent's messages as that person sees them now, oldest first."""

    @abstractmethod
    def fail_next_send(self, fault: Fault) -> None:
        """Raise NotImplementedError for a fault that the platform cannot have."""
