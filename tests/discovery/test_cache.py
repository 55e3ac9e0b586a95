import asyncio

import numpy as np
import pytest

from parlant_core.discovery.embedders import EmbedderUnavailable
from parlant_core.discovery.index import Entry, Index


async def test_a_restart_embeds_only_what_is_new(shop, make_embedder, tmp_path):
    await Index.build(shop, make_embedder(), tmp_path / "new" / "folder")
    entries, restarted = [*shop, Entry("gift", "Gift wrapping")], make_embedder()
    cached = await Index.build(entries, restarted, tmp_path / "new" / "folder")
    assert restarted.seen == ["Gift wrapping"]
    fresh = await Index.build(entries, make_embedder(), None)
    assert await cached.search("my package", 5) == await fresh.search("my package", 5)


async def test_embedders_do_not_share_vectors(shop, embedder, make_embedder, tmp_path):
    other = make_embedder("../other:model", size=64)
    await Index.build(shop, embedder, tmp_path)
    await Index.build(shop, other, tmp_path)
    assert other.seen == embedder.seen


async def test_agents_built_together_keep_each_others_vectors(shop, embedder, tmp_path):
    await asyncio.gather(*(Index.build([entry], embedder, tmp_path) for entry in shop))
    embedder.seen.clear()
    await Index.build(shop, embedder, tmp_path)
    assert embedder.seen == []


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-40], lambda data: data[:2000] + b"\x7f" + data[2001:]],
    ids=["emptied", "cut short", "one byte changed"],
)
async def test_a_damaged_cache_is_rebuilt(shop, embedder, make_embedder, tmp_path, damage):
    await Index.build(shop, embedder, tmp_path)
    [file] = tmp_path.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    for expected in (embedder.seen, []):
        restarted = make_embedder()
        await Index.build(shop, restarted, tmp_path)
        assert restarted.seen == expected


async def test_a_failed_write_keeps_the_old_cache(shop, embedder, tmp_path, monkeypatch):
    def fill_the_disk(file, **arrays):
        file.write_bytes(b"PK")
        raise OSError("No space left on device")

    await Index.build(shop[1:], embedder, tmp_path)
    monkeypatch.setattr(np, "savez", fill_the_disk)
    index = await Index.build(shop, embedder, tmp_path)
    assert (await index.search("Opening hours", 1))[0].id == "hours"
    embedder.seen.clear()
    await Index.build(shop, embedder, tmp_path)
    assert embedder.seen == ["Opening hours"]


async def test_an_interrupted_build_resumes(embedder, make_embedder, tmp_path):
    class RateLimited(make_embedder):
        async def embed(self, texts):
            if self.seen:
                raise EmbedderUnavailable("Slow down")
            return await super().embed(texts)

    entries, limited = [Entry(str(n), f"Rule {n}") for n in range(150)], RateLimited()
    with pytest.raises(EmbedderUnavailable):
        await Index.build(entries, limited, tmp_path)
    await Index.build(entries, embedder, tmp_path)
    assert limited.seen + embedder.seen == [entry.text for entry in entries]


async def test_a_model_changed_under_the_same_name_is_reported(shop, make_embedder, tmp_path):
    await Index.build(shop, make_embedder(size=128), tmp_path)
    [file] = tmp_path.iterdir()
    index = await Index.build(shop, make_embedder(size=64), tmp_path)
    with pytest.raises(EmbedderUnavailable, match=f"64 .* 128.*{file.name}"):
        await index.search("refund", 1)


@pytest.mark.parametrize("vectors", [[], [[1.0], [1.0]], [[float("nan")]]])
async def test_bad_vectors_are_refused_and_not_cached(make_embedder, tmp_path, vectors):
    class Broken(make_embedder):
        async def embed(self, texts):
            return vectors

    with pytest.raises(EmbedderUnavailable, match="one vector of finite numbers"):
        await Index.build([Entry("a", "Refund")], Broken(), tmp_path)
    assert list(tmp_path.iterdir()) == []
