"""An agent, and the calls that teach it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias, Unpack

from parlant_core.agents.journeys import Journey
from parlant_core.agents.options import (
    CompositionMode,
    Moderation,
    OutputMode,
    PreambleConfiguration,
    PromptSection,
)
from parlant_core.agents.rulebook import Rulebook
from parlant_core.agents.rules import Rule, RuleOptions
from parlant_core.agents.wording import CannedResponse, Term
from parlant_core.current import Current
from parlant_core.effort import Effort
from parlant_core.errors import SetupError
from parlant_core.models.routing import Routes
from parlant_core.notices import Notices
from parlant_core.text import digest

Prompts: TypeAlias = Mapping[PromptSection, str | Callable[[str], str] | None]
"""For each section: new text, a function of the built-in text, or None to drop it."""


@dataclass(eq=False, kw_only=True)
class Agent:
    """Made by `Server.create_agent`, which documents the settings."""

    current = Current("agent")

    id: str
    name: str
    description: str
    output_mode: OutputMode
    preamble_config: PreambleConfiguration
    composition_mode: CompositionMode
    effort: Effort
    max_steps: int
    message_review: bool
    tool_review: bool
    moderation: Moderation
    rule_budget: int
    warm_cache: bool
    prompts: Prompts = field(repr=False)
    notices: Notices = field(repr=False)
    routes: Routes = field(repr=False)
    rulebook: Rulebook = field(repr=False)

    @property
    def is_canned(self) -> bool:
        return not self.routes["react", self.effort]

    async def create_guideline(
        self, condition: str | None = None, action: str = "", **options: Unpack[RuleOptions]
    ) -> Rule:
        """When the condition holds, do the action. Without a condition it always holds."""
        return self.rulebook.add_guideline(condition, action, None, options)

    async def create_policy(
        self, content: str, title: str = "", **options: Unpack[RuleOptions]
    ) -> Rule:
        """Prose to follow wherever it is relevant: one line or a whole document."""
        if not content.strip():
            raise SetupError("a policy needs content")
        id = digest(title, content)
        policy = Rule(self.rulebook, id, action=content, title=title, is_policy=True, **options)
        return self.rulebook.add(policy)

    async def create_observation(self, condition: str, **options: Unpack[RuleOptions]) -> Rule:
        """A situation to notice, for labels, handlers, tools and other rules to hang on."""
        if not condition.strip():
            raise SetupError("an observation needs a condition")
        return self.rulebook.add(
            Rule(self.rulebook, digest(condition), condition=condition, **options)
        )

    async def create_journey(
        self,
        title: str,
        description: str = "",
        conditions: Sequence[str] = (),
        **options: Unpack[RuleOptions],
    ) -> Journey:
        return self.rulebook.add(Journey(self.rulebook, title, description, conditions, **options))

    async def create_term(self, name: str, description: str, synonyms: Sequence[str] = ()) -> Term:
        if isinstance(synonyms, str):
            raise SetupError("synonyms takes a list of strings, not one string")
        self.rulebook.terms.append(Term(name, description, tuple(synonyms)))
        self.rulebook.changed()
        return self.rulebook.terms[-1]

    async def add_canned_response(self, content: str, *, key: str | None = None) -> CannedResponse:
        """Approved wording for any moment, or once a rule lists it, for that rule alone."""
        self.rulebook.canned_responses.append(CannedResponse.declared(content, key))
        self.rulebook.changed()
        return self.rulebook.canned_responses[-1]

    async def discover(self, text: str, limit: int = 10) -> list[Rule]:
        """The rules most relevant to a text, best first. Makes no model request."""
        return [rule for rule, _ in await self.rulebook.search(text, limit)]
