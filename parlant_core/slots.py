"""Bounds on how much runs at once for each customer, channel or thread."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Slots:
    """A semaphore for each key, kept only while someone holds or wants it."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._semaphores: dict[object, asyncio.Semaphore] = {}
        self._users: Counter[object] = Counter()

    @asynccontextmanager
    async def take(self, key: object) -> AsyncIterator[None]:
        if not self._users[key]:
            self._semaphores[key] = asyncio.Semaphore(self._size)
        self._users[key] += 1
        try:
            async with self._semaphores[key]:
                yield
        finally:
            self._users[key] -= 1
            if not self._users[key]:
                del self._users[key], self._semaphores[key]
