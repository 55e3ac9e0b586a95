"""Guidelines, policies and observations, and the relationships between them."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from enum import Enum
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict, Unpack

from parlant_core.agents.tools import Tool
from parlant_core.agents.wording import CannedResponse
from parlant_core.effort import Effort
from parlant_core.errors import SetupError
from parlant_core.verdicts import RuleEvaluation

if TYPE_CHECKING:
    from parlant_core.agents.rulebook import Rulebook

Evaluator: TypeAlias = Callable[[Any, "Rule"], Awaitable[RuleEvaluation | bool]]
Handler: TypeAlias = Callable[[Any, "Rule"], Awaitable[object]]
"""Both get the turn's `EngineContext` and the rule."""


class Weight(Enum):
    LOW = "low"
    """Advice that may bend."""
    MEDIUM = "medium"
    HIGH = "high"
    """Holds against pressure, and is shown however many rules there are."""


async def MATCH_ALWAYS(context: Any, rule: Rule) -> bool:
    return True


class RuleOptions(TypedDict, total=False):
    id: str
    weight: Weight
    signals: Sequence[str]
    anti_signals: Sequence[str]
    tools: Sequence[Tool]
    canned_responses: Sequence[str | CannedResponse]
    labels: Sequence[str]
    dependencies: Sequence[Rule]
    except_when: Sequence[Rule]
    evaluation_func: Evaluator
    on_matched: Handler
    on_discovered: Handler
    trigger_effort: Effort
    trigger_message_review: bool
    trigger_tool_review: bool


class Rule:
    """A guideline has a condition and an action, an observation only a condition, and a policy
    only prose, which is kept as its action."""

    def __init__(
        self,
        book: Rulebook,
        default_id: str,
        *,
        condition: str = "",
        action: str = "",
        title: str = "",
        is_policy: bool = False,
        scope: Rule | None = None,
        **options: Unpack[RuleOptions],
    ) -> None:
        if not all(isinstance(text, str) for text in (condition, action, title)):
            raise SetupError("a rule's condition, action and title are one string each")
        _check(dict(options))
        self.book = book
        self.id = options.get("id") or default_id
        self.condition = condition
        self.action = action
        self.title = title
        self.is_policy = is_policy
        self.weight = Weight(options.get("weight") or Weight.MEDIUM)
        self.signals = tuple(options.get("signals") or ())
        self.anti_signals = tuple(options.get("anti_signals") or ())
        self.tools = tuple(options.get("tools") or ())
        self.canned_responses = tuple(
            CannedResponse.declared(response) if isinstance(response, str) else response
            for response in options.get("canned_responses") or ()
        )
        self.labels = tuple(options.get("labels") or ())
        self.evaluation_func = options.get("evaluation_func")
        self.on_matched = options.get("on_matched")
        self.on_discovered = options.get("on_discovered")
        self.trigger_effort = options.get("trigger_effort")
        self.trigger_message_review = options.get("trigger_message_review", False)
        self.trigger_tool_review = options.get("trigger_tool_review", False)

        self.scope = scope
        """The journey that must be active."""
        self.requires: list[tuple[Rule, ...]] = [(r,) for r in options.get("dependencies") or ()]
        """One rule out of each of these must have matched in the session."""
        self.excluded_by: list[Rule] = list(options.get("except_when") or ())
        self.entailed_by: list[Rule] = []
        self.overridden_by: list[Rule] = []
        self.entails: list[Rule] = []
        self.choices: list[Rule] = []
        """What the customer is asked to choose between when this observation matches."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.id!r}, {self.summary!r})"

    @property
    def summary(self) -> str:
        return (self.title or self.condition or self.action)[:120]

    @property
    def subject(self) -> str:
        """The text that says when the rule is relevant."""
        return self.condition or "\n".join(filter(None, (self.title, self.action)))

    @property
    def is_unconditional(self) -> bool:
        return not self.condition and not self.is_policy

    def gates(self) -> Iterator[Rule]:
        """The rules whose verdicts can keep this one out of play."""
        yield from [self.scope] if self.scope else ()
        yield from (rule for alternatives in self.requires for rule in alternatives)
        yield from self.excluded_by

    def deciders(self) -> Iterator[Rule]:
        """The rules whose verdicts settle whether this one is in play."""
        yield from self.gates()
        yield from self.entailed_by

    async def entail(self, *others: Rule) -> None:
        """When this rule matches, so do the others."""
        self._relate([(other, self) for other in others], "entail")
        self.entails += others
        for other in others:
            other.entailed_by.append(self)

    async def depend_on(self, *others: Rule) -> None:
        """This rule counts only once all the others have matched, now or earlier in the session."""
        self._relate([(self, other) for other in others], "depend on")
        self.requires += [(other,) for other in others]

    async def depend_on_any(self, *others: Rule) -> None:
        self._relate([(self, other) for other in others], "depend on")
        self.requires.append(others)

    async def exclude(self, *others: Rule) -> None:
        """While this rule matches, the others and their tools vanish."""
        self._relate([(other, self) for other in others], "exclude")
        for other in others:
            other.excluded_by.append(self)

    async def disambiguate(self, targets: Sequence[Rule]) -> None:
        """While this rule matches, the agent asks which of the targets the customer means."""
        if len(targets) < 2:
            raise SetupError("disambiguate needs at least two rules or journeys to choose between")
        await self.exclude(*targets)
        self.choices += targets

    async def prioritize_over(self, *others: Rule) -> None:
        """While this rule matches, the others are marked as overridden and lose their tools."""
        pairs = [(other, self) for other in others]
        self._relate(pairs, "take priority over", lambda rule: rule.overridden_by)
        for other in others:
            other.overridden_by.append(self)

    def _relate(
        self,
        pairs: Sequence[tuple[Rule, Rule]],
        verb: str,
        inputs: Callable[[Rule], Iterable[Rule]] = deciders,
    ) -> None:
        """Each pair is a rule and a new input to it. Refuses foreign rules and cycles."""
        if not pairs:
            raise SetupError(f"name at least one rule for {self!r} to {verb}")
        for rule, decider in pairs:
            other = decider if rule is self else rule
            self.book.require_member(other)
            if rule in reachable([decider], inputs):
                raise SetupError(f"{self!r} cannot {verb} {other!r}: that would make a cycle")
        self.book.changed()


def reachable(start: Iterable[Rule], neighbours: Callable[[Rule], Iterable[Rule]]) -> list[Rule]:
    found = list(dict.fromkeys(start))
    seen = set(found)
    for rule in found:
        for neighbour in neighbours(rule):
            if neighbour not in seen:
                seen.add(neighbour)
                found.append(neighbour)
    return found


def _check(options: dict[str, Any]) -> None:
    if unknown := options.keys() - RuleOptions.__annotations__.keys():
        known = ", ".join(RuleOptions.__annotations__)
        raise SetupError(f"a rule has no option {min(unknown)!r}; it has {known}")
    for name in ("signals", "anti_signals", "canned_responses", "labels"):
        value = options.get(name) or ()
        if isinstance(value, str) or not all(isinstance(v, str | CannedResponse) for v in value):
            raise SetupError(f"{name} takes a list of strings")
    for name in ("tools", "dependencies", "except_when"):
        if not isinstance(options.get(name) or (), Iterable):
            raise SetupError(f"{name} takes a list, even of one")
    for name in ("evaluation_func", "on_matched", "on_discovered"):
        if options.get(name) is not None and not callable(options[name]):
            raise SetupError(f"{name} takes a function of (context, rule)")
    if not isinstance(options.get("trigger_effort"), Effort | None):
        raise SetupError("trigger_effort takes a p.Effort, such as p.Effort.HIGH")
