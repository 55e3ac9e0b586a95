"""An agent's settings."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum


class OutputMode(Enum):
    BLOCK = "block"
    STREAM = "stream"


class CompositionMode(Enum):
    FLUID = "fluid"
    """Canned responses are examples of style."""
    STRICT = "strict"
    """Only canned responses can be sent."""


class Moderation(Enum):
    AUTO = "auto"
    """On if the container has a `ModerationService`."""
    ON = "on"
    """The same, and without one the agent's own model does the checking."""
    OFF = "off"


@dataclass(frozen=True)
class PreambleConfiguration:
    """What becomes of the line that a model may write before it calls a tool."""

    instruction: str
    interval_seconds: float | None
    """The least time between two preambles in a turn. None drops them all."""

    @classmethod
    def discourage(cls) -> PreambleConfiguration:
        return cls("When you call a tool, write nothing else until you have its result.", None)

    @classmethod
    def default(cls) -> PreambleConfiguration:
        """Ask for nothing, and pass on whatever the model writes."""
        return cls("", 0)

    @classmethod
    def encourage(cls, interval_seconds: float = 15) -> PreambleConfiguration:
        instruction = "Before you call a tool, say in one short sentence what you are about to do."
        return cls(instruction, interval_seconds)


class PromptSection(Enum):
    """The named parts of the built-in prompts, which `create_agent(prompts=...)` can replace."""

    IDENTITY = "identity"
    TASK = "task"
    RULES = "rules"
    GLOSSARY = "glossary"
    WORDING = "wording"
    MATCHING = "matching"
    TOOL_REVIEW = "tool_review"
    MESSAGE_REVIEW = "message_review"
    MODERATION = "moderation"
    COMPACTION = "compaction"
