"""“Why did it say that?”: a turn's report as a timeline."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from starlette.responses import Response

from mapping_store import sessions
from parlant_core.console import conversation, listing
from parlant_core.console.visit import Visit
from parlant_core.engine.catalogue import catalogue

_ENDINGS = ("ready", "cancelled", "error")


class Step(NamedTuple):
    time: float
    kind: str
    """message, request, tool, log or ending."""
    details: Any


async def show(visit: Visit) -> Response:
    backend = visit.backend
    report = await backend.directory.get_report(visit.path("trace"))
    session = await backend.database.run(sessions.read, report["session_id"])
    agents = {agent.id: agent for agent in await backend.directory.list_agents()}
    agent = agents.get(session.agent_id)
    steps = sorted(_steps(report), key=lambda step: step.time)
    rules = _rules(report)
    events = await backend.sessions.list_events(session.id, trace_id=report["trace_id"])
    return await listing.page(
        visit,
        "why.html",
        listing.View.of(visit),
        session=session,
        back=conversation.address(session.id),
        report=report,
        steps=steps,
        edited=any(event.metadata.get("edited") for event in events),
        held=[rule for rule in rules if rule.get("holds")],
        others=[rule for rule in rules if not rule.get("holds")],
        declared=agent.rulebook.rules if agent else {},
        standing=catalogue(agent).standing if agent else (),
    )


def _steps(report: dict[str, Any]) -> Iterator[Step]:
    for event in report["timeline"]:
        time, data = event["time"], event["data"]
        if event["kind"] == "message":
            yield Step(time, "message", event)
        elif event["kind"] == "tool":
            yield from (Step(time, "tool", call) for call in data["tool_calls"])
        elif event["kind"] == "status" and data["status"] in _ENDINGS:
            yield Step(time, "ending", {"status": data["status"]} | (data.get("data") or {}))
    for request in report["requests"]:
        yield Step(request["time"], "request", request)
    for line in report["logs"]:
        yield Step(line["time"], "log", line)


def _rules(report: dict[str, Any]) -> list[dict[str, Any]]:
    """Each rule that came up, with all that the report says of it."""
    rules: dict[str, dict[str, Any]] = {id: {"id": id} for id in report["in_play"]}
    for mention in (*report["discovered"], *report["verdicts"]):
        rules.setdefault(mention["id"], {}).update(mention)
    for id, rule in rules.items():
        rule["in_play"] = id in report["in_play"]
    return sorted(rules.values(), key=lambda rule: not rule["in_play"])
