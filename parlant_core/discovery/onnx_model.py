"""Finds an ONNX sentence model's files and runs it on one thread."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from parlant_core.discovery.embedders import EmbedderUnavailable

_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_MAX_TOKENS = 256

_logger = logging.getLogger(__name__)


class OnnxModel:
    def __init__(self, source: str | Path) -> None:
        # onnxruntime reads this as it is imported; otherwise it reports usage to Microsoft.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        onnxruntime.disable_telemetry_events()
        tokenizer, weights = _in_folder(source) if isinstance(source, Path) else _on_hub(source)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        try:
            self._tokenizer = Tokenizer.from_file(tokenizer).compile()
            self._session = onnxruntime.InferenceSession(
                str(weights), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:
            raise EmbedderUnavailable(
                f"The embedding model in {tokenizer.parent} cannot be read: {error}\n"
                "Download it again, after removing the damaged copy."
            ) from error
        self._truncation = Truncation(max_length=_MAX_TOKENS)
        self._inputs = [given.name for given in self._session.get_inputs()]

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        # One at a time: int8 scales are set per batch, so a batch would change its texts' vectors.
        return np.stack([self._embed_one(text) for text in texts])

    def _embed_one(self, text: str) -> NDArray[np.float32]:
        encoded = self._tokenizer.encode(text, padding=None, truncation=self._truncation)
        ids = np.array([encoded.ids], dtype=np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        tokens = self._session.run(None, {name: feed[name] for name in self._inputs})[0][0]
        vector: NDArray[np.float32] = np.atleast_2d(tokens).mean(axis=0)
        return vector


def _in_folder(folder: Path) -> tuple[Path, Path]:
    weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
    if weights is None or not (folder / _TOKENIZER).is_file():
        raise EmbedderUnavailable(
            f"There is no embedding model in {folder}. "
            f"The folder needs {_TOKENIZER} and one of: {', '.join(_WEIGHTS)}."
        )
    return folder / _TOKENIZER, weights


def _on_hub(repository: str) -> tuple[Path, Path]:
    try:
        return _hub_file(repository, [_TOKENIZER]), _hub_file(repository, _WEIGHTS)
    except Exception as error:
        raise EmbedderUnavailable(
            f"The embedding model {repository!r} could not be downloaded from Hugging Face "
            f"({type(error).__name__}). Check the name and the network, or do one of these:\n"
            f"- On a connected machine, run `hf download {repository} {_TOKENIZER} {_WEIGHTS[0]} "
            "--local-dir model`, copy that folder here and pass "
            'Server(embedder=LocalEmbedder("./model")).\n'
            "- Use a provider's embedder: "
            'Server(embedder=ProviderEmbedder("openai:text-embedding-3-small")).'
        ) from error


def _hub_file(repository: str, names: Sequence[str]) -> Path:
    """The first of the names that the repository has, with no request if one is cached."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    for name in names:
        if isinstance(cached := try_to_load_from_cache(repository, name), str):
            return Path(cached)
    # The hub client draws its progress bar only on a terminal.
    _logger.warning("Downloading %s of the embedding model %s", names[0], repository)
    for name in names[:-1]:
        try:
            return Path(hf_hub_download(repository, name))
        except RemoteEntryNotFoundError:
            continue
    return Path(hf_hub_download(repository, names[-1]))
