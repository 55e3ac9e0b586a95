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
from parlant_core.models.chat import ChatModel
from parlant_core.models.choice import CANNED

ROUTES = ("react", "matching", "review.tools", "review.message", "moderation", "compaction")
_SELECTOR = re.compile(r"([\w.*]+)(?:\[effort\s*(>=|<=|==|=|>|<)\s*(\w+)\])?")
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


class ModelFactory:
    def __init__(self, resources: AsyncExitStack) -> None:
        self._resources = resources

    async def build(self, choice: ModelChoice) -> list[ChatModel]:
        config = choice if isinstance(choice, ModelConfig) else ModelConfig(choice)
        fallbacks = await self.build(config.fallback) if config.fallback else []
        if not isinstance(config.model, str):
            if not isinstance(config.model, ChatModel):
                raise SetupError(f"{config.model!r} is not a model name or a ChatModel")
            return [config.model, *fallbacks]
        if config.model == CANNED:
            return []
        from parlant_core.models.providers import ProviderModel

        key = SecretStr(config.api_key) if config.api_key else None
        model = ProviderModel(config.model, config.url, key, dict(config.settings))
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
