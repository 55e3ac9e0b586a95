"""Metadata, labels and groups: read from a snapshot, written straight to the store."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from mapping_store.common import Row
from parlant_core import current
from parlant_core.verdicts import RuleEvaluation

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


@dataclass(frozen=True)
class Group:
    """Declared in code, like agents. Customers store the ids of their groups."""

    id: str
    name: str

    async def includes_current_customer(self, *_: object) -> RuleEvaluation:
        """For a rule's `evaluation_func`."""
        member = self in current.turn.get().customer.groups
        return RuleEvaluation(is_relevant=member, reasoning=f"membership of {self.name}")

    async def excludes_current_customer(self, *_: object) -> RuleEvaluation:
        included = await self.includes_current_customer()
        return RuleEvaluation(is_relevant=not included.is_relevant, reasoning=included.reasoning)


def group_ids(groups: Sequence[Group | str]) -> list[str]:
    return [group if isinstance(group, str) else group.id for group in groups]


class Groups:
    def __init__(self, ids: list[str], declared: dict[str, Group], change: Change) -> None:
        self._ids = ids
        self._declared = declared
        self._change = change

    def __getitem__(self, index: int) -> Group:
        id = self._ids[index]
        return self._declared.get(id) or Group(id, id)

    def __iter__(self) -> Iterator[Group]:
        return (self[index] for index in range(len(self)))

    def __len__(self) -> int:
        return len(self._ids)

    def __contains__(self, group: Group | str) -> bool:
        return group_ids([group])[0] in self._ids

    async def get(self) -> list[Group]:
        self._ids = (await self._change()).groups
        return list(self)

    async def add(self, *groups: Group | str) -> None:
        self._ids = (await self._change(add_groups=group_ids(groups))).groups

    async def remove(self, *groups: Group | str) -> None:
        self._ids = (await self._change(remove_groups=group_ids(groups))).groups
