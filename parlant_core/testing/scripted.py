"""A chat model that does as it is told and remembers what it was asked."""

from __future__ import annotations

import asyncio
import inspect
import json
import re
from collections import deque
from dataclasses import replace
from typing import Any

from parlant_core.models.chat import ModelError, ModelReply, ModelRequest, OnText, ToolCall, Usage


def call(name: str, /, **arguments: Any) -> ToolCall:
    return ToolCall(name, arguments)


class ScriptedModel:
    """Answers each request with the next step, and once they run out, with `then`.

    A step is text, a dict to send as JSON, a `call(...)`, a list of text and calls, an exception
    to raise, or a function of the request, sync or async, that returns one of these.
    """

    def __init__(
        self, *steps: Any, then: Any = None, chunk_seconds: float = 0, name: str = "scripted"
    ) -> None:
        self.name = name
        self.steps = deque(steps)
        self.then = then
        self.requests: list[ModelRequest] = []
        self._chunk_seconds = chunk_seconds

    async def complete(self, request: ModelRequest, on_text: OnText | None = None) -> ModelReply:
        self.requests.append(request)
        number = len(self.requests)
        step = self.steps.popleft() if self.steps else self.then
        if callable(step):
            step = step(request)
            step = await step if inspect.isawaitable(step) else step
        if step is None:
            raise ModelError(f"the script has no step for request {number}", retryable=False)
        if isinstance(step, BaseException):
            raise step
        parts = (
            step
            if isinstance(step, list)
            else [json.dumps(step) if isinstance(step, dict) else step]
        )
        text = "".join(part for part in parts if isinstance(part, str))
        calls = [
            replace(part, id=f"call_{number}_{index}")
            for index, part in enumerate(parts)
            if isinstance(part, ToolCall)
        ]
        if on_text:
            for word in re.finditer(r"\S+", text):
                await on_text(text[: word.end()])
                await asyncio.sleep(self._chunk_seconds)
        return ModelReply(text, calls, Usage(len(request.text) // 4, len(text) // 4))
