"""Scores passages by meaning, in a vector space fitted to the rules themselves."""

from collections.abc import Sequence

import numpy as np

from parlant_core.discovery.vectors import Floats, unit

# How far the fit may move from the embedder's own space. The priors hold it there when there are
# few rules or few signals to learn from.
_WHITENING = 0.15
_SPREAD_PRIOR = 20
_CENTRE_PRIOR = 30

_SAMPLE = 100
_SHARPNESS = 5
_NEIGHBOURS = 10
_MAX_PROBES = 2_000
_CROWDED = 0.4
_CROWDING_WEIGHT = 0.3


class Space:
    """Passages, each a run of example vectors: its own text, then any signals."""

    def __init__(self, examples: Floats, sizes: Sequence[int]) -> None:
        self._sizes: Floats = np.array(sizes, dtype=np.float32)
        self._starts = np.cumsum([0, *sizes[:-1]])
        # Some models give even unrelated texts a cosine of 0.7.
        sample = examples[:: len(examples) // _SAMPLE + 1]
        self._unrelated = min(float(np.quantile(cosines(sample, sample), 0.05)), 0.9)
        means = self._means(examples)
        # What all rules have in common says nothing about which one fits.
        self._centre = means.sum(axis=0) / (len(means) + _CENTRE_PRIOR)
        self._whitener = _whitener(examples - np.repeat(means, sizes, axis=0))
        centred = examples - self._centre
        self._examples = unit(centred if self._whitener is None else centred @ self._whitener.T)
        means = self._means(self._examples)
        # Dividing by this keeps a rule with varied signals level with a rule with uniform ones.
        self._agreement = np.maximum(np.linalg.norm(means, axis=1), 0.1)
        self._crowding = _CROWDING_WEIGHT * np.maximum(_crowding(unit(means)) - _CROWDED, 0)

    def relatedness(self, vectors: Floats) -> Floats:
        """For each pair of the embedder's vectors: 0 if unrelated, up to 1 if the same."""
        related: Floats = (cosines(vectors, vectors) - self._unrelated) / (1 - self._unrelated)
        return np.maximum(related, 0)

    def project(self, vectors: Floats) -> Floats:
        centred = vectors - self._centre
        return unit(centred if self._whitener is None else cosines(centred, self._whitener))

    def fit(self, queries: Floats) -> tuple[Floats, Floats]:
        """For each projected query and passage: the score, and the nearest example's cosine."""
        similar = cosines(queries, self._examples)
        # Between the mean and the maximum: one close signal counts, and several count for more.
        total = np.add.reduceat(np.exp(_SHARPNESS * similar), self._starts, axis=1)
        soft_maximum = np.log(total / self._sizes) / _SHARPNESS
        nearest = np.maximum.reduceat(similar, self._starts, axis=1)
        return soft_maximum / self._agreement - self._crowding, nearest

    def _means(self, examples: Floats) -> Floats:
        totals: Floats = np.add.reduceat(examples, self._starts)
        totals /= self._sizes[:, None]
        return totals


def cosines(queries: Floats, rows: Floats) -> Floats:
    # Not `@`: a matrix product wakes BLAS threads, which then spin on every core.
    # The copy keeps each row contiguous, which makes the next product several times faster.
    return np.ascontiguousarray(np.vecdot(rows[:, None], queries).T)


def _whitener(spread: Floats) -> Floats | None:
    """Shrinks the directions in which signals of one rule differ: wording rather than topic."""
    spread = spread[spread.any(axis=1)]
    if not len(spread):
        return None
    scatter = spread.T @ spread
    scatter *= _WHITENING * len(scatter) / (np.trace(scatter) + _SPREAD_PRIOR)
    scatter[np.diag_indices_from(scatter)] += 1
    return np.linalg.inv(np.linalg.cholesky(scatter)).astype(np.float32)


def _crowding(centroids: Floats) -> Floats:
    """How near each passage is to its neighbours. A crowd of lookalikes would fill every list."""
    if len(centroids) <= _NEIGHBOURS:
        return np.zeros(len(centroids), np.float32)
    probes = centroids[:: -(-len(centroids) // _MAX_PROBES)]
    blocks = np.array_split(centroids, len(centroids) // 256 + 1)
    nearest = [np.sort(block @ probes.T)[:, -_NEIGHBOURS - 1 : -1].mean(axis=1) for block in blocks]
    return np.concatenate(nearest)
