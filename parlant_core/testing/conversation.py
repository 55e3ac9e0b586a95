"""A test's session with the agent."""

from __future__ import annotations

from collections.abc import Sequence
from contextvars import ContextVar

from parlant_core.models.routing import ModelChoice
from parlant_core.testing.client import Client, Json
from parlant_core.testing.response import Response
from parlant_core.testing.steps import CustomerMessage, Step, checks

step_results: ContextVar[list[str]] = ContextVar("step_results")
"""Where a runner wants a line about each step that `unfold` tests."""
__tracebackhide__ = True


class Conversation:
    id: str

    def __init__(self, client: Client, new_session: Json, judge: ModelChoice | None) -> None:
        self._client = client
        self._new_session = new_session
        self._judge = judge
        self._responses: list[Response] = []

    async def open(self) -> None:
        self.id = await self._create("auto")

    async def finish(self) -> None:
        """End a session whose test has passed. A failed one stays on the server, to be read."""
        if forgotten := [each for response in self._responses for each in response.unchecked]:
            raise AssertionError(f"`should` was not awaited, so nothing checked {forgotten}")
        await self._client.call("DELETE", f"/sessions/{self.id}")

    async def send(self, text: str) -> Response:
        """Write as the customer, and wait for the agent's turn to end."""
        posted = await self._client.post_message(self.id, "customer", text)
        return await self._response(self.id, posted["trace_id"])

    async def unfold(self, steps: Sequence[Step]) -> None:
        """Test each step that has `should`, in a new session that holds the steps before it."""
        results, failed = [], False
        for index, conditions in checks(steps).items():
            session_id = await self._create("manual")
            try:
                response = await self._answer_to(session_id, steps[:index])
                await response.should(conditions)
            except AssertionError as error:
                failed = True
                results.append(f"step {index + 1} failed: {error}")
            else:
                results.append(f"step {index + 1} passed")
                await self._client.call("DELETE", f"/sessions/{session_id}")
            step_results.get([]).append(results[-1].partition("\n")[0])
        if failed:
            raise AssertionError("\n".join(results))

    async def _create(self, mode: str) -> str:
        body = self._new_session | {"mode": mode}
        return str((await self._client.call("POST", "/sessions", json=body))["id"])

    async def _answer_to(self, session_id: str, history: Sequence[Step]) -> Response:
        """Manual mode keeps the agent quiet while the history goes in; leaving it opens a turn."""
        for step in history:
            is_customer = isinstance(step, CustomerMessage)
            source = "customer" if is_customer else "human_agent_on_behalf_of_ai_agent"
            await self._client.post_message(session_id, source, step.text)
        await self._client.call("PATCH", f"/sessions/{session_id}", json={"mode": "auto"})
        statuses = await self._client.events(session_id, kinds="status")
        opening = next(event for event in statuses if event["data"]["status"] == "acknowledged")
        return await self._response(session_id, opening["trace_id"])

    async def _response(self, session_id: str, trace_id: str) -> Response:
        status = await self._client.final_status(session_id, trace_id)
        if (ending := status["data"]["status"]) != "ready":
            reason = status["data"]["data"].get("reason", "")
            raise AssertionError(f"the turn (trace {trace_id}) ended as {ending} {reason}".strip())
        events = await self._client.events(session_id, kinds="message,tool")
        self._responses.append(Response(events, status, self._judge))
        return self._responses[-1]
