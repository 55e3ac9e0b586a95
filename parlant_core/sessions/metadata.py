"""Metadata and labels: read from a snapshot, written straight to the store."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator
from typing import Any, TypeAlias

from mapping_store.common import Row

Change: TypeAlias = Callable[..., Awaitable[Row]]
"""Applies keyword changes to the owner's row, or with none just reads it, and returns the row."""


class Metadata:
    """`metadata[key]` reads the snapshot; `await metadata.get(key)` reads the store."""

    def __init__(self, values: dict[str, Any], change: Change) -> None:
        self._values = values
        self._change = change

    def __getitem__(self, key: str) -> Any:
        return self._values[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def keys(self) -> list[str]:
        return list(self._values)

    async def get(self, key: str, default: Any = None) -> Any:
        self._values = (await self._change()).meta
        return self._values.get(key, default)

    async def set(self, key: str, value: Any) -> None:
        self._values = (await self._change(set_meta={key: value})).meta

    async def delete(self, key: str) -> None:
        self._values = (await self._change(unset_meta=[key])).meta


class Labels:
    def __init__(self, labels: list[str], change: Change) -> None:
        self._labels = labels
        self._change = change

    def __iter__(self) -> Iterator[str]:
        return iter(self._labels)

    def __len__(self) -> int:
        return len(self._labels)

    async def add(self, *labels: str) -> None:
        self._labels = (await self._change(add_labels=labels)).labels

    async def remove(self, *labels: str) -> None:
        self._labels = (await self._change(remove_labels=labels)).labels
