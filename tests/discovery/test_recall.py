import json

import pytest

from parlant_core.discovery.embedders import LocalEmbedder
from parlant_core.discovery.index import Entry, Index

pytestmark = pytest.mark.download


async def test_the_default_model_understands_a_paraphrase(shop):
    index = await Index.build(shop, LocalEmbedder(), None)
    hits = await index.search("Hi! I can't log in. Also, when do you close on Sundays?", 2)
    assert {hit.id for hit in hits} == {"password", "hours"}


# A simple hybrid of this model and BM25 scores a point above each floor.
@pytest.mark.parametrize(
    ("name", "floors"),
    [
        ("banking77", {"single": 0.973, "two_topic": 0.93}),
        ("hwu64", {"single": 0.961, "two_topic": 0.90}),
    ],
)
async def test_recall_at_ten_stays_above_the_floor(shared, name, floors):
    data = json.loads((shared / "data" / "intents" / f"{name}.json").read_bytes())
    entries = [Entry(r["id"], r["condition"], tuple(r["signals"])) for r in data["rules"]]
    index = await Index.build(entries, LocalEmbedder(), None)
    for kind, floor in floors.items():
        found = [
            {hit.id for hit in await index.search(query["text"], 10)} >= set(query["expected"])
            for query in data["queries"]
            if query["kind"] == kind
        ]
        assert sum(found) / len(found) >= floor, kind
