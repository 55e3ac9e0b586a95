"""What the engine sends to a chat model and gets back, in no provider's terms."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, TypeAlias, runtime_checkable

from parlant_core.files import File

OnText: TypeAlias = Callable[[str], Awaitable[None]]
"""Called with the whole text so far, each time it grows."""


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: dict[str, Any] | str
    """A string when the model wrote something that is not a JSON object."""
    id: str = ""


@dataclass(frozen=True)
class ChatMessage:
    role: Literal["user", "assistant", "tool"]
    text: str
    calls: Sequence[ToolCall] = ()
    """The assistant's calls, or the one call that a tool message answers."""
    images: Sequence[File] = ()
    native: Any = field(default=None, repr=False, compare=False)
    """The provider's own form of an assistant message, with its reasoning, to send back."""


@dataclass(frozen=True, kw_only=True)
class ModelRequest:
    route: str
    instructions: Sequence[str]
    """The system prompt. The first block is the same in every session, so it caches."""
    messages: Sequence[ChatMessage]
    note: str = ""
    """Guidance for this turn only. It follows the last user message, outside the cached prefix."""
    tools: Sequence[ToolSpec] = ()
    schema: dict[str, Any] | None = None
    """Asks for JSON of this shape instead of prose."""
    max_tokens: int | None = None

    @property
    def text(self) -> str:
        """The whole prompt, for reading."""
        texts = [message.text for message in self.messages]
        return "\n\n".join(filter(None, [*self.instructions, *texts, self.note]))


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0


@dataclass(frozen=True)
class ModelReply:
    text: str = ""
    calls: Sequence[ToolCall] = ()
    usage: Usage = Usage()
    native: Any = field(default=None, repr=False, compare=False)

    @property
    def json_text(self) -> str:
        """The object in the text. Models without native JSON output tend to fence it."""
        return self.text[self.text.find("{") : self.text.rfind("}") + 1]


class ModelError(Exception):
    """A request failed. Retryable failures are tried again until the channel's patience ends."""

    def __init__(
        self,
        message: str,
        *,
        retryable: bool = True,
        retry_after: float | None = None,
        too_long: bool = False,
        status: int | None = None,
    ) -> None:
        super().__init__(message)
        self.retryable = retryable and not too_long
        self.too_long = too_long
        """The prompt is larger than the model's context."""
        self.status = status
        self.retry_after = retry_after


@runtime_checkable
class ChatModel(Protocol):
    name: str

    async def complete(
        self, request: ModelRequest, on_text: OnText | None = None
    ) -> ModelReply: ...
