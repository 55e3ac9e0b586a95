"""Canned responses at work: filling in their fields, and choosing among them in strict mode."""

from __future__ import annotations

import re
from collections.abc import Sequence

from parlant_core.agents.wording import CannedResponse
from parlant_core.engine.catalogue import catalogue
from parlant_core.engine.context import EngineContext
from parlant_core.engine.resolving import Focus
from parlant_core.engine.toolbox import Toolbox

_CHOICE = re.compile(r"(?:\[\d{1,6}\][\s,]*)+|\d{1,6}")


def available(
    context: EngineContext, focus: Focus, toolbox: Toolbox, *, only_new: bool = False
) -> list[str]:
    """The responses that can be filled in: the tools', the rules', then the agent's own.

    `only_new` leaves out those that the prompt shows already.
    """
    declared = [response for rule in focus.in_play for response in rule.canned_responses]
    declared += catalogue(context.agent).general_responses
    responses = [CannedResponse(text) for text in toolbox.canned_responses()]
    responses += [response for response in declared if response.has_fields or not only_new]
    fields = toolbox.fields() if responses else {}
    return list(dict.fromkeys(filter(None, (response.render(fields) for response in responses))))


def menu(texts: Sequence[str]) -> str:
    instruction = (
        "You may send only the approved messages below. Call tools as usual, but as your reply "
        "write nothing except the numbers of the messages to send, like [2] or [1] [3], "
        "or [0] if none fits."
    )
    return "\n".join([instruction, *(f"[{number}] {text}" for number, text in enumerate(texts, 1))])


def chosen(answer: str, texts: Sequence[str]) -> str | None:
    """The approved text that an answer picks: empty if none fits, None if it is not a choice."""
    if answer in texts:
        return answer
    numbers = [int(n) for n in re.findall(r"\d+", answer)] if _CHOICE.fullmatch(answer) else []
    if not numbers or max(numbers) > len(texts):
        return None
    return "\n\n".join(texts[number - 1] for number in dict.fromkeys(numbers) if number)
