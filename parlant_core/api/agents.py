"""Routes that show what the program declared and what its turns did."""

from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel

from parlant_core.agents.agent import Agent
from parlant_core.agents.options import CompositionMode
from parlant_core.api.backend import Backend


class AgentOut(BaseModel):
    id: str
    name: str
    description: str
    max_engine_iterations: int
    composition_mode: str
    message_output_mode: str


def _describe(agent: Agent) -> AgentOut:
    strict = agent.composition_mode == CompositionMode.STRICT
    return AgentOut(
        id=agent.id,
        name=agent.name,
        description=agent.description,
        max_engine_iterations=agent.max_steps,
        composition_mode="strict_canned" if strict else "fluid",
        message_output_mode=agent.output_mode.value,
    )


def add_routes(app: FastAPI, backend: Backend) -> None:
    @app.get("/agents", tags=["agents"])
    async def list_agents() -> list[AgentOut]:
        return [*map(_describe, await backend.directory.list_agents())]

    @app.get("/agents/{agent_id}", tags=["agents"])
    async def read_agent(agent_id: str) -> AgentOut:
        return _describe(await backend.directory.get_agent(agent_id))

    @app.get("/debug/reports/{trace_id}", tags=["agents"])
    async def read_report(trace_id: str) -> dict[str, Any]:
        """A finished turn's rules, verdicts, tool calls, reviews, usage and log lines."""
        return await backend.directory.get_report(trace_id)
