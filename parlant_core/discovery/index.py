"""Ranks rules against a message and the conversation before it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from parlant_core.discovery import splitting
from parlant_core.discovery.embedders import Embedder
from parlant_core.discovery.message import Parts, parts
from parlant_core.discovery.ranking import Ranker, RuleTexts
from parlant_core.discovery.recent import Recent
from parlant_core.discovery.vectors import Floats, embed_cached, embed_like

# Characters embedded from the message, and from each earlier one.
_BUDGET = 1_200
_EARLIER_BUDGET = 300
# The latest message first.
_EARLIER_WEIGHTS = (0.2, 0.15, 0.08, 0.06)
# Shorter conversations are split faster than they could be handed to a thread.
_INLINE_LENGTH = 2_000
_MAX_SIGNAL = 1_000
_RECENT_MESSAGES = 512
_RECENT_PARTS = 4_096


@dataclass(frozen=True)
class Entry:
    id: str
    text: str
    signals: tuple[str, ...] = ()
    anti_signals: tuple[str, ...] = ()


@dataclass(frozen=True)
class Hit:
    """The score runs from 0 to 1, or up to 2 when the message names one of the rule's codes."""

    id: str
    score: float


class Index:
    """A fixed set of rules. To change it, build another: only new texts are embedded."""

    def __init__(self, ids: Sequence[str], scorer: "_Scorer | None") -> None:
        self._ids = ids
        self._scorer = scorer

    @classmethod
    async def build(
        cls, entries: Sequence[Entry], embedder: Embedder, cache_dir: Path | None
    ) -> "Index":
        described = await asyncio.to_thread(lambda: [(e.id, _texts(e)) for e in entries])
        rules = [rule for _, rule in described if rule.passages]
        if not rules:
            return cls([], None)
        texts = [
            t for rule in rules for group in (*rule.passages, rule.anti_signals) for t in group
        ]
        vectors = await embed_cached(embedder, texts, cache_dir)
        ranker = await asyncio.to_thread(Ranker, rules, vectors)
        ids = [rule_id for rule_id, rule in described if rule.passages]
        return cls(ids, _Scorer(ranker, embedder, like=vectors[texts[0]].copy()))

    async def search(self, text: str, limit: int, *, earlier: Sequence[str] = ()) -> list[Hit]:
        """The best rules first. `earlier` holds the preceding messages, oldest first."""
        if self._scorer is None or limit <= 0:
            return []
        lexicon = self._scorer.lexicon
        history = earlier[-len(_EARLIER_WEIGHTS) :][::-1]

        def split() -> list[Parts]:
            before = [parts(message, lexicon, _EARLIER_BUDGET) for message in history]
            return [parts(text, lexicon, _BUDGET), *before]

        is_short = len(text) + sum(map(len, history)) <= _INLINE_LENGTH
        messages = split() if is_short else await asyncio.to_thread(split)
        if not any(messages):
            return []
        alone = await self._scorer.scores.get(filter(None, messages))
        weighted = zip((1, *_EARLIER_WEIGHTS), messages, strict=False)
        scores = np.max([weight * alone[message] for weight, message in weighted if message], 0)
        best = np.argsort(-scores, kind="stable")[:limit]
        return [Hit(self._ids[number], float(scores[number])) for number in best]


class _Scorer:
    """Scores every rule against each message on its own."""

    def __init__(self, ranker: Ranker, embedder: Embedder, like: Floats) -> None:
        self.lexicon = ranker.lexicon
        self.scores = Recent(self._score, _RECENT_MESSAGES)
        self._ranker = ranker
        self._vectors = Recent[str, Floats](partial(embed_like, embedder, like), _RECENT_PARTS)

    async def _score(self, messages: list[Parts]) -> list[Floats]:
        vectors = await self._vectors.get(chain.from_iterable(messages))
        return await asyncio.to_thread(lambda: [self._ranker.scores(m, vectors) for m in messages])


def _texts(entry: Entry) -> RuleTexts:
    def tidy(texts: Sequence[str]) -> list[str]:
        return [t for text in texts if (t := " ".join(splitting.sentences(text[:_MAX_SIGNAL])))]

    passages, signals = splitting.passages(entry.text), tidy(entry.signals)
    groups = [[*passages[:1], *signals], *([passage] for passage in passages[1:])]
    return RuleTexts([group for group in groups if group], tidy(entry.anti_signals))
