"""Hosted and OpenAI-compatible models, through pydantic-ai. Slow to import, so import it late."""

from __future__ import annotations

import json
import re
from contextlib import AsyncExitStack
from typing import Any, cast
from urllib.parse import urlsplit

from pydantic import SecretStr
from pydantic_ai import direct, exceptions
from pydantic_ai import messages as wire
from pydantic_ai.models import Model, ModelRequestParameters, infer_model
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.providers import Provider, infer_provider, infer_provider_class
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from parlant_core.errors import SetupError
from parlant_core.models.chat import (
    ChatMessage,
    ModelError,
    ModelReply,
    ModelRequest,
    OnText,
    ToolCall,
    Usage,
)
from parlant_core.models.choice import ProviderSettings

# A local model on a CPU can take minutes over a long prompt.
_HOSTED_TIMEOUT_SECONDS = 120
_LOCAL_TIMEOUT_SECONDS = 600


class ProviderModel:
    def __init__(
        self, name: str, url: str | None, api_key: SecretStr | None, settings: dict[str, Any]
    ) -> None:
        self.name = name
        self._hosted = url is None
        self._model = _hosted(name) if url is None else _compatible(name, url, api_key)
        timeout = _HOSTED_TIMEOUT_SECONDS if self._hosted else _LOCAL_TIMEOUT_SECONDS
        # The engine retries, within the patience of the channel.
        self._settings: dict[str, Any] = {"max_retries": 0, "timeout": timeout}
        if self._hosted:
            # OpenAI would otherwise keep every customer's conversation for a month.
            self._settings |= {"cache": True, "openai_store": False}
        self._settings |= settings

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
        if response.finish_reason == "length" and not request.max_tokens:
            raise ModelError(f"{self.name} hit its output limit in mid-reply", retryable=False)
        usage = response.usage
        return ModelReply(
            response.text or "",
            [
                ToolCall(call.tool_name, _arguments(call), call.tool_call_id)
                for call in response.tool_calls
            ],
            Usage(usage.input_tokens, usage.output_tokens, usage.cache_read_tokens),
            response,
        )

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
                await on_text(text)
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
        last_user = max(i for i, message in enumerate(request.messages) if message.role == "user")
        result: list[wire.ModelMessage] = []
        for index, message in enumerate(request.messages):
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


def _compatible(name: str, url: str, api_key: SecretStr | None) -> Model:
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    if urlsplit(url).scheme not in ("http", "https"):
        raise SetupError("the model URL must start with http:// or https://, and often ends in /v1")
    # Without a key of its own the client would send OPENAI_API_KEY to this other server.
    provider = OpenAIProvider(base_url=url, api_key=api_key or "none")
    # Or a stream that just stops would pass for a whole reply.
    profile = OpenAIModelProfile(openai_chat_streaming_requires_finish_reason=True)
    return OpenAIChatModel(name, provider=provider, profile=profile)


def _hosted(name: str) -> Model:
    if ":" not in name:
        raise SetupError(
            f"the model {name!r} needs a provider, as in 'openai:{name}', or a PARLANT_MODEL_URL"
        )
    try:
        return infer_model(name, provider_factory=_provider)
    except (exceptions.UserError, ImportError, ValueError) as error:
        raise SetupError(f"cannot use the model {name!r}: {error}") from None


def _provider(name: str) -> Provider[Any]:
    """The libraries read only the environment, and our keys may be in `.env`."""
    keys = ProviderSettings.load()
    endpoint = (keys.azure_openai_endpoint or "").rstrip("/")
    if endpoint and not keys.openai_api_version and not endpoint.endswith("/v1"):
        endpoint += "/openai/v1"  # Azure's unversioned API
    options: dict[str, dict[str, Any]] = {
        "openai": {"api_key": keys.openai_api_key},
        "anthropic": {"api_key": keys.anthropic_api_key},
        "azure": {
            "api_key": keys.azure_openai_api_key,
            "azure_endpoint": endpoint or None,
            "api_version": keys.openai_api_version,
        },
    }
    family = name.partition("-")[0]
    if family not in options:
        return infer_provider(name)
    return infer_provider_class(name)(**options[family])
