"""From a model's name, URL and key to pydantic-ai's client. Slow to import, so import it late."""

from __future__ import annotations

from typing import Any
from urllib.parse import urlsplit

from pydantic import SecretStr
from pydantic_ai.embeddings import EmbeddingModel, infer_embedding_model
from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model, infer_model
from pydantic_ai.providers import Provider, infer_provider, infer_provider_class

from parlant_core.errors import SetupError
from parlant_core.models.choice import ProviderSettings


def chat_model(name: str, url: str | None, api_key: SecretStr | None) -> Model:
    if url is not None:
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.profiles.openai import OpenAIModelProfile

        profile = OpenAIModelProfile(
            # Or a stream that just stops would pass for a whole reply.
            openai_chat_streaming_requires_finish_reason=True,
            # Left to `ReasoningFilter`: pydantic-ai takes an unclosed block for the reply.
            thinking_tags=("<unused-tag>", "</unused-tag>"),
        )
        return OpenAIChatModel(name, provider=_compatible(url, api_key), profile=profile)
    if ":" not in name:
        raise SetupError(
            f"the model {name!r} needs a provider, as in 'openai:{name}', or a PARLANT_MODEL_URL"
        )
    try:
        return infer_model(name, provider_factory=_hosted)
    except (UserError, ImportError, ValueError) as error:
        raise SetupError(f"cannot use the model {name!r}: {error}") from None


def embedding_model(name: str, url: str | None, api_key: SecretStr | None) -> EmbeddingModel:
    if url is None:
        return infer_embedding_model(name, provider_factory=_hosted)
    from pydantic_ai.embeddings.openai import OpenAIEmbeddingModel

    return OpenAIEmbeddingModel(name, provider=_compatible(url, api_key))


def _compatible(url: str, api_key: SecretStr | None) -> Provider[Any]:
    from pydantic_ai.providers.openai import OpenAIProvider

    if urlsplit(url).scheme not in ("http", "https"):
        raise SetupError("the model URL must start with http:// or https://, and often ends in /v1")
    # Without a key of its own the client would send OPENAI_API_KEY to this other server.
    return OpenAIProvider(base_url=url, api_key=api_key or "none")


def _hosted(name: str) -> Provider[Any]:
    """The libraries read only the environment, and these settings may be in `.env`."""
    keys = ProviderSettings.load()
    endpoint = (keys.azure_openai_endpoint or "").rstrip("/")
    if endpoint and not keys.openai_api_version and not endpoint.endswith("/v1"):
        endpoint += "/openai/v1"  # Azure's unversioned API
    options: dict[str, dict[str, Any]] = {
        "openai": {"api_key": keys.openai_api_key, "base_url": keys.openai_base_url},
        "anthropic": {"api_key": keys.anthropic_api_key, "base_url": keys.anthropic_base_url},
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
