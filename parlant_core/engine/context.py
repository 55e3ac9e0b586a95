"""The state of one turn, as hooks, evaluators and the engine's own parts see it."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mapping_store import Database, commands
from mapping_store.turns import Snapshot
from parlant_core import current
from parlant_core.agents.agent import Agent
from parlant_core.container import Container
from parlant_core.engine.hooks import CompassHooks
from parlant_core.engine.outlet import FinishedTurn, Outlet
from parlant_core.engine.report import Report
from parlant_core.engine.speaker import Speaker
from parlant_core.errors import NotFound
from parlant_core.sessions.customer import Customer
from parlant_core.sessions.groups import Group
from parlant_core.sessions.session import Audience, Session

if TYPE_CHECKING:
    from parlant_core.engine.tool_runner import ToolRunner


@dataclass(frozen=True)
class Services:
    """What every turn shares."""

    server: Any
    database: Database
    container: Container
    outlet: Outlet
    agents: dict[str, Agent]
    groups: dict[str, Group]
    tools: ToolRunner
    request_slots: asyncio.Semaphore
    turn_ended: Callable[[str, str, float, dict[str, int]], None]
    """Gets the agent's id, the final status, the seconds taken and the token usage."""


@dataclass(frozen=True)
class Tracer:
    trace_id: str


class EngineContext:
    def __init__(self, services: Services, snapshot: Snapshot, trace_id: str) -> None:
        self.services = services
        self.snapshot = snapshot
        self.server = services.server
        self.hooks = services.container[CompassHooks]
        self.tracer = Tracer(trace_id)
        self.customer = Customer(snapshot.customer, services.database, services.groups)
        self.session = Session(snapshot.session, services.database, snapshot.history)
        if snapshot.conversation:
            self.session.audience = services.outlet.audience(snapshot.conversation)
        elif described := snapshot.session.state.get("audience"):
            # The session's channel runs in another process, which told us about it.
            self.session.audience = Audience(**described)
        if agent := services.agents.get(self.session.agent_id):
            self.session.effort = agent.effort
        self.history = list(snapshot.history)
        self.report = Report()
        self.speaker = Speaker(self)
        self.queued_seconds = 0.0
        self.is_running = False
        self.calls_made: list[dict[str, Any]] = []
        """This run's tool calls, with their results. `history` has only earlier ones."""
        self.handoff: str | None = None
        """Why the session goes to a person once this turn has replied."""

    @property
    def agent(self) -> Agent:
        if agent := self.services.agents.get(self.session.agent_id):
            return agent
        raise NotFound(f"this program no longer declares the agent {self.session.agent_id!r}")

    def unanswered(self) -> list[str]:
        """The customer's messages that this turn answers."""
        since = self.snapshot.session.unanswered_from
        return [
            event.data["message"]
            for event in self.history
            if since is not None and event.offset >= since and event.source == "customer"
        ]

    def say(self, text: str) -> None:
        """Add a message to this turn's reply."""
        if not self.is_running:
            raise RuntimeError("say() needs a turn that has not ended; use session.follow_up()")
        self.speaker.say(text)

    async def hand_off(self, reason: str) -> None:
        """Pass the session to a person and tell the team. The turn's reply still goes out."""
        services, session_id = self.services, self.session.id
        self.handoff = reason
        # A tool that outlives its turn stores the handoff with its result, for the next one.
        if self.is_running or (current.tool_call.get() and services.tools.is_busy(session_id)):
            return
        if conversation := self.snapshot.conversation:
            alert_only = FinishedTurn(
                session_id, f"{self.tracer.trace_id}+", 0, [], [], reason, False
            )
            await services.outlet.deliver(conversation, alert_only)
        if self.session.audience.reaches_person:
            await services.database.run(commands.hand_off, session_id)
