"""Ranks rules against a message."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from parlant_core.discovery.embedders import Embedder
from parlant_core.discovery.vectors import Floats, embed, embed_cached, unit


@dataclass(frozen=True)
class Entry:
    id: str
    text: str
    signals: tuple[str, ...] = ()
    anti_signals: tuple[str, ...] = ()


@dataclass(frozen=True)
class Hit:
    id: str
    score: float


class Index:
    def __init__(self, ids: Sequence[str], embedder: Embedder, centroids: Floats) -> None:
        self._ids = ids
        self._embedder = embedder
        self._centroids = centroids

    @classmethod
    async def build(
        cls, entries: Sequence[Entry], embedder: Embedder, cache_dir: Path | None
    ) -> "Index":
        if not entries:
            return cls([], embedder, np.zeros((0, 0), np.float32))
        texts = [text for entry in entries for text in (entry.text, *entry.signals)]
        starts = np.cumsum([0, *(1 + len(entry.signals) for entry in entries[:-1])])
        vectors = await embed_cached(embedder, texts, cache_dir)
        return cls(
            [entry.id for entry in entries], embedder, unit(np.add.reduceat(vectors, starts))
        )

    async def search(self, text: str, limit: int, *, earlier: Sequence[str] = ()) -> list[Hit]:
        if not self._ids or not text.strip():
            return []
        pieces = list(dict.fromkeys([text, *re.split(r"(?<=[.?!])\s+", text)[:16]]))
        vectors = await embed(self._embedder, pieces)
        scores = np.vecdot(self._centroids[:, None], vectors).max(axis=1)
        return [Hit(self._ids[i], float(scores[i])) for i in np.argsort(-scores)[:limit]]
