"""Our requests and replies in pydantic-ai's terms. Slow to import, so import it late."""

from __future__ import annotations

import json
import re
from contextlib import AsyncExitStack
from typing import Any, cast

from pydantic import SecretStr
from pydantic_ai import direct, exceptions
from pydantic_ai import messages as wire
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from parlant_core.models import endpoints
from parlant_core.models.chat import (
    ChatMessage,
    ModelError,
    ModelReply,
    ModelRequest,
    OnText,
    ToolCall,
    Usage,
)
from parlant_core.models.local_quirks import ReasoningFilter, alternating

# A local model on a CPU can take minutes over a long prompt.
_HOSTED_TIMEOUT_SECONDS = 120
_LOCAL_TIMEOUT_SECONDS = 600


class ProviderModel:
    def __init__(
        self, name: str, url: str | None, api_key: SecretStr | None, settings: dict[str, Any]
    ) -> None:
        self.name = name
        self._hosted = url is None
        self._model = endpoints.chat_model(name, url, api_key)
        timeout = _HOSTED_TIMEOUT_SECONDS if self._hosted else _LOCAL_TIMEOUT_SECONDS
        self._settings: dict[str, Any] = {"timeout": timeout}
        # The engine retries, within the patience of the channel. As a setting, this would make
        # pydantic-ai copy the SDK's client for every request.
        client: Any = getattr(self._model, "client", None)
        if hasattr(client, "max_retries"):
            client.max_retries = 0
        else:
            self._settings["max_retries"] = 0
        if self._hosted:
            # OpenAI would otherwise keep every customer's conversation for a month.
            self._settings |= {"cache": True, "openai_store": False}
        self._settings |= settings
        self._reasoning = None if self._hosted else ReasoningFilter()

    async def open(self, resources: AsyncExitStack) -> None:
        await resources.enter_async_context(self._model)

    async def complete(self, request: ModelRequest, on_text: OnText | None = None) -> ModelReply:
        messages = self._messages(request)
        limit = {"max_tokens": request.max_tokens} if request.max_tokens else {}
        options: dict[str, Any] = {
            "model_settings": cast(ModelSettings, self._settings | limit),
            "model_request_parameters": self._parameters(request),
            "instrument": False,
        }
        try:
            if on_text is None:
                response = await direct.model_request(self._model, messages, **options)
            else:
                response = await self._stream(messages, options, on_text)
        except exceptions.AgentRunError as error:
            raise self._explain(error) from None
        self._require_finished(request, response)
        text, usage = response.text or "", response.usage
        # Anthropic writes blank text before a call, and refuses it when it is sent back.
        response.parts = [
            part
            for part in response.parts
            if not isinstance(part, wire.TextPart) or part.content.strip()
        ]
        return ModelReply(
            self._reasoning.whole(text) if self._reasoning else text,
            [
                ToolCall(call.tool_name, _arguments(call), call.tool_call_id)
                for call in response.tool_calls
            ],
            Usage(usage.input_tokens, usage.output_tokens, usage.cache_read_tokens),
            response,
        )

    def _require_finished(self, request: ModelRequest, response: wire.ModelResponse) -> None:
        reason = response.finish_reason or (response.provider_details or {}).get("finish_reason")
        if reason == "length" and not request.max_tokens:
            raise ModelError(f"{self.name} hit its output limit in mid-reply", retryable=False)
        if reason == "content_filter":
            raise ModelError(f"{self.name} refused to finish its reply", retryable=False)
        if reason in ("error", "abort"):
            raise ModelError(f"{self.name} broke off in mid-reply")

    async def _stream(
        self, messages: list[wire.ModelMessage], options: dict[str, Any], on_text: OnText
    ) -> wire.ModelResponse:
        text = ""
        async with direct.model_request_stream(self._model, messages, **options) as stream:
            async for event in stream:
                match event:
                    case wire.PartStartEvent(part=wire.TextPart(content=piece)):
                        text += f"\n\n{piece}" if text else piece
                    case wire.PartDeltaEvent(delta=wire.TextPartDelta(content_delta=piece)):
                        text += piece
                    case _:
                        continue
                await on_text(self._reasoning.so_far(text) if self._reasoning else text)
            return stream.get()

    def _parameters(self, request: ModelRequest) -> ModelRequestParameters:
        shared, *own = request.instructions
        # Many local chat templates take only one system message.
        blocks = [shared, *own] if self._hosted else ["\n\n".join(request.instructions)]
        parameters = ModelRequestParameters(
            instruction_parts=[
                wire.InstructionPart(block, dynamic=index > 0) for index, block in enumerate(blocks)
            ],
            function_tools=[
                ToolDefinition(
                    name=tool.name,
                    description=tool.description,
                    parameters_json_schema=tool.parameters,
                )
                for tool in request.tools
            ],
        )
        if request.schema:
            native = self._model.profile.get("supports_json_schema_output")
            parameters.output_mode = "native" if native else "prompted"
            parameters.output_object = OutputObjectDefinition(request.schema, name="answer")
        return parameters

    def _messages(self, request: ModelRequest) -> list[wire.ModelMessage]:
        messages = request.messages if self._hosted else alternating(request.messages)
        last_user = max(i for i, message in enumerate(messages) if message.role == "user")
        result: list[wire.ModelMessage] = []
        for index, message in enumerate(messages):
            if message.role == "assistant":
                result.append(message.native or _response(message))
                continue
            part: wire.ModelRequestPart
            if message.role == "tool":
                part = wire.ToolReturnPart(message.calls[0].name, message.text, message.calls[0].id)
            else:
                part = self._user_part(message, request.note if index == last_user else "")
            if result and isinstance(result[-1], wire.ModelRequest):
                result[-1].parts = [*result[-1].parts, part]
            else:
                result.append(wire.ModelRequest([part]))
        return result

    def _user_part(self, message: ChatMessage, note: str) -> wire.UserPromptPart:
        if not message.images and not (note and self._hosted):
            return wire.UserPromptPart(f"{message.text}\n\n{note}" if note else message.text)
        content: list[wire.UserContent] = [message.text]
        content += [wire.BinaryContent(i.content, media_type=i.media_type) for i in message.images]
        if note:
            # The next turn repeats everything up to here, but not the note.
            content += [wire.CachePoint(), note] if self._hosted else [note]
        return wire.UserPromptPart(content)

    def _explain(self, error: exceptions.AgentRunError) -> ModelError:
        status = getattr(error, "status_code", None)
        if status in (401, 403):
            # The provider's own words often quote the key.
            reason = f"the provider refused the API key for {self.name} (HTTP {status})"
            return ModelError(reason, retryable=False)
        refused = status is not None and 400 <= status < 500 and status not in (408, 409, 429)
        return ModelError(
            f"{self.name}: {error}"[:600],
            retryable=not refused and not isinstance(error, exceptions.ContentFilterError),
            retry_after=getattr(error, "retry_after", None),
            # Local servers say so only in their own words.
            too_long=isinstance(error, exceptions.ModelContextWindowExceededError)
            or (refused and bool(re.search(r"context (size|length|window)", str(error)))),
            status=status,
        )


def _response(message: ChatMessage) -> wire.ModelResponse:
    parts: list[wire.ModelResponsePart] = [wire.TextPart(message.text)] if message.text else []
    parts += [wire.ToolCallPart(call.name, call.arguments, call.id) for call in message.calls]
    return wire.ModelResponse(parts)


def _arguments(call: wire.ToolCallPart) -> dict[str, Any] | str:
    if not isinstance(call.args, str):
        return call.args or {}
    try:
        parsed = json.loads(call.args or "{}")
    except ValueError:
        return call.args
    return parsed if isinstance(parsed, dict) else call.args
