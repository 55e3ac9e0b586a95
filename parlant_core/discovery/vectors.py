"""Unit vectors from an embedder, and their cache on disk."""

import asyncio
import hashlib
import logging
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from parlant_core.discovery.embedders import Embedder, EmbedderUnavailable

Floats: TypeAlias = NDArray[np.float32]

# Within every provider's limit, and short enough that a cancelled build stops promptly.
_BATCH = 96
# Texts that this build did not ask for may be another agent's, so the newest are kept.
_MAX_SPARE = 30_000

_logger = logging.getLogger(__name__)
_writing = threading.Lock()


def unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: Floats = vectors / np.maximum(lengths, 1e-9)
    return scaled


async def _embed(embedder: Embedder, texts: Sequence[str], like: Floats | None) -> Floats:
    vectors = np.asarray(await embedder.embed(texts), dtype=np.float32)
    if vectors.ndim != 2 or len(vectors) != len(texts) or not np.isfinite(vectors).all():
        raise EmbedderUnavailable(
            f"The embedder {type(embedder).__name__} must return one vector of finite numbers for "
            f"each text. Given {len(texts)} texts, it returned an array of shape {vectors.shape}."
        )
    if like is not None and vectors.shape[1] != len(like):
        raise EmbedderUnavailable(
            f"The embedder {type(embedder).__name__} now returns {vectors.shape[1]} numbers for a "
            f"text, but its cached vectors have {len(like)}. Give the new model a name of its own, "
            f"or delete {_file_name(embedder)} from the vector cache."
        )
    return unit(vectors)


async def embed_like(embedder: Embedder, like: Floats, texts: Sequence[str]) -> list[Floats]:
    """Vectors that can be compared with `like`. None of them is written to disk."""
    batches = [
        await _embed(embedder, texts[start : start + _BATCH], like)
        for start in range(0, len(texts), _BATCH)
    ]
    # A view would keep its whole batch alive.
    return [vector.copy() for batch in batches for vector in batch]


async def embed_cached(
    embedder: Embedder, texts: Sequence[str], folder: Path | None
) -> dict[str, Floats]:
    """Embed only the texts that the folder's cache lacks, and add them to it."""
    file = folder / _file_name(embedder) if folder else None
    keys = await asyncio.to_thread(lambda: [_key(text) for text in texts])
    known = await asyncio.to_thread(_read, file) if file else {}
    missing = list({k: text for k, text in zip(keys, texts, strict=True) if k not in known}.items())
    try:
        for start in range(0, len(missing), _BATCH):
            batch = dict(missing[start : start + _BATCH])
            vectors = await _embed(embedder, [*batch.values()], next(iter(known.values()), None))
            known.update(zip(batch, vectors, strict=True))
    finally:
        # Also after a failure, so that a rate-limited first build gets further each time.
        if file and missing and missing[0][0] in known:
            await asyncio.to_thread(_write, file, {k: known[k] for k in keys if k in known})
    return {text: known[key] for text, key in zip(texts, keys, strict=True)}


def _file_name(embedder: Embedder) -> str:
    return f"vectors-{_key(embedder.name)}.npz"


def _key(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=16).hexdigest()


def _read(file: Path) -> dict[str, Floats]:
    try:
        with file.open("rb") as stream, np.load(stream) as saved:
            return dict(zip(saved["keys"].astype(str).tolist(), saved["vectors"], strict=True))
    except FileNotFoundError:
        return {}
    except Exception as error:  # The archive is checksummed; damage surfaces as many error types.
        _logger.warning("Ignoring the unreadable vector cache %s: %s", file, error)
        return {}


def _write(file: Path, used: dict[str, Floats]) -> None:
    with _writing:
        spare = [item for item in _read(file).items() if item[0] not in used]
        kept = dict(spare[-_MAX_SPARE:]) | used
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
                draft = Path(scratch, file.name)
                np.savez(draft, keys=np.array(list(kept), "S"), vectors=np.stack([*kept.values()]))
                draft.replace(file)
        except OSError as error:
            _logger.warning("Could not save the vector cache %s: %s", file, error)
