"""The tools of one turn: which are on offer, and what their results add up to."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Sequence
from typing import Any

from mapping_store import tool_calls
from parlant_core.agents.tools import InvalidArguments, Prepared, Tool, ToolResult, tool
from parlant_core.engine.catalogue import catalogue
from parlant_core.engine.context import EngineContext
from parlant_core.engine.report import turn_logger
from parlant_core.engine.selection import Selection
from parlant_core.models.chat import ToolCall
from parlant_core.text import digest


@tool(allow_unverified=True)
async def hand_off(reason: str) -> ToolResult:
    """Pass the conversation to a human colleague: when the customer asks for a person, a rule says
    so, or they need something that you cannot answer or do. The reason is for the colleague."""
    data = "A colleague takes over after your next message. Tell the customer."
    return ToolResult(data, control={"mode": "manual", "reason": reason[:500]})


@tool(allow_unverified=True)
async def search_rules(query: str) -> None:
    """You have been shown only some of your rules. If none covers the request, search the rest,
    with a short query in the language that the rules are written in."""


class Toolbox:
    def __init__(self, context: EngineContext, selection: Selection) -> None:
        self._context = context
        self._selection = selection
        self._times_called: Counter[str] = Counter()
        self._calls_when_judged = 0
        session = context.snapshot.session
        self._results: dict[str, dict[str, Any]] = {
            row.id: row.outcome
            for row in context.snapshot.tool_calls
            if row.outcome
            and row.unanswered_from == session.unanswered_from
            and not session.utterance
        }

    def offered(self) -> dict[str, Tool]:
        audience = self._context.session.audience
        tools = {n: t for n, t in self._selection.focus.tools().items() if not self._barred(t)}
        if audience.channel and audience.reaches_person:
            tools[hand_off.name] = hand_off
        if catalogue(self._context.agent).searchable:
            tools[search_rules.name] = search_rules
        return tools

    def caveats(self) -> list[str]:
        """Why tools that the rules name are missing, and what to do about it."""
        return list(
            dict.fromkeys(filter(None, map(self._barred, self._selection.focus.tools().values())))
        )

    async def run(self, calls: Sequence[ToolCall]) -> list[dict[str, Any]]:
        """Run one step's calls side by side. The same call twice in a step runs once."""
        offered = self.offered()
        checked = [_check(call, offered.get(call.name)) for call in calls]
        keys = [
            digest(call.name, outcome if isinstance(outcome, str) else outcome.arguments)
            for call, outcome in zip(calls, checked, strict=True)
        ]
        distinct = dict(zip(keys, zip(calls, checked, strict=True), strict=True))
        runs = (self._run_one(key, offered, *pair) for key, pair in distinct.items())
        results = dict(zip(distinct, await asyncio.gather(*runs), strict=True))
        return [results[key] for key in keys]

    async def reconsider(self, calls: Sequence[ToolCall]) -> None:
        """A tool result may have brought a rule into play, whose tool the model now wants."""
        context, in_play = self._context, self._selection.focus.tools()
        missing = any(
            c.name in context.agent.rulebook.tools and c.name not in in_play for c in calls
        )
        if missing and len(context.calls_made) > self._calls_when_judged:
            self._calls_when_judged = len(context.calls_made)
            await self._selection.reconsider()

    async def run_approved(self) -> bool:
        """Make the calls that a person has approved, exactly as shown. False if there are none."""
        context = self._context
        rows = [row for row in context.snapshot.tool_calls if row.approval == "approved"]
        for row in rows:
            call = tool_calls.described(row)
            try:
                tool = context.agent.rulebook.tools[row.tool]
                prepared = tool.prepare(row.arguments)
            except (KeyError, InvalidArguments):
                call["result"] = {"error": "The call was not made: the tool has changed since."}
                await context.services.database.run(
                    tool_calls.settle, context.session.id, context.tracer.trace_id, call
                )
            else:
                await context.services.tools.run(context, tool, prepared, call)
        return bool(rows)

    def handoff(self) -> str | None:
        for result in self._results.values():
            if (control := result.get("control", {})).get("mode") == "manual":
                return str(control.get("reason") or "a tool asked for a person")
        return None

    def attachments(self) -> list[dict[str, Any]]:
        return [file for result in self._results.values() for file in result.get("attachments", ())]

    def canned_responses(self) -> list[str]:
        return [text for r in self._results.values() for text in r.get("canned_responses", ())]

    def fields(self) -> dict[str, Any]:
        context = self._context
        fields = {
            "customer": {"name": context.customer.name},
            "agent": {"name": context.agent.name},
        }
        for result in self._results.values():
            fields |= result.get("canned_response_fields", {})
        return fields

    def _barred(self, tool: Tool) -> str | None:
        audience = self._context.session.audience
        if not audience.verified and not tool.allow_unverified:
            remedy = "hand off" if audience.reaches_person else "say that you cannot help here"
            return (
                f"Some tools are withheld from this unconfirmed sender. If you need one, {remedy}."
            )
        if audience.public and tool.private:
            return "Some tools are withheld in public. If you need one, ask for a direct message."
        return None

    async def _run_one(
        self, key: str, offered: dict[str, Tool], call: ToolCall, prepared: Prepared | str
    ) -> dict[str, Any]:
        context = self._context
        if isinstance(prepared, str):
            turn_logger.info("A call to %s was not made: %s", call.name, prepared)
            return {"error": f"The call was not made: {prepared}"}
        tool = offered[call.name]
        if tool is search_rules:
            found = await self._selection.search(prepared.arguments["query"])
            titles = [rule.summary for rule in found if catalogue(context.agent).lines[rule]]
            return {"data": {"now_among_your_rules": titles}}
        # Calling again after seeing the result is deliberate, and gets an id of its own.
        self._times_called[key] += 1
        since = context.snapshot.session.unanswered_from
        id = digest(context.session.id, since, key, self._times_called[key], length=32)
        made = {"id": id, "tool_id": tool.name, "arguments": call.arguments}
        result = await context.services.tools.run(context, tool, prepared, made)
        self._results[id] = result
        context.calls_made.append(made | {"result": result})
        return result


def _check(call: ToolCall, tool: Tool | None) -> Prepared | str:
    """The call ready to make, or what is wrong with it."""
    if not tool:
        return "no such tool is available now"
    if isinstance(call.arguments, str):
        return "the arguments are not a JSON object"
    try:
        return tool.prepare(call.arguments)
    except InvalidArguments as error:
        return str(error)
