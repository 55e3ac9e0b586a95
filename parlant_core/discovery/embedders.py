"""The ways to turn text into vectors. Heavy libraries load on first use, not on import."""

from __future__ import annotations

import asyncio
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeAlias

from pydantic import SecretStr

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from pydantic_ai.embeddings import EmbeddingModel

    from parlant_core.discovery.onnx_model import OnnxModel

Vectors: TypeAlias = "Sequence[Sequence[float]] | NDArray[np.floating]"

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_PROVIDER_SECONDS = 60
# A burst of messages must leave a core to the event loop, and asyncio's pool to name look-ups.
_threads = ThreadPoolExecutor(max((os.cpu_count() or 1) - 1, 1), thread_name_prefix="embedder")


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Identifies the vectors in the cache, so it must change when they do."""

    async def embed(self, texts: Sequence[str]) -> Vectors:
        """One vector for each text, in order."""


class EmbedderUnavailable(Exception):
    """The embedder could not be loaded or reached. The message says what to do."""


class LocalEmbedder:
    """A mean-pooled ONNX sentence model, from the Hugging Face hub or a folder."""

    def __init__(self, model: str | os.PathLike[str] = DEFAULT_MODEL) -> None:
        path = Path(model).expanduser()
        is_folder = (
            not isinstance(model, str)
            or path.is_dir()
            or path.is_absolute()
            or model.startswith(".")
        )
        self._source = path.resolve() if is_folder else str(model)
        self._model: OnnxModel | None = None
        self._loading = threading.Lock()

    @property
    def name(self) -> str:
        if isinstance(self._source, str):
            return f"local:{self._source}"
        # A folder keeps its path when its model is replaced.
        files = [*self._source.glob("*.onnx"), *self._source.glob("onnx/*.onnx")]
        stamps = sorted((file.stat().st_size, file.stat().st_mtime_ns) for file in files)
        return f"local:{self._source}:{stamps}"

    async def embed(self, texts: Sequence[str]) -> Vectors:
        if not texts:
            return []
        return await asyncio.wrap_future(_threads.submit(lambda: self._load().embed(texts)))

    def _load(self) -> OnnxModel:
        with self._loading:
            if self._model is None:
                from parlant_core.discovery.onnx_model import OnnxModel

                self._model = OnnxModel(self._source)
            return self._model


class ProviderEmbedder:
    """A hosted model: "provider:name", or a bare name at an OpenAI-compatible `url`."""

    def __init__(self, model: str, *, url: str | None = None, api_key: str | None = None) -> None:
        if url is None and ":" not in model:
            raise ValueError(
                f"The embedding model {model!r} names no provider. Write 'provider:name', such as "
                "'openai:text-embedding-3-small', or pass url= for an OpenAI-compatible endpoint."
            )
        if url is None and api_key is not None:
            raise ValueError(
                "api_key= goes with url=. A named provider reads its key from its own "
                "environment variable, such as OPENAI_API_KEY."
            )
        self.name = model if url is None else f"{model} at {url}"
        self._model_name = model
        self._url = url
        self._api_key = SecretStr(api_key) if api_key else None
        self._model: EmbeddingModel | None = None

    async def embed(self, texts: Sequence[str]) -> Vectors:
        if not texts:
            return []
        try:
            if self._model is None:
                self._model = await asyncio.to_thread(self._connect)
            # Rules and messages are compared like with like, so both are embedded as queries.
            async with asyncio.timeout(_PROVIDER_SECONDS):
                return (await self._model.embed(texts, input_type="query")).embeddings
        except Exception as error:
            raise EmbedderUnavailable(
                f"The embedding model {self._model_name!r} failed: {str(error) or repr(error)}\n"
                "Check its name, address and key, or leave embedder= out to rank rules locally."
            ) from error

    def _connect(self) -> EmbeddingModel:
        from parlant_core.models.endpoints import embedding_model

        return embedding_model(self._model_name, self._url, self._api_key)
