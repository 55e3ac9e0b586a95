"""A memory of the latest results, since a message returns as the next turns' history."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable, Iterable
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class Recent(Generic[Key, Value]):
    def __init__(self, compute: Callable[[list[Key]], Awaitable[list[Value]]], size: int) -> None:
        self._compute = compute
        self._size = size
        self._known: OrderedDict[Key, Value] = OrderedDict()

    async def get(self, keys: Iterable[Key]) -> dict[Key, Value]:
        """Each key's value. Those that are not remembered are computed together."""
        wanted = dict.fromkeys(keys)
        found = {key: self._known[key] for key in wanted if key in self._known}
        if missing := [key for key in wanted if key not in found]:
            found.update(zip(missing, await self._compute(missing), strict=True))
        for key, value in found.items():
            self._known[key] = value
            self._known.move_to_end(key)
        while len(self._known) > self._size:
            self._known.popitem(last=False)
        return found
