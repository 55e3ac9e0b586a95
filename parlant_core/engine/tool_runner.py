"""Running tools so that no call is lost or repeated unnoticed."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from mapping_store import tool_calls
from mapping_store.attachments import NewFile
from mapping_store.common import Row
from parlant_core import current
from parlant_core.agents.tools import Prepared, Tool, ToolContext, ToolResult
from parlant_core.backoff import insist
from parlant_core.engine.report import turn_logger
from parlant_core.engine.tool_results import stored_result
from parlant_core.errors import NotFound
from parlant_core.tasks import Tasks, being_cancelled
from parlant_core.text import storable

if TYPE_CHECKING:
    from mapping_store import Database
    from parlant_core.engine.context import EngineContext

_MAY_HAVE_RUN = "It may or may not have taken effect; check before trying again."


class Interrupted(Exception):
    """This run of the turn ends without a reply. The store knows what comes next."""


class ToolRunner:
    """Calls run in tasks of their own, so that cancelling a turn does not cut one short."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._tasks = Tasks()
        self._running: dict[str, set[asyncio.Task[Any]]] = {}

    async def run(
        self, context: EngineContext, tool: Tool, prepared: Prepared, call: dict[str, Any]
    ) -> dict[str, Any]:
        """`call` has the `id`, `tool_id` and `arguments`. A call made before returns its result."""
        session_id = context.session.id
        task = self._tasks.start(self._record_and_run(context, tool, prepared, call))
        running = self._running.setdefault(session_id, set())
        running.add(task)
        task.add_done_callback(lambda _: self._forget(session_id, task))
        result = await asyncio.shield(task)
        if result is None:
            raise Interrupted
        return result

    def is_busy(self, session_id: str) -> bool:
        return session_id in self._running

    async def wait_idle(self, session_id: str) -> None:
        while running := self._running.get(session_id):
            await asyncio.wait(running)

    async def settle_interrupted(self, session: Row, calls: Sequence[Row]) -> None:
        """Close calls that have no result and are not running: the process died in mid-call."""
        for row in calls:
            result = {
                "error": f"The call was interrupted and its outcome is unknown. {_MAY_HAVE_RUN}"
            }
            call = tool_calls.described(row) | {"result": result}
            await self._database.run(tool_calls.settle, session.id, session.open_trace, call)

    async def stop(self, grace_seconds: float) -> None:
        await self._tasks.stop(grace_seconds)

    def _forget(self, session_id: str, task: asyncio.Task[Any]) -> None:
        self._running[session_id].discard(task)
        if not self._running[session_id]:
            del self._running[session_id]

    async def _record_and_run(
        self, context: EngineContext, tool: Tool, prepared: Prepared, call: dict[str, Any]
    ) -> dict[str, Any] | None:
        session, trace_id = context.session, context.tracer.trace_id
        needs_approval = tool.consequential and session.audience.needs_approval
        try:
            earlier = await self._database.run(
                tool_calls.start, session.id, trace_id, call, needs_approval
            )
            if earlier is not True:
                return earlier or None
            result, files = await _execute(context, tool, prepared, call["id"])
            settled = call | {"result": result}
            return await insist(
                lambda: self._database.run(tool_calls.settle, session.id, trace_id, settled, files)
            )
        except NotFound:  # The session was deleted meanwhile.
            return None


async def _execute(
    context: EngineContext, tool: Tool, prepared: Prepared, call_id: str
) -> tuple[dict[str, Any], list[NewFile]]:
    session, audience = context.session, context.session.audience
    tool_context = ToolContext(
        session.agent_id,
        session.id,
        session.customer_id,
        call_id,
        audience.public,
        audience.verified,
    )
    current.tool_call.set(tool_context)
    try:
        async with asyncio.timeout(tool.timeout) as limit:
            returned = await prepared.run(tool_context)
        result = returned if isinstance(returned, ToolResult) else ToolResult(returned)
        files = [(storable(f.filename), f.media_type, bytes(f.content)) for f in result.attachments]
        return stored_result(result, context.handoff), files
    except (Exception, asyncio.CancelledError) as error:
        # A tool that awaits something cancelled has failed; only a shutdown cancels this task.
        if being_cancelled():
            raise
        if limit.expired():
            turn_logger.warning("The tool %s timed out", tool.name)
            reason = f"The call timed out after {tool.timeout:g} seconds. {_MAY_HAVE_RUN}"
            return {"error": reason}, []
        turn_logger.warning("The tool %s failed: %r", tool.name, error, exc_info=True)
        return {"error": storable(f"{type(error).__name__}: {error}"[:500])}, []
