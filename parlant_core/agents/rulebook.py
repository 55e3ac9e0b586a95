"""All of an agent's rules, and what follows from them as a set."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from parlant_core.agents.rules import Rule, RuleOptions
from parlant_core.agents.tools import Tool
from parlant_core.agents.wording import CannedResponse, Term
from parlant_core.errors import SetupError
from parlant_core.text import digest

if TYPE_CHECKING:
    from parlant_core.discovery.index import Index

R = TypeVar("R", bound=Rule)
T = TypeVar("T")
BUILT_IN_TOOLS = ("hand_off", "search_rules")
BuildIndex: TypeAlias = Callable[[Sequence[Rule]], Awaitable["Index"]]


class Rulebook:
    def __init__(self, build_index: BuildIndex) -> None:
        self.rules: dict[str, Rule] = {}
        self.terms: list[Term] = []
        self.canned_responses: list[CannedResponse] = []
        self.tools: dict[str, Tool] = {}
        self._derived: dict[Any, Any] = {}
        self._build_index = build_index
        self._index: asyncio.Future[Index] | None = None

    def changed(self) -> None:
        self._derived = {}

    def derived(self, derive: Callable[[Any], T], source: Any) -> T:
        """`derive(source)`, worked out once for each state of the rules."""
        if derive not in self._derived:
            self._derived[derive] = derive(source)
        value: T = self._derived[derive]
        return value

    def add(self, rule: R) -> R:
        if rule.id in self.rules:
            raise SetupError(f"{rule!r} is declared twice; give one of them an id of its own")
        for other in rule.deciders():
            self.require_member(other)
        self.register_tools(rule.tools)
        self.rules[rule.id] = rule
        self._index = None
        self.changed()
        return rule

    def add_guideline(
        self, condition: str | None, action: str, scope: Rule | None, options: RuleOptions
    ) -> Rule:
        if not action and not (
            condition and (options.get("tools") or options.get("canned_responses"))
        ):
            raise SetupError("a guideline needs an action, or a condition with tools or responses")
        id = digest(condition, action, scope and scope.id)
        return self.add(
            Rule(self, id, condition=condition or "", action=action, scope=scope, **options)
        )

    def register_tools(self, tools: Sequence[object]) -> list[Tool]:
        checked = []
        for tool in tools:
            if not isinstance(tool, Tool):
                name = getattr(tool, "__name__", tool)
                raise SetupError(f"{name} is not a tool: add @p.tool to it")
            if tool.name in BUILT_IN_TOOLS or self.tools.setdefault(tool.name, tool) is not tool:
                raise SetupError(f"another tool is named {tool.name!r}; use @p.tool(name=...)")
            checked.append(tool)
        return checked

    def require_member(self, rule: object) -> None:
        if not isinstance(rule, Rule) or self.rules.get(rule.id) is not rule:
            raise SetupError(f"{rule!r} is not a rule of this agent")

    async def index(self) -> Index:
        """Built on first use. A cancelled turn leaves the build running for the next."""
        if not self._index or (self._index.done() and self._index.exception()):
            self._index = asyncio.ensure_future(self._build_index(list(self.rules.values())))
        return await asyncio.shield(self._index)

    async def search(
        self, text: str, limit: int, earlier: Sequence[str] = ()
    ) -> list[tuple[Rule, float]]:
        hits = await (await self.index()).search(text, limit, earlier=earlier)
        return [(self.rules[hit.id], float(hit.score)) for hit in hits]
