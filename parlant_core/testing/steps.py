"""The lines of a scripted conversation, for `unfold`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class CustomerMessage:
    text: str


@dataclass(frozen=True)
class AgentMessage:
    text: str = ""
    """What later steps take the agent to have said here. The last step needs none."""
    should: str | Sequence[str] | None = None
    """Makes this step a test of what the agent really says here."""


Step: TypeAlias = CustomerMessage | AgentMessage


def checks(steps: Sequence[Step]) -> dict[int, str | Sequence[str]]:
    """The conditions of each tested step, by index. Refuses a script that cannot be played."""
    found = {}
    for index, step in enumerate(steps):
        where = f"step {index + 1}"
        if not isinstance(step, CustomerMessage | AgentMessage):
            raise TypeError(f"{where} must be a CustomerMessage or an AgentMessage, not {step!r}")
        if not step.text.strip() and index < len(steps) - 1:
            raise ValueError(f"{where} needs text, since later steps have it as history")
        if isinstance(step, AgentMessage) and step.should is not None:
            if not index or not isinstance(steps[index - 1], CustomerMessage):
                raise ValueError(f"{where} has `should`, so a CustomerMessage must come before it")
            found[index] = step.should
    if not found:
        raise ValueError("no AgentMessage has `should`, so these steps would test nothing")
    return found
