"""The server's calls for looking up and creating what the store holds."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from mapping_store import Database, commands, customers, reports, sessions, turns
from mapping_store.common import Paging, Row, new_id
from parlant_core.agents.agent import Agent
from parlant_core.channels.oversight import ChannelOversight
from parlant_core.channels.switchboard import Switchboard
from parlant_core.errors import Conflict, NotFound, SetupError
from parlant_core.sessions.customer import Customer, CustomerKind
from parlant_core.sessions.groups import Group, group_ids
from parlant_core.sessions.session import Session, SessionMode
from parlant_core.text import slug


class Directory(ChannelOversight):
    def __init__(
        self,
        database: Database,
        switchboard: Switchboard,
        on_session_created: Callable[[Row], None],
    ) -> None:
        super().__init__(database, switchboard)
        self._on_session_created = on_session_created
        self._agents: dict[str, Agent] = {}
        self._groups: dict[str, Group] = {}

    async def list_agents(self) -> list[Agent]:
        return list(self._agents.values())

    async def get_agent(self, id: str) -> Agent:
        if id not in self._agents:
            raise NotFound(f"no agent has the id {id!r}")
        return self._agents[id]

    async def create_group(self, name: str, *, id: str | None = None) -> Group:
        group = Group(id or slug(name), name)
        if self._groups.setdefault(group.id, group) != group:
            raise SetupError(f"another group has the id {group.id!r}")
        return group

    async def get_group(self, id: str) -> Group:
        if id not in self._groups:
            raise NotFound(f"no group has the id {id!r}")
        return self._groups[id]

    async def create_customer(
        self,
        name: str,
        *,
        id: str | None = None,
        metadata: dict[str, Any] | None = None,
        groups: Sequence[Group | str] = (),
        kind: CustomerKind = CustomerKind.REAL,
    ) -> Customer:
        if isinstance(groups, str):
            raise SetupError("groups takes a list, even of one")
        row = await self._database.run(
            customers.create,
            id or new_id(),
            name,
            kind=kind,
            meta=metadata,
            groups=group_ids(groups),
        )
        return Customer(row, self._database, self._groups)

    async def get_customer(self, id: str) -> Customer:
        return Customer(await self._database.run(customers.read, id), self._database, self._groups)

    async def delete_customer(self, id: str) -> None:
        """Delete a customer with their sessions, attachments, reports and unsent replies."""
        if id == commands.GUEST_ID:
            raise Conflict("the guest is built in; delete its sessions instead")
        await self._database.run(customers.remove, id)

    async def create_session(
        self,
        agent_id: str,
        customer_id: str | None = None,
        *,
        title: str | None = None,
        mode: SessionMode = SessionMode.AUTO,
        metadata: dict[str, Any] | None = None,
        labels: Sequence[str] = (),
    ) -> Session:
        """Without a customer, the session is the guest's."""
        if isinstance(labels, str):
            raise SetupError("labels takes a list, even of one")
        row = await self._database.run(
            commands.open_session,
            (await self.get_agent(agent_id)).id,
            customer_id or commands.GUEST_ID,
            title=title,
            mode=mode,
            meta=metadata,
            labels=labels,
        )
        self._on_session_created(row)
        return Session(row, self._database)

    async def get_session(self, id: str) -> Session:
        found = await self._database.run(turns.snapshot, id)
        return Session(found.session, self._database, found.history)

    async def list_sessions(
        self,
        *,
        agent_id: str | None = None,
        customer_id: str | None = None,
        labels: Sequence[str] = (),
    ) -> list[Session]:
        """Oldest first, and without their messages: `get_session` has those."""
        if isinstance(labels, str):
            raise SetupError("labels takes a list, even of one")
        rows, _ = await self._database.run(
            sessions.search, Paging(), agent_id=agent_id, customer_id=customer_id, labels=labels
        )
        return [Session(row, self._database) for row in rows]

    async def get_report(self, trace_id: str) -> dict[str, Any]:
        """Why a turn went as it did: rules, verdicts, tool calls, reviews, usage and log lines."""
        session_id, report, events = await self._database.run(reports.read, trace_id)
        timeline = [
            {
                "time": event.created_at,
                "kind": event.kind,
                "source": event.source,
                "data": event.data,
                "metadata": event.meta,
            }
            for event in events
        ]
        calls = [
            call for event in events if event.kind == "tool" for call in event.data["tool_calls"]
        ]
        about = {"trace_id": trace_id, "session_id": session_id}
        return about | {"timeline": timeline, "tool_calls": calls} | report
