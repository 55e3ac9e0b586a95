"""The ReAct loop: ask the model, run the tools it calls, and repeat until it has a reply."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from parlant_core.agents.options import CompositionMode, OutputMode, PreambleConfiguration
from parlant_core.agents.rulebook import BUILT_IN_TOOLS
from parlant_core.agents.tools import Tool
from parlant_core.effort import Effort
from parlant_core.engine import canned_responses, prompts, review
from parlant_core.engine.asking import ask, is_call_as_text, require_content
from parlant_core.engine.context import EngineContext
from parlant_core.engine.history import chat_history, result_text
from parlant_core.engine.hooks import (
    CompassHookPayload,
    CompassHookResult,
    GiveUpKind,
    notify,
    steer,
)
from parlant_core.engine.report import turn_logger
from parlant_core.engine.selection import Selection
from parlant_core.engine.toolbox import Toolbox
from parlant_core.models.chat import ChatMessage, ModelReply, ModelRequest, ToolSpec

_RETRY_BUDGET = {Effort.MIN: 1, Effort.LOW: 2, Effort.MEDIUM: 3, Effort.HIGH: 5, Effort.MAX: 10}
# Text this short may yet prove to be a preamble, so it is held back where those are dropped.
_PREAMBLE_CHARS = 80


class Loop:
    def __init__(
        self,
        context: EngineContext,
        selection: Selection,
        toolbox: Toolbox,
        utterance: Sequence[str] = (),
    ) -> None:
        """With an `utterance`, the model says what that asks for, and has no tools."""
        self._context = context
        self._agent = context.agent
        self._selection = selection
        self._toolbox = toolbox
        self._utterance = utterance
        self._strict = self._agent.composition_mode == CompositionMode.STRICT
        self._messages: list[ChatMessage] = []
        self._corrections: list[str] = []
        self._menu: list[str] = []
        self._last_preamble_at = -math.inf
        self._steps = 0
        self._has_own_tools = False
        self._dropped_text = False

    async def run(self, *, may_stream: bool = True) -> str | CompassHookPayload.GaveUp:
        """The reply, which is empty if a hook withheld it, or the reason why there is none."""
        context, hooks = self._context, self._context.hooks
        self._messages = await chat_history(context)
        while self._steps < self._agent.max_steps:
            self._steps += 1
            await notify(hooks.on_step_started, context, self._steps)
            outcome = await self._step(may_stream)
            await notify(hooks.on_step_completed, context, self._steps)
            if outcome is not None:
                return outcome
        return self._give_up(GiveUpKind.MAX_STEPS, f"no reply after {self._steps} steps")

    async def _step(self, may_stream: bool) -> str | CompassHookPayload.GaveUp | None:
        context, focus = self._context, self._selection.focus
        streams = (
            may_stream
            and self._agent.output_mode == OutputMode.STREAM
            and self._speaks_early()
            and not review.may_reject_calls(context, focus)
        )
        request = self._request()
        on_text = partial(self._on_text, request) if streams else None
        reply = await ask(context, request, on_text, require_content)
        text = reply.text.strip()
        calls = () if self._utterance else reply.calls
        if calls:
            await context.speaker.retract_stream()
            await self._toolbox.reconsider(calls)
        elif self._strict:
            choice = canned_responses.chosen(text, self._menu)
            if choice is None:
                return self._reject("Reply with nothing but the numbers of approved messages.")
            if not choice:
                return self._give_up(GiveUpKind.NO_APPROVED_RESPONSE, "no approved response fits")
            text = choice
        draft = review.Draft(text, calls)
        if not await review.check(context, self._selection.focus, self._toolbox, draft):
            if draft.give_up:
                return self._give_up(GiveUpKind.HOOK_REQUESTED, draft.note)
            return self._reject(draft.note)
        if calls:
            await self._call_tools(reply)
            return None
        withheld = await steer(context.hooks.on_message_generated, context, text)
        return "" if withheld == CompassHookResult.BAIL else text

    def _request(self) -> ModelRequest:
        context, focus, toolbox = self._context, self._selection.focus, self._toolbox
        tools = [] if self._utterance else list(toolbox.offered().values())
        self._has_own_tools = any(tool.name not in BUILT_IN_TOOLS for tool in tools)
        notes = [*prompts.focus_note(context, focus), *toolbox.caveats()]
        if self._utterance:
            notes.append(
                "Write to the customer now, to do just this: " + "; ".join(self._utterance)
            )
        if self._strict:
            self._menu = canned_responses.available(context, focus, toolbox)
            notes.append(canned_responses.menu(self._menu))
        else:
            unseen = canned_responses.available(context, focus, toolbox, only_new=True)
            notes.append(prompts.wording_note(unseen))
        if self._dropped_text:
            notes.append("The customer did not see what you wrote alongside your tool calls.")
        notes += [
            f"An attempt was rejected, and nothing of it was sent or run. {c}"
            for c in self._corrections
        ]
        prefix = prompts.prefix(self._agent)
        session_block = prompts.session_block(context)
        if self._has_own_tools:
            session_block += f"\n{self._preambles().instruction}".rstrip()
        return ModelRequest(
            route="react",
            instructions=[prefix.text, session_block],
            messages=list(self._messages),
            note=prefix.note("\n\n".join(filter(None, notes))),
            tools=[_spec(tool) for tool in tools],
        )

    async def _call_tools(self, reply: ModelReply) -> None:
        context, hooks = self._context, self._context.hooks
        interval = self._preambles().interval_seconds
        waited = time.monotonic() - self._last_preamble_at
        if reply.text.strip() and interval is not None and waited >= interval:
            self._last_preamble_at = time.monotonic()
            await context.speaker.aside(reply.text.strip())
        elif reply.text.strip():
            self._dropped_text = True
        await notify(hooks.on_calling_tools, context, reply.calls)
        results = await self._toolbox.run(reply.calls)
        self._messages.append(
            ChatMessage("assistant", reply.text, reply.calls, native=reply.native)
        )
        outcomes: dict[str, list[CompassHookPayload.ToolCallOutcome]] = {}
        for call, result in zip(reply.calls, results, strict=True):
            self._messages.append(ChatMessage("tool", result_text(result), [call]))
            outcome = CompassHookPayload.ToolCallOutcome(call.arguments, result)
            outcomes.setdefault(call.name, []).append(outcome)
        await notify(hooks.on_tool_calls_completed, context, outcomes)

    async def _on_text(self, request: ModelRequest, text: str) -> None:
        dropped = self._has_own_tools and self._preambles().interval_seconds is None
        if (not dropped or len(text) > _PREAMBLE_CHARS) and not is_call_as_text(request, text):
            await self._context.speaker.stream(text)

    def _speaks_early(self) -> bool:
        context = self._context
        return (
            context.session.audience.live
            and not self._strict
            and not review.may_hold_back_messages(context, self._selection.focus)
        )

    def _preambles(self) -> PreambleConfiguration:
        if self._speaks_early():
            return self._agent.preamble_config
        return PreambleConfiguration.discourage()

    def _reject(self, correction: str) -> CompassHookPayload.GaveUp | None:
        turn_logger.info("A step was rejected: %s", correction)
        self._corrections.append(correction)
        if len(self._corrections) > _RETRY_BUDGET[self._context.session.effort]:
            reason = f"{len(self._corrections)} attempts were rejected, the last with: {correction}"
            return self._give_up(GiveUpKind.RETRIES_EXHAUSTED, reason)
        return None

    def _give_up(self, kind: GiveUpKind, reason: str) -> CompassHookPayload.GaveUp:
        return CompassHookPayload.GaveUp(reason, self._steps, kind)


def _spec(tool: Tool) -> ToolSpec:
    if not tool.consequential:
        return tool.spec
    caution = "This has real consequences: call it only once the customer has clearly agreed."
    return replace(tool.spec, description=f"{tool.spec.description}\n{caution}".strip())
