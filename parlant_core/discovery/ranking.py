"""Combines meaning, wording, codes and anti-signals into one score for each rule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from parlant_core.discovery.lexical import Lexicon
from parlant_core.discovery.semantic import Space, cosines
from parlant_core.discovery.vectors import Floats

_OVERLAP_WEIGHT = 0.4
# Scores become shares by a softmax, in which "no rule fits" competes with a fixed score. So a
# greeting claims almost nothing, a clear request one rule, and an ambiguous one several.
_SHARPNESS = 10
_NO_FIT = 0.5
_COHERENCE_WEIGHT = 5
# A part with fewer characters counts for less beside a longer one.
_FULL_PART = 60
# An anti-signal starts to count when it is this near, relative to the rule's nearest example.
_ANTI_MARGIN = 0.8
_ANTI_WEIGHT = 1.5


@dataclass(frozen=True)
class RuleTexts:
    """A rule's passages, each a list of texts that say the same thing, and its anti-signals."""

    passages: list[list[str]]
    anti_signals: list[str]


class Ranker:
    def __init__(self, rules: Sequence[RuleTexts], vectors: Mapping[str, Floats]) -> None:
        passages = [passage for rule in rules for passage in rule.passages]
        self.lexicon = Lexicon(passages)
        examples = np.stack([vectors[text] for passage in passages for text in passage])
        self._space = Space(examples, [len(passage) for passage in passages])
        self._starts = np.cumsum([0, *(len(rule.passages) for rule in rules[:-1])])
        self._opposed = [number for number, rule in enumerate(rules) if rule.anti_signals]
        if self._opposed:
            groups = [rules[number].anti_signals for number in self._opposed]
            anti = np.stack([vectors[text] for group in groups for text in group])
            self._anti = self._space.project(anti)
            self._anti_starts = np.cumsum([0, *map(len, groups[:-1])])

    def scores(self, parts: Sequence[str], vectors: Mapping[str, Floats]) -> Floats:
        """Each rule's largest share of any part of a message, plus up to 1 for a code."""
        embedded = np.stack([vectors[part] for part in parts])
        blends, weights = _readings(parts, self._space.relatedness(embedded))
        blends /= np.maximum(np.linalg.norm(_mix(blends, embedded), axis=1, keepdims=True), 1)
        queries = self._space.project(_mix(blends, embedded))
        meaning, nearest = self._space.fit(queries)
        overlap = _mix(blends, np.stack([self.lexicon.overlap(part) for part in parts]))
        odds = np.exp(_SHARPNESS * (self._best(meaning + _OVERLAP_WEIGHT * overlap) - _NO_FIT))
        damping = self._damping(queries, self._best(nearest))
        odds *= damping
        shares = odds / (1 + odds.sum(axis=1, keepdims=True)) * weights[:, None]
        codes = self._best(np.stack([self.lexicon.shared_codes(part) for part in parts]))
        shares[: len(parts)] += codes * damping[: len(parts)]
        best: Floats = shares.max(axis=0)
        return best

    def _best(self, by_passage: Floats) -> Floats:
        return np.maximum.reduceat(by_passage, self._starts, axis=1)

    def _damping(self, queries: Floats, nearest: Floats) -> Floats:
        """A factor below 1 for each rule whose anti-signals fit about as well as it does."""
        damping = np.ones_like(nearest)
        if self._opposed:
            against = np.maximum.reduceat(cosines(queries, self._anti), self._anti_starts, axis=1)
            excess = against - _ANTI_MARGIN * np.maximum(nearest[:, self._opposed], 0)
            damping[:, self._opposed] = np.exp(-_SHARPNESS * _ANTI_WEIGHT * np.maximum(excess, 0))
        return damping


def _readings(parts: Sequence[str], relatedness: Floats) -> tuple[Floats, Floats]:
    """Blends of the parts, and the weight of each: every part in context, then the whole.

    Blending vectors costs nothing, whereas embedding the whole again would double a search's cost.
    """
    count = len(parts)
    if count == 1:
        return np.ones((1, 1), np.float32), np.ones(1, np.float32)
    sizes = np.sqrt([len(part) for part in parts])
    related = relatedness * (1 - np.eye(count))
    # "It still fails" borrows from a related neighbour; a change of topic borrows little.
    adjacent = np.eye(count, k=1) + np.eye(count, k=-1)
    borrowed = related * adjacent * sizes / sizes[:, None]
    borrowed /= np.maximum(borrowed.sum(axis=1, keepdims=True), 1)
    blends = np.vstack([np.eye(count) + borrowed, sizes / sizes.max()])
    # The more a part agrees with the rest, the better the whole speaks for it.
    coherence = _COHERENCE_WEIGHT * related.sum(axis=1) / (count - 1)
    capped = np.minimum(sizes, np.sqrt(_FULL_PART))
    weights = np.append(capped / capped.max() / np.maximum(coherence, 1), min(coherence.mean(), 1))
    return blends.astype(np.float32), weights.astype(np.float32)


def _mix(blends: Floats, rows: Floats) -> Floats:
    mixed: Floats = np.einsum("bp,pn->bn", blends, rows)
    return mixed
