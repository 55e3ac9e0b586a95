"""“Why did it say that?”: a turn's report as a timeline."""

from typing import Any

from starlette.responses import Response

from mapping_store import sessions
from parlant_core.console import conversation, listing
from parlant_core.console.visit import Visit
from parlant_core.engine.catalogue import catalogue
from parlant_core.timeline import timeline


async def show(visit: Visit) -> Response:
    backend = visit.backend
    report = await backend.directory.get_report(visit.path("trace"))
    session = await backend.database.run(sessions.read, report["session_id"])
    agents = {agent.id: agent for agent in await backend.directory.list_agents()}
    agent = agents.get(session.agent_id)
    rules = _rules(report)
    return await listing.page(
        visit,
        "why.html",
        listing.View.of(visit),
        session=session,
        back=conversation.address(session.id),
        report=report,
        steps=timeline(report),
        held=[rule for rule in rules if rule.get("holds")],
        others=[rule for rule in rules if not rule.get("holds")],
        declared=agent.rulebook.rules if agent else {},
        standing=catalogue(agent).standing if agent else (),
    )


def _rules(report: dict[str, Any]) -> list[dict[str, Any]]:
    """Each rule that came up, with all that the report says of it."""
    rules: dict[str, dict[str, Any]] = {id: {"id": id} for id in report["in_play"]}
    for mention in (*report["discovered"], *report["verdicts"]):
        rules.setdefault(mention["id"], {}).update(mention)
    for id, rule in rules.items():
        rule["in_play"] = id in report["in_play"]
    return sorted(rules.values(), key=lambda rule: not rule["in_play"])
