"""Which model serves each kind of work."""

from __future__ import annotations

import operator
import re
from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from pydantic import SecretStr

from parlant_core.effort import Effort
from parlant_core.errors import SetupError
from parlant_core.loading import loading_libraries
from parlant_core.models.chat import ChatModel
from parlant_core.models.choice import CANNED, NO_MODEL, configured_model
from parlant_core.settings import ServerSettings

ROUTES = ("react", "matching", "review.tools", "review.message", "moderation", "compaction")
_SELECTOR = re.compile(r"([\w.*]+)(?:\[effort\s*(>=|<=|==|=|>|<)\s*(\w+)\])?")
_HOSTED = re.compile(r"(?:openai|anthropic|azure)[\w-]*:")
_COMPARE = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


@dataclass(frozen=True)
class ModelConfig:
    model: str | ChatModel
    url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    """For `url` only. Hosted providers take theirs from the environment."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Such as `temperature`, `max_tokens` or `thinking`."""
    fallback: ModelChoice | None = None
    """Tried at once whenever this model fails."""


ModelChoice: TypeAlias = str | ChatModel | ModelConfig
Routes: TypeAlias = dict[tuple[str, Effort], list[ChatModel]]
"""For each kind of work and effort, the models to try in order. None at all means canned."""


def main_model(settings: ServerSettings, given: ModelChoice | None = None) -> ModelChoice:
    if settings.model_url and not (given or settings.model):
        raise SetupError("a model URL also needs the model's name: set PARLANT_MODEL too")
    choice = given or configured_model()
    if not choice:
        raise SetupError(NO_MODEL)
    if not isinstance(choice, str):
        return choice
    key = settings.model_api_key
    return ModelConfig(choice, settings.model_url, key.get_secret_value() if key else None)


class ModelFactory:
    def __init__(
        self, resources: AsyncExitStack, url: str | None = None, api_key: SecretStr | None = None
    ) -> None:
        """`url` and its key serve the names that have no provider and no URL of their own."""
        self._resources = resources
        self._url = url
        self._api_key = api_key

    async def build(self, choice: ModelChoice) -> list[ChatModel]:
        config = choice if isinstance(choice, ModelConfig) else ModelConfig(choice)
        if config.fallback == CANNED:
            raise SetupError("'canned' cannot be a fallback; a failed turn is handed off anyway")
        fallbacks = await self.build(config.fallback) if config.fallback else []
        if not isinstance(config.model, str):
            if not isinstance(config.model, ChatModel):
                raise SetupError(f"{config.model!r} is not a model name or a ChatModel")
            return [config.model, *fallbacks]
        if config.model == CANNED:
            return []
        url, key = config.url, SecretStr(config.api_key) if config.api_key else None
        # A colon alone does not mean a provider: Ollama's names look like "qwen3:8b".
        if not url and not _HOSTED.match(config.model):
            url, key = self._url, self._api_key
        with loading_libraries():
            from parlant_core.models.providers import ProviderModel

            model = ProviderModel(config.model, url, key, dict(config.settings))
        await model.open(self._resources)
        return [model, *fallbacks]

    async def routes(self, selectors: Mapping[str, ModelChoice], inherited: Routes) -> Routes:
        """The narrowest selector wins: by route first, then by range of effort."""
        best: dict[tuple[str, Effort], tuple[tuple[int, int], str]] = {}
        ties = {}
        for selector in selectors:
            routes, efforts, exactness = _parse(selector)
            rank = (exactness, -len(efforts))
            for slot in ((route, effort) for route in routes for effort in efforts):
                if slot in best and best[slot][0] == rank:
                    ties[slot] = f"{best[slot][1]!r} and {selector!r}"
                elif slot not in best or rank > best[slot][0]:
                    best[slot] = (rank, selector)
                    ties.pop(slot, None)
        for (route, effort), pair in ties.items():
            raise SetupError(f"{pair} both choose a model for {route} at {effort.name} effort")
        built = {selector: await self.build(choice) for selector, choice in selectors.items()}
        return inherited | {slot: built[selector] for slot, (_, selector) in best.items()}


def _parse(selector: str) -> tuple[list[str], list[Effort], int]:
    match = _SELECTOR.fullmatch(selector.strip())
    name, comparison, level = match.groups() if match else ("", None, None)
    prefix = name.removesuffix("*")
    routes = [r for r in ROUTES if r == name or (prefix != name and r.startswith(prefix))]
    if not routes or (level and level.upper() not in Effort.__members__):
        raise SetupError(
            f"{selector!r} is not a model selector. Use '*', 'review.*' or one of "
            f"{', '.join(ROUTES)}, optionally followed by a qualifier such as [effort>=high]."
        )
    compare = _COMPARE.get(comparison or "", operator.eq)
    efforts = [effort for effort in Effort if not level or compare(effort, Effort[level.upper()])]
    return routes, efforts, 0 if name == "*" else 1 if prefix != name else 2
