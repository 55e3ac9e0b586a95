"""`model="canned"`: matching by shared words and answering by rote, with no language model."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from parlant_core.agents.rules import Rule
from parlant_core.engine.context import EngineContext
from parlant_core.engine.resolving import Focus
from parlant_core.verdicts import RuleEvaluation

_CLEAR_FIT = 0.55
_CLEAR_LEAD = 0.1
_CLAUSE_END = re.compile(r"[.!?;:,\n。！？]|\b(?:and|but|also)\b", re.IGNORECASE)
_FILLER = frozenset(
    "a about an any are as ask asks at be been can could customer d dear did do does for from get "  # noqa: SIM905
    "had has have hello hey hi i if in is it its just like ll m me my of on or our please re s so "
    "still t tell thank thanks that the their them there they this to us ve want wants was we were "
    "will with would you your".split()
)


def judge(rules: Sequence[Rule], messages: Sequence[str]) -> dict[Rule, RuleEvaluation]:
    """The rules that clearly fit a clause each. None at all if some message fits no rule."""
    examples = {rule: [_words(text) for text in (rule.subject, *rule.signals)] for rule in rules}
    held = {}
    for message in messages:
        # Filler counts only in a message that has nothing else, such as "Hello".
        clauses = [*filter(None, map(_telling, _CLAUSE_END.split(message)))] or [_words(message)]
        fits = [_best(examples, clause) for clause in clauses]
        if not any(fits):
            return {}
        for rule in filter(None, fits):
            held[rule] = RuleEvaluation(is_relevant=True, reasoning="shares its words")
    return held


def answer(context: EngineContext, focus: Focus, fields: Mapping[str, Any]) -> None:
    """Say each matched rule's first usable response, or hand off if one of them has none."""
    texts = [
        next(filter(None, (response.render(fields) for response in rule.canned_responses)), "")
        for rule in focus.matched
        if rule.canned_responses or not rule.is_unconditional
    ]
    if texts and all(texts):
        context.say("\n\n".join(dict.fromkeys(texts)))
    else:
        context.handoff = "no canned response clearly fits"


def _best(examples: dict[Rule, list[set[str]]], clause: set[str]) -> Rule | None:
    if not clause:
        return None
    scores = {}
    for rule, own in examples.items():
        score = max(_overlap(clause, example) for example in own)
        if all(_overlap(clause, _words(text)) < score for text in rule.anti_signals):
            scores[rule] = score
    first, second, *_ = [*sorted(scores.values(), reverse=True), 0.0, 0.0]
    if first < _CLEAR_FIT or first - second < _CLEAR_LEAD:
        return None
    return max(scores, key=scores.__getitem__)


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / math.sqrt(len(one) * len(other) or 1)


def _words(text: str) -> set[str]:
    return _telling(text) or _all_words(text)


def _telling(text: str) -> set[str]:
    return {
        re.sub(r"(?<=\w{3})(?:ing|ed|es|s|e)$", "", word) for word in _all_words(text) - _FILLER
    }


def _all_words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", text.casefold()))
