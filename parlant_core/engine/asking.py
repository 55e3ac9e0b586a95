"""Making a model request: routing, fallback, retries and accounting."""

from __future__ import annotations

import asyncio
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

import pydantic

from parlant_core import backoff
from parlant_core.engine.context import EngineContext
from parlant_core.engine.report import turn_logger
from parlant_core.models.chat import (
    ChatMessage,
    ChatModel,
    ModelError,
    ModelReply,
    ModelRequest,
    OnText,
)

Shape = TypeVar("Shape", bound=pydantic.BaseModel)
_MAX_UNUSABLE_ANSWERS = 3
_CALL_AS_TEXT = re.compile(
    r"<tool_call>|<function=|\[TOOL_CALLS\]|<\|python_tag\|>"
    r'|\{\s*"name":\s*"([\w-]+)",\s*"(?:arguments|parameters)"'
)


class UnusableAnswer(ModelError):
    """The model answered, but not in the form that was asked for."""


async def ask(
    context: EngineContext,
    request: ModelRequest,
    on_text: OnText | None = None,
    check: Callable[[ModelReply], object] = lambda reply: None,
) -> ModelReply:
    """Try each model of the route, and keep trying while the audience's patience lasts."""
    models = context.agent.routes[request.route, context.session.effort]
    if not models:
        raise ModelError(f"{request.route} needs a language model, not 'canned'", retryable=False)
    deadline = time.monotonic() + context.session.audience.outage_seconds - context.queued_seconds
    failures = unusable = 0
    while True:
        errors = []
        for model in models:
            try:
                reply = await _attempt(context, model, request, on_text)
                _require_real_calls(request, reply)
                check(reply)
                return reply
            except ModelError as error:
                turn_logger.warning("A %s request failed: %s", request.route, error)
                errors.append(error)
        failures += 1
        unusable += all(isinstance(error, UnusableAnswer) for error in errors)
        retryable = [error for error in errors if error.retryable]
        if any(message.images for message in request.messages) and (
            not retryable or (failures > 1 and errors[0].status == 500)
        ):
            # A text-only model, or an image that it cannot decode. llama.cpp calls that a 500.
            request = replace(request, messages=[replace(m, images=()) for m in request.messages])
            continue
        if not retryable or unusable >= _MAX_UNUSABLE_ANSWERS:
            raise errors[0]
        wait = max(backoff.delay(failures), min(error.retry_after or 0 for error in retryable))
        if time.monotonic() + wait > deadline:
            raise retryable[0]
        await asyncio.sleep(wait)


async def ask_for(
    context: EngineContext, shape: type[Shape], route: str, instructions: Sequence[str], task: str
) -> Shape:
    """Ask for JSON of a given shape."""

    def parse(reply: ModelReply) -> Shape:
        try:
            return shape.model_validate_json(reply.json_text)
        except pydantic.ValidationError:
            raise UnusableAnswer("the answer is not the JSON that was asked for") from None

    messages = [ChatMessage("user", task)]
    request = ModelRequest(
        route=route, instructions=instructions, messages=messages, schema=_schema(shape)
    )
    return parse(await ask(context, request, check=parse))


def require_content(reply: ModelReply) -> None:
    if not reply.text.strip() and not reply.calls:
        raise UnusableAnswer("the answer is empty")


def _require_real_calls(request: ModelRequest, reply: ModelReply) -> None:
    if not reply.calls and is_call_as_text(request, reply.text):
        raise UnusableAnswer(
            "the model wrote a tool call as text; check its server's tool parser and chat template"
        )


def is_call_as_text(request: ModelRequest, text: str) -> bool:
    """What a server passes on when it cannot parse the model's way of calling a tool."""
    found = _CALL_AS_TEXT.search(text) if request.tools else None
    return bool(found and found[1] in (None, *(tool.name for tool in request.tools)))


@cache
def _schema(shape: type[pydantic.BaseModel]) -> dict[str, Any]:
    return shape.model_json_schema(mode="serialization")


async def _attempt(
    context: EngineContext, model: ChatModel, request: ModelRequest, on_text: OnText | None
) -> ModelReply:
    async with context.services.request_slots:
        entry: dict[str, Any] = {"route": request.route, "model": model.name, "time": time.time()}
        context.report.requests.append(entry)
        try:
            reply = await model.complete(request, on_text)
        finally:
            entry["seconds"] = round(time.time() - entry["time"], 4)
    entry |= vars(reply.usage)
    return reply
