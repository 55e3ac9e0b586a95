"""One turn from start to end. However it goes, its trace gets exactly one final status."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from typing import Any

from mapping_store import reports, turns
from mapping_store.events import Event
from parlant_core import current
from parlant_core.discovery.embedders import EmbedderUnavailable
from parlant_core.engine import canned_model
from parlant_core.engine.compaction import Compacter
from parlant_core.engine.context import EngineContext
from parlant_core.engine.hooks import CompassHookPayload, CompassHookResult, notify, steer
from parlant_core.engine.loop import Loop
from parlant_core.engine.moderation import screen_customer_messages
from parlant_core.engine.report import turn_logger
from parlant_core.engine.selection import Selection
from parlant_core.engine.tool_runner import Interrupted
from parlant_core.engine.toolbox import Toolbox
from parlant_core.errors import NotFound, StoreError
from parlant_core.models.chat import ModelError
from parlant_core.notices import Notices
from parlant_core.tasks import being_cancelled
from parlant_core.text import storable

_BAIL = CompassHookResult.BAIL


class Turn:
    def __init__(self, context: EngineContext) -> None:
        self.context = context
        self._utterance: Sequence[str] = context.snapshot.session.utterance or ()
        self._selection: Selection | None = None
        self._toolbox: Toolbox | None = None
        agent = context.services.agents.get(context.session.agent_id)
        self._notices = agent.notices if agent else Notices()
        self.announces = bool(context.snapshot.conversation or context.hooks.on_messages_emitted)

    async def run(self) -> Event | None:
        """The final status, or None if the run was interrupted. A store failure leaves it owed."""
        context, conversation = self.context, self.context.snapshot.conversation
        current.turn.set(context)
        context.is_running = True
        try:
            with context.services.outlet.typing(conversation) if conversation else nullcontext():
                await self._answer()
            return await self._complete()
        except Interrupted:
            return None
        except StoreError:
            raise
        except asyncio.CancelledError:
            if being_cancelled():
                raise
            return await self._fail(RuntimeError("a hook, evaluator or model cancelled itself"))
        except Exception as error:
            overflowed = isinstance(error, ModelError) and error.too_long
            if overflowed and await context.services.container[Compacter].make_room(context):
                return None
            return await self._fail(error)
        finally:
            context.is_running = False

    async def aside(self, actions: Sequence[str]) -> Event | None:
        """Say something while this turn goes on. None where it cannot be shown early."""
        context = self.context
        if not context.session.audience.live or context.agent.is_canned:
            return None
        token = current.turn.set(context)
        try:
            selection = self._selection or Selection(context, acts=False)
            if not self._selection:
                await selection.prepare()
            loop = Loop(context, selection, Toolbox(context, selection), actions)
            text = await loop.run(may_stream=False)
        finally:
            current.turn.reset(token)
        return await context.speaker.aside(text) if text and isinstance(text, str) else None

    async def save_report(self) -> None:
        """For a turn that was overtaken, and so never committed its own."""
        context = self.context
        with suppress(NotFound):
            await context.services.database.run(
                reports.add_if_absent,
                context.session.id,
                context.tracer.trace_id,
                context.report.as_json(),
            )

    async def _answer(self) -> None:
        context, hooks = self.context, self.context.hooks
        selection = self._selection = Selection(context, acts=not self._utterance)
        toolbox = self._toolbox = Toolbox(context, selection)
        if await toolbox.run_approved():
            raise Interrupted
        for point in (hooks.on_acknowledging, hooks.on_acknowledged):
            if await steer(point, context) == _BAIL:
                return
        await screen_customer_messages(context)
        preparing = await steer(hooks.on_preparing, context)
        if preparing == _BAIL:
            return
        if preparing == CompassHookResult.CALL_NEXT:
            await selection.prepare()
        if await steer(hooks.on_generating_messages, context) == _BAIL:
            return
        if context.agent.is_canned:
            if not self._utterance:
                canned_model.answer(context, selection.focus, toolbox.fields())
            return
        outcome = await Loop(context, selection, toolbox, self._utterance).run()
        if isinstance(outcome, CompassHookPayload.GaveUp):
            await self._give_up(outcome)
        elif outcome:
            context.speaker.reply(outcome)
            context.speaker.attach(toolbox.attachments())

    async def _give_up(self, gave_up: CompassHookPayload.GaveUp) -> None:
        context = self.context
        turn_logger.warning("Giving up: %s", gave_up.reason)
        handled = await notify(context.hooks.on_giving_up, context, gave_up)
        if handled != CompassHookResult.RESOLVE and not self._utterance:
            context.speaker.say(self._notices.gave_up, notice=True)
            if context.session.audience.channel:
                context.handoff = f"the agent gave up: {gave_up.reason}"

    def _handoff_asked_for(self) -> str | None:
        return (self._toolbox.handoff() if self._toolbox else None) or self.context.handoff

    async def _complete(self) -> Event | None:
        context, selection = self.context, self._selection
        audience, speaker = context.session.audience, context.speaker
        handoff = self._handoff_asked_for()
        if handoff and not audience.reaches_person:
            speaker.say(self._notices.nobody_available, notice=True)
            handoff = None
        elif handoff and (audience.announces_handoff or not (speaker.messages or audience.channel)):
            speaker.say(self._notices.handed_off, notice=True)
        details: dict[str, Any] = {"stage": "completed", "usage": context.report.usage()}
        if selection and selection.focus.matched:
            details["matched_rules"] = [rule.id for rule in selection.focus.matched]
        if context.report.journeys:
            details["journeys"] = context.report.journeys
        return await self._finish("ready", details, handoff)

    async def _fail(self, error: Exception) -> Event | None:
        context, audience = self.context, self.context.session.audience
        expected = isinstance(error, ModelError | NotFound | EmbedderUnavailable)
        reason = storable(
            str(error) if expected else f"{type(error).__name__} in the turn; see the log"
        )
        turn_logger.error(
            "The turn %s failed: %s", context.tracer.trace_id, reason, exc_info=not expected
        )
        context.speaker.messages.clear()
        handled = await notify(context.hooks.on_error, context, None, error) == _BAIL
        handoff = self._handoff_asked_for() if audience.reaches_person else None
        if not handled and not self._utterance:
            if audience.channel and audience.reaches_person:
                handoff = handoff or f"the agent could not answer: {reason}"
            words = self._notices.failed + (f" {self._notices.handed_off}" if handoff else "")
            context.speaker.say(words, notice=True)
        return await self._finish("error", {"reason": reason}, handoff)

    async def _finish(
        self, status: str, details: dict[str, Any], handoff: str | None
    ) -> Event | None:
        context = self.context
        selection = self._selection if status == "ready" and not self._utterance else None
        held = context.session.audience.needs_approval and bool(context.speaker.messages)
        extras = {"handoff": handoff and storable(handoff), "held": held}
        ending = turns.Ending(
            status=status,
            details=details | {name: value for name, value in extras.items() if value},
            answers=status == "ready" and not held and not self._utterance,
            messages=context.speaker.messages,
            state=selection.state() if selection else {},
            labels=selection.labels if selection else (),
            hand_off=bool(handoff),
            announce=self.announces,
            has_call_records=bool(context.snapshot.tool_calls),
            report=context.report.as_json(),
        )
        database = context.services.database
        return await database.run(turns.finish, context.session.id, context.tracer.trace_id, ending)
