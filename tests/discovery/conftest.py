import re
import zlib

import numpy as np
import pytest

from parlant_core.discovery.index import Entry, Index

SYNONYMS = {"reimbursement": "refund", "package": "parcel"}


class WordEmbedder:
    """A bag of words with two synonyms. Like a real model, it is blind to numbers and scripts."""

    def __init__(self, name="words", size=128):
        self.name = name
        self.size = size
        self.seen = []

    async def embed(self, texts):
        self.seen += texts
        vectors = np.zeros((len(texts), self.size))
        for vector, text in zip(vectors, texts, strict=True):
            for word in re.findall(r"[a-z]{4,}", text.lower()):
                vector[zlib.crc32(SYNONYMS.get(word, word).encode()) % self.size] += 1
        return vectors


@pytest.fixture
def make_embedder():
    return WordEmbedder


@pytest.fixture
def embedder():
    return WordEmbedder()


@pytest.fixture
def shop():
    return [
        Entry("hours", "Opening hours"),
        Entry("refund", "Refund wanted", signals=("I want my money back",)),
        Entry("parcel", "Late parcel", signals=("Nothing was delivered",)),
        Entry("password", "Forgotten password"),
        Entry("invoice", "Copy of an invoice"),
        Entry("address", "Change of address"),
    ]


@pytest.fixture
def top(embedder):
    """The ids that an index of the entries ranks first for a text."""

    async def top(entries, text, limit=1, **options):
        index = await Index.build(entries, embedder, None)
        return [hit.id for hit in await index.search(text, limit, **options)]

    return top
