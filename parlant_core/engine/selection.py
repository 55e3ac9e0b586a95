"""Choosing a turn's rules: discover candidates, get the verdicts that matter, resolve."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator, Sequence
from typing import Any

from parlant_core.agents.journeys import Journey
from parlant_core.agents.rules import Rule, reachable
from parlant_core.effort import Effort
from parlant_core.engine import canned_model
from parlant_core.engine.catalogue import catalogue
from parlant_core.engine.context import EngineContext
from parlant_core.engine.judging import Judge
from parlant_core.engine.resolving import Focus, resolve
from parlant_core.tasks import result_of
from parlant_core.verdicts import RuleEvaluation

_FOUND_PER_TURN = 10
_FOUND_PER_SEARCH = 5
_MAX_DISCOVERED = 30
_EARLIER_MESSAGES = 4
_NO = RuleEvaluation(is_relevant=False, reasoning="not among the rules judged to hold")
_YES = RuleEvaluation(is_relevant=True)


class Selection:
    def __init__(self, context: EngineContext, *, acts: bool = True) -> None:
        """Without `acts`, rules shape the reply but add no label and call no handler."""
        self._acts = acts
        self._context = context
        self._book = context.agent.rulebook
        self._catalogue = catalogue(context.agent)
        self._verdicts: dict[Rule, RuleEvaluation] = {}
        self.focus = Focus()
        self.labels: list[str] = []

        # Rules and states that the program no longer declares are dropped here.
        rules, state = self._book.rules, context.snapshot.session.state
        self._discovered = [rules[id] for id in state.get("discovered", ()) if id in rules]
        self._matched_earlier = {id for id in state.get("matched", ()) if id in rules}
        self._announced: list[str] = state.get("announced", [])
        self._matched_now: set[Rule] = set()
        self._positions = {
            id: step
            for id, step in state.get("journeys", {}).items()
            if isinstance(journey := rules.get(id), Journey) and step in journey.states
        }

    async def prepare(self) -> None:
        context = self._context
        if self._catalogue.searchable:
            texts = [
                event.data["message"] for event in context.history if event.source == "customer"
            ]
            waiting = context.unanswered() or texts[-1:]
            earlier = texts[: len(texts) - len(waiting)][-_EARLIER_MESSAGES:]
            await self._discover("\n".join(waiting), _FOUND_PER_TURN, earlier)
        await self._decide()

    async def search(self, query: str) -> list[Rule]:
        """Bring in more rules in mid-turn. Returns those found that are now in play."""
        found = await self._discover(query, _FOUND_PER_SEARCH, ())
        await self._decide()
        return [rule for rule in found if rule in self.focus.in_play]

    async def reconsider(self) -> None:
        """Judge again what did not hold, now that tools have returned."""
        self._verdicts = {rule: v for rule, v in self._verdicts.items() if v.is_relevant}
        await self._decide()

    def state(self) -> dict[str, Any]:
        """What the session keeps for its next turn."""
        state = {
            "discovered": [rule.id for rule in self._discovered],
            "matched": sorted(self._matched_earlier | {rule.id for rule in self._matched_now}),
            "announced": self._announced,
            "journeys": self.focus.positions(self._positions),
        }
        stored = self._context.snapshot.session.state
        return {name: value for name, value in state.items() if value or name in stored}

    async def _discover(self, text: str, limit: int, earlier: Sequence[str]) -> list[Rule]:
        hits = await self._book.search(text, limit, earlier)
        found = [rule for rule, _ in hits]
        self._context.report.discovered += [
            {"id": rule.id, "rule": rule.summary, "score": round(score, 3)} for rule, score in hits
        ]
        # The latest finds come first, so pruning drops what has gone longest without a hit.
        kept: list[Rule] = []
        room = self._context.agent.rule_budget
        for rule in dict.fromkeys([*found, *self._discovered]):
            size = 0 if rule in self._catalogue.standing else len(self._catalogue.lines[rule])
            if len(kept) < _MAX_DISCOVERED and (size <= room or rule in found[:3]):
                kept.append(rule)
                room -= size
        self._discovered = kept
        return found

    async def _decide(self) -> None:
        context, known = self._context, self._catalogue
        candidates = known.always
        if self._catalogue.searchable:
            underway = [self._book.rules[id] for id in self._positions]
            related = reachable([*known.always, *self._discovered, *underway], _bound_up_with)
            candidates = sorted(related, key=known.order.__getitem__)
        careful = context.agent.effort >= Effort.HIGH or context.agent.is_canned
        undecided = [
            r for r in candidates if (careful or r in known.judged) and r not in self._verdicts
        ]
        if undecided:
            await self._evaluate(undecided)
        self.focus = resolve(candidates, self._verdicts, self._matched_earlier)
        context.report.in_play = [r.id for r in self.focus.in_play if r not in known.standing]
        context.report.journeys = self.focus.positions(self._positions)
        if self._acts:
            await self._apply(candidates)

    async def _evaluate(self, rules: Sequence[Rule]) -> None:
        context = self._context
        in_code = [rule for rule in rules if rule.evaluation_func]
        verdicts = dict(
            zip(in_code, await asyncio.gather(*map(self._run_evaluator, in_code)), strict=True)
        )
        verdicts |= {rule: _YES for rule in rules if rule.is_unconditional and rule not in verdicts}
        # Code says whether a journey is active; its step is still for the judge to find.
        active = [r for r in in_code if isinstance(r, Journey) and verdicts[r].is_relevant]
        if for_judge := [rule for rule in rules if rule not in verdicts or rule in active]:
            if context.agent.is_canned:
                held = canned_model.judge(for_judge, context.unanswered())
            else:
                judge = context.services.container[Judge]
                held = await judge.judge(context, for_judge, self._positions)
            verdicts |= {rule: held.get(rule, verdicts.get(rule, _NO)) for rule in for_judge}
        self._verdicts |= verdicts
        context.report.verdicts += [
            {"id": rule.id, "rule": rule.summary, "holds": v.is_relevant, "reason": v.reasoning}
            for rule, v in verdicts.items()
        ]

    async def _run_evaluator(self, rule: Rule) -> RuleEvaluation:
        assert rule.evaluation_func
        verdict = await result_of(rule.evaluation_func(self._context, rule))
        if isinstance(verdict, RuleEvaluation):
            return verdict
        return RuleEvaluation(is_relevant=bool(verdict), reasoning="decided in code")

    async def _apply(self, candidates: Sequence[Rule]) -> None:
        """Carry out what hangs on the rules that have newly come up."""
        context = self._context
        for rule in candidates:
            if rule.on_discovered and rule.id not in self._announced:
                await result_of(rule.on_discovered(context, rule))
        self._announced = [rule.id for rule in candidates if rule.on_discovered]
        self._matched_now |= {
            r for r in self.focus.overridden if self._verdicts.get(r, _NO).is_relevant
        }
        for rule in self.focus.matched:
            if rule in self._matched_now:
                continue
            self._matched_now.add(rule)
            self.labels += rule.labels
            context.session.effort = max(context.session.effort, rule.trigger_effort or Effort.MIN)
            if rule.on_matched:
                await result_of(rule.on_matched(context, rule))


def _bound_up_with(rule: Rule) -> Iterator[Rule]:
    """Not the rules that entail it: hundreds may, and each is found on its own merits."""
    yield from rule.gates()
    yield from rule.overridden_by
    yield from rule.entails
    yield from rule.guidelines if isinstance(rule, Journey) else ()
