"""The person an agent talks to."""

from enum import StrEnum
from typing import Any

from mapping_store import Database, customers
from mapping_store.common import Row
from parlant_core.current import Current
from parlant_core.sessions.groups import Group, Groups
from parlant_core.sessions.metadata import Metadata


class CustomerKind(StrEnum):
    REAL = "real"
    PERSONA = "persona"
    """A stand-in for tests."""


class Customer:
    current = Current("customer")

    def __init__(self, row: Row, database: Database, groups: dict[str, Group]) -> None:
        self._database = database
        self.id: str = row.id
        self.name: str = row.name
        self.kind = CustomerKind(row.kind)
        self.metadata = Metadata(row.meta, self._change)
        self.groups = Groups(row.groups, groups, self._change)

    def __repr__(self) -> str:
        return f"Customer(id={self.id!r}, name={self.name!r})"

    @property
    def is_persona(self) -> bool:
        return self.kind == CustomerKind.PERSONA

    async def _change(self, **changes: Any) -> Row:
        if not changes:
            return await self._database.run(customers.read, self.id)
        return await self._database.run(customers.change, self.id, **changes)
