"""What the agent did in one turn, and assertions about it."""

from __future__ import annotations

from collections.abc import Coroutine, Sequence
from typing import Any

from parlant_core.models.chat import ToolCall
from parlant_core.models.routing import ModelChoice
from parlant_core.testing.client import Json
from parlant_core.testing.judge import judge

__tracebackhide__ = True


class Response:
    def __init__(self, events: Sequence[Json], status: Json, model: ModelChoice | None) -> None:
        """`events` is the session's log, and `status` the event that ended the turn."""
        self.trace_id: str = status["trace_id"]
        log = [e for e in events if not e["deleted"] and e["offset"] < status["offset"]]
        own = [e for e in log if e["trace_id"] == self.trace_id and e["source"] != "customer"]
        said = [event for event in own if event["kind"] == "message"]
        details = status["data"]["data"]

        self.message: str = "\n\n".join(event["data"]["message"] for event in said)
        self.tool_calls = [
            ToolCall(call["tool_id"], call["arguments"])
            for event in own
            if event["kind"] == "tool"
            for call in event["data"]["tool_calls"]
        ]
        self.matched_rules: list[str] = details.get("matched_rules", [])
        self.handoff: str | None = details.get("handoff")
        """Why the turn handed the conversation to a person, if it did."""
        self.unchecked: list[Sequence[str]] = []
        """Conditions whose `should` nobody has awaited."""
        self._conversation = [line for e in log if e not in said for line in _lines(e)]
        self._model = model

    def __repr__(self) -> str:
        return f"Response({self.message!r})"

    def should(self, conditions: str | Sequence[str]) -> Coroutine[Any, Any, None]:
        """Await it to fail unless the judge finds that the reply meets every condition."""
        listed = [conditions] if isinstance(conditions, str) else list(conditions)
        if not listed or not all(condition.strip() for condition in listed):
            raise ValueError("`should` needs at least one condition, and none may be blank")
        self.unchecked.append(listed)
        return self._check(listed)

    async def _check(self, conditions: Sequence[str]) -> None:
        self.unchecked.remove(conditions)
        # Silence would meet any "not ..." condition.
        if not self.message:
            raise AssertionError(f"the agent said nothing (trace {self.trace_id})")
        verdicts = await judge(self._model, self._conversation, self.message, conditions)
        if unmet := [
            f"The reply should {condition}\n  Judge: {verdict.reason}"
            for condition, verdict in zip(conditions, verdicts, strict=True)
            if not verdict.holds
        ]:
            raise AssertionError(
                "\n".join([*unmet, f"Reply: {self.message}", f"Trace: {self.trace_id}"])
            )


def _lines(event: Json) -> list[Json]:
    if event["kind"] == "message":
        speaker = "customer" if event["source"] == "customer" else "agent"
        return [{speaker: event["data"]["message"]}]
    if event["kind"] == "tool":
        return [
            {"tool": call["tool_id"], "arguments": call["arguments"], "result": call["result"]}
            for call in event["data"]["tool_calls"]
        ]
    return []
