"""Groups of customers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from parlant_core import current
from parlant_core.sessions.metadata import Change
from parlant_core.verdicts import RuleEvaluation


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
