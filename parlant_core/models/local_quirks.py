"""What open models need that a hosted provider would have seen to."""

from collections.abc import Sequence
from dataclasses import replace

from parlant_core.models.chat import ChatMessage

_OPEN, _CLOSE = "<think>", "</think>"


class ReasoningFilter:
    """Drops the reasoning that a server leaves in the text when it has no parser for it."""

    def __init__(self) -> None:
        self._opens_unmarked = False

    def whole(self, text: str) -> str:
        reasoning, closed, answer = text.rpartition(_CLOSE)
        # Some chat templates put the opening tag in the prompt, so the reply lacks it.
        self._opens_unmarked |= bool(closed) and _OPEN not in reasoning
        return answer.partition(_OPEN)[0]

    def so_far(self, text: str) -> str:
        """The part of a growing text that is safe to show."""
        if _OPEN.startswith(text.strip()) or (self._opens_unmarked and _CLOSE not in text):
            return ""
        return self.whole(text)


def alternating(messages: Sequence[ChatMessage]) -> list[ChatMessage]:
    """Joins neighbours of one role, which many chat templates refuse."""
    joined: list[ChatMessage] = []
    for message in messages:
        if joined and joined[-1].role == message.role != "tool" and not message.native:
            earlier = joined.pop()
            text = "\n\n".join(filter(None, (earlier.text, message.text)))
            message = replace(message, text=text, images=[*earlier.images, *message.images])
        joined.append(message)
    return joined
