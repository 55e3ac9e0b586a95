"""From verdicts to the rules in play: entailment, dependencies, exclusion, then priority."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter

from parlant_core.agents.journeys import END_JOURNEY, Journey
from parlant_core.agents.rules import Rule
from parlant_core.agents.tools import Tool
from parlant_core.verdicts import RuleEvaluation


@dataclass(frozen=True)
class Focus:
    in_play: Sequence[Rule] = ()
    """Matched, or left for the responding model to apply."""
    matched: Mapping[Rule, RuleEvaluation] = field(default_factory=dict)
    """Those in play by a verdict."""
    overridden: Mapping[Rule, Rule] = field(default_factory=dict)
    """Each rule that yields, and the rule it yields to. It still satisfies dependants."""

    def tools(self) -> dict[str, Tool]:
        offered: dict[str, Tool] = {}
        for rule in self.in_play:
            tools: Sequence[Tool] = rule.tools
            if isinstance(rule, Journey):
                tools = rule.tools_at(self.matched[rule].step)
            for tool in tools:
                offered[tool.name] = tool
        return offered

    def positions(self, stored: Mapping[str, str]) -> dict[str, str]:
        """Where each journey stands. One that did not match keeps its place for later."""
        steps = {r.id: v.step for r, v in self.matched.items() if isinstance(r, Journey) and v.step}
        return {id: step for id, step in {**stored, **steps}.items() if step != END_JOURNEY.id}


def resolve(
    candidates: Sequence[Rule],
    verdicts: Mapping[Rule, RuleEvaluation],
    matched_earlier: Collection[str],
) -> Focus:
    """Candidates include all of their gates. One without a verdict needs none."""
    matched: dict[Rule, RuleEvaluation] = {}
    if not verdicts:
        return Focus(candidates)
    allowed = set()
    for rule in TopologicalSorter({r: list(r.deciders()) for r in candidates}).static_order():
        if (
            (rule.scope and rule.scope not in matched)
            or any(other in matched for other in rule.excluded_by)
            or not all(
                any(
                    other in matched or (other.id in matched_earlier and not other.evaluation_func)
                    for other in alternatives
                )
                for alternatives in rule.requires
            )
        ):
            continue
        verdict = verdicts.get(rule)
        source = next((other for other in rule.entailed_by if other in matched), None)
        if verdict and verdict.is_relevant:
            matched[rule] = verdict
        elif source:
            matched[rule] = RuleEvaluation(
                is_relevant=True, reasoning=f"follows from: {source.summary}"
            )
        if rule in matched or not verdict:
            allowed.add(rule)
    overridden = {
        rule: winner
        for rule in candidates
        if rule in allowed
        for winner in rule.overridden_by
        if winner in matched
    }
    in_play = [
        rule
        for rule in candidates
        if rule in allowed and rule not in overridden and rule.scope not in overridden
    ]
    return Focus(in_play, {rule: matched[rule] for rule in in_play if rule in matched}, overridden)
