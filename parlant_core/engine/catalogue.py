"""How an agent's rules divide up for a turn. Worked out once, not per turn."""

from __future__ import annotations

from parlant_core.agents.agent import Agent
from parlant_core.agents.journeys import Journey
from parlant_core.agents.rules import Rule, Weight

_GLOSSARY_BUDGET = 4000
# OpenAI takes 128 in a request, and the engine adds its own.
_MAX_TOOLS = 120


def catalogue(agent: Agent) -> Catalogue:
    return agent.rulebook.derived(Catalogue, agent)


class Catalogue:
    def __init__(self, agent: Agent) -> None:
        book = agent.rulebook
        rules = list(book.rules.values())
        self.order = {rule: index for index, rule in enumerate(rules)}
        self.lines = {rule: _describe(rule) for rule in rules}
        size = sum(len(self.lines[r] or r.condition) for r in rules)
        fits = size <= agent.rule_budget and len(book.tools) <= _MAX_TOOLS

        deciding = {other for rule in rules for other in (*rule.deciders(), *rule.overridden_by)}
        self.judged = {rule for rule in rules if rule in deciding or _has_consequences(rule)}
        self.gated = {rule for rule in rules if _is_gated(rule)}
        self.always = [
            rule
            for rule in rules
            if fits
            or agent.is_canned
            or rule.weight == Weight.HIGH
            or rule.is_unconditional
            or rule.evaluation_func
        ]
        self.searchable = len(self.always) < len(rules)
        self.standing = {r: None for r in self.always if r not in self.gated and self.lines[r]}
        """The rules in the cached part of the prompt. The others appear in a turn's note."""

        self.glossary_fits = sum(len(term.line) for term in book.terms) <= _GLOSSARY_BUDGET
        claimed = {id(response) for rule in rules for response in rule.canned_responses}
        self.general_responses = [r for r in book.canned_responses if id(r) not in claimed]


def _has_consequences(rule: Rule) -> bool:
    return bool(
        rule.labels
        or rule.on_matched
        or rule.evaluation_func
        or rule.trigger_effort is not None
        or rule.trigger_message_review
        or rule.trigger_tool_review
        or any(tool.consequential for tool in rule.tools)
        or isinstance(rule, Journey)
    )


def _is_gated(rule: Rule) -> bool:
    """Whether there are turns in which the model must not see it."""
    return bool(
        rule.requires
        or rule.excluded_by
        or rule.scope
        or rule.evaluation_func
        or isinstance(rule, Journey)
    )


def _describe(rule: Rule) -> str:
    """The rule as the responding model reads it; empty if it asks nothing of the model."""
    if isinstance(rule, Journey):
        return f'- Procedure "{rule.title}". {rule.action}'.rstrip() + f"\n{rule.chart()}"
    wording = [response.content for response in rule.canned_responses if not response.has_fields]
    if not (rule.action or rule.tools or wording):
        return ""
    mark = {Weight.HIGH: "[firm] ", Weight.LOW: "[advice] "}.get(rule.weight, "")
    lead = f"When {rule.condition}: " if rule.condition else f"{rule.title}: " if rule.title else ""
    line = f"- {mark}{lead}{rule.action}".rstrip().replace("\n", "\n  ")
    if rule.tools:
        line += f" (tools: {', '.join(tool.name for tool in rule.tools)})"
    return line + "".join(f"\n  Approved wording: {text}" for text in wording)
