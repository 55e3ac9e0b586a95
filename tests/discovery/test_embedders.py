import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from parlant_core.discovery.embedders import (
    DEFAULT_MODEL,
    EmbedderUnavailable,
    LocalEmbedder,
    ProviderEmbedder,
)


class Endpoint(BaseHTTPRequestHandler):
    """Embeds a text as [its length, 1] with the model "small", and knows no hub files."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"]))
        data = [{"index": i, "embedding": [len(t), 1.0]} for i, t in enumerate(body["input"])]
        if body["model"] == "small":
            self.answer(200, {"data": data, "model": "small"})
        else:
            self.answer(404, {"error": {"message": "No such model"}})

    def do_GET(self):
        self.server.requests.append((self.path, None))
        self.answer(403, {})

    do_HEAD = do_GET

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def endpoint():
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.requests = []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def run_python(code, **environment):
    """The hub client reads its settings on import, so these need a process of their own."""
    prelude = "import asyncio, sys; from parlant_core.discovery.embedders import *\n"
    return subprocess.run(
        [sys.executable, "-c", prelude + code],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )


EMBED = "print(len(asyncio.run(LocalEmbedder().embed(['hello']))[0]))"


def test_nothing_heavy_loads_before_first_use():
    heavy = {"numpy", "onnxruntime", "tokenizers", "huggingface_hub", "pydantic_ai"}
    code = f"LocalEmbedder().name; ProviderEmbedder('openai:x'); print({heavy} & {{*sys.modules}})"
    assert run_python(code).stdout.strip() == "set()"


@pytest.mark.parametrize(("api_key", "sent"), [(None, "Bearer none"), ("mine", "Bearer mine")])
async def test_an_endpoint_gets_only_the_key_meant_for_it(endpoint, monkeypatch, api_key, sent):
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-openai")
    embedder = ProviderEmbedder("small", url=f"{endpoint.url}/v1", api_key=api_key)
    assert await embedder.embed(["a", "abc"]) == [[1, 1], [3, 1]]
    assert endpoint.requests == [("/v1/embeddings", sent)]


async def test_a_named_provider_is_set_up_from_its_environment(endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    assert await ProviderEmbedder("openai:small").embed(["ab"]) == [[2, 1]]
    assert endpoint.requests == [("/embeddings", "Bearer key")]


async def test_a_named_provider_is_set_up_from_the_env_file(endpoint, monkeypatch, tmp_path):
    monkeypatch.setenv("HTTPS_PROXY", endpoint.url)
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").write_text(f"OPENAI_BASE_URL={endpoint.url}\nOPENAI_API_KEY=a${{b}}$c\n")
    assert await ProviderEmbedder("openai:small").embed(["ab"]) == [[2, 1]]
    assert endpoint.requests == [("/embeddings", "Bearer a${b}$c")]


async def test_a_providers_refusal_is_passed_on(endpoint):
    with pytest.raises(EmbedderUnavailable, match="No such model"):
        await ProviderEmbedder("large", url=endpoint.url).embed(["a"])


def test_a_bare_name_needs_a_url():
    with pytest.raises(ValueError, match="provider:name"):
        ProviderEmbedder("small")


def test_one_model_name_at_two_endpoints_is_two_embedders():
    first, second = (ProviderEmbedder("small", url=f"http://127.0.0.1/{path}") for path in "ab")
    assert first.name != second.name


def test_a_failed_download_says_what_to_do(endpoint, tmp_path):
    error = run_python(EMBED, HF_ENDPOINT=endpoint.url, HF_HUB_CACHE=str(tmp_path)).stderr
    assert "EmbedderUnavailable" in error
    assert 'LocalEmbedder("./model")' in error
    assert "ProviderEmbedder(" in error


async def test_a_folder_without_a_model_names_what_it_needs(tmp_path):
    with pytest.raises(EmbedderUnavailable, match=r"needs tokenizer\.json"):
        await LocalEmbedder(str(tmp_path / "missing")).embed(["a"])


async def test_a_damaged_model_is_reported_and_its_replacement_gets_a_new_name(tmp_path):
    (tmp_path / "tokenizer.json").write_text("{")
    (tmp_path / "model.onnx").write_text("cut")
    before = LocalEmbedder(tmp_path).name
    with pytest.raises(EmbedderUnavailable, match="cannot be read"):
        await LocalEmbedder(tmp_path).embed(["a"])
    (tmp_path / "model.onnx").write_text("another")
    assert LocalEmbedder(tmp_path).name != before


@pytest.mark.download
async def test_a_cached_model_loads_without_a_request_or_telemetry(endpoint, tmp_path):
    from huggingface_hub.constants import HF_HUB_CACHE

    await LocalEmbedder().embed(["hello"])
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path), "ORT_DISABLE_TELEMETRY": "0"}
    result = run_python(EMBED, HF_ENDPOINT=endpoint.url, HF_HUB_CACHE=HF_HUB_CACHE, **home)
    assert result.stdout.strip() == "384"
    assert endpoint.requests == []
    assert list(tmp_path.iterdir()) == []


@pytest.mark.download
async def test_a_folder_gives_the_hubs_vectors_whatever_the_batch():
    from huggingface_hub import try_to_load_from_cache

    [alone] = await LocalEmbedder().embed(["hello"])
    folder = try_to_load_from_cache(DEFAULT_MODEL, "tokenizer.json").removesuffix("tokenizer.json")
    batched, _ = await LocalEmbedder(folder).embed(["hello", "far too long " * 1_000])
    assert np.array_equal(alone, batched)
