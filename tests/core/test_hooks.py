import dataclasses
import logging

import pytest

import parlant_core as p
from parlant_core.testing import call, eventually
from tests.support.engine import Gate, holds, shop

NEXT, RESOLVE, BAIL = p.CompassHookResult


def returning(result, effect=None):
    async def hook(context, payload, error):
        if effect:
            effect(context, payload)
        return result

    return hook


@p.tool
async def look() -> str:
    return "found"


async def test_a_delivery_hook_gets_each_completed_turn_once_after_ready(store):
    delivered = []

    async def initialize_container(container):
        store = container[p.SessionStore]

        async def deliver(context, payload, exc):
            own = {"session_id": context.session.id, "trace_id": context.tracer.trace_id}
            said = await store.list_events(
                **own, source=p.EventSource.AI_AGENT, kinds=[p.EventKind.MESSAGE]
            )
            last = (await store.list_events(**own))[-1]
            delivered.append((context.customer.id, payload, len(said), last.data["status"]))
            return p.CompassHookResult.CALL_NEXT

        container[p.CompassHooks].on_messages_emitted.append(deliver)

    gate = Gate()
    async with shop(
        store,
        *(gate, ["One moment.", call("look")], "Found it.", p.ModelError("x", retryable=False)),
        server_options={"initialize_container": initialize_container},
        preamble_config=p.PreambleConfiguration.default(),
    ) as s:
        await s.agent.create_guideline("Asked", "Look", tools=[look])
        await s.post("Cancelled")
        await gate.reached.wait()
        for text in ("Completed", "Failed", "Completed again"):
            await s.say(text)
        await eventually(lambda: len(delivered) == 2)
    assert delivered == [
        ("dana", ["One moment.", "Found it."], 2, "ready"),
        ("dana", ["OK"], 1, "ready"),
    ]


async def test_hooks_cut_short_by_a_stop_fire_again_and_only_until_they_return(store):
    gate, fired = Gate(None), []
    async with shop(store, "First") as s:
        s.hooks.on_messages_emitted.append(lambda *_: gate())
        await s.say("Hi")
        await gate.reached.wait()
    async with shop(store, "Second") as s:
        s.hooks.on_messages_emitted.append(returning(NEXT, lambda _, texts: fired.append(texts)))
        await s.say("Again")
        await eventually(lambda: len(fired) == 2)
    assert fired == [["First"], ["Second"]]


async def test_the_points_fire_in_order(store):
    fired = []
    async with shop(store, call("look"), "Done") as s:
        for point in dataclasses.fields(s.hooks):
            hook = returning(
                NEXT, lambda _, payload, name=point.name: fired.append((name, payload))
            )
            getattr(s.hooks, point.name).append(hook)
        await s.agent.create_guideline("Asked", "Look", tools=[look])
        await s.say("Look")
        await eventually(lambda: fired[-1][0] == "on_messages_emitted")
    assert [name.removeprefix("on_") for name, _ in fired] == [
        *("acknowledging", "acknowledged", "preparing", "generating_messages"),
        *("step_started", "reviewing_tool_calls", "tool_calls_reviewed"),
        *("calling_tools", "tool_calls_completed", "step_completed"),
        *("step_started", "reviewing_message", "message_reviewed", "message_generated"),
        *("step_completed", "messages_emitted"),
    ]
    assert dict(fired)["on_tool_calls_completed"]["look"][0].result == {"data": "found"}


@pytest.mark.parametrize(
    "point", ["on_acknowledging", "on_acknowledged", "on_preparing", "on_generating_messages"]
)
async def test_bailing_early_ends_the_turn_with_only_what_the_hook_said(store, point):
    async with shop(store) as s:
        closed = returning(BAIL, lambda context, _: context.say("We are closed."))
        getattr(s.hooks, point).extend([closed, returning(NEXT, lambda c, _: c.say("Never"))])
        assert await s.say("Hi") == "We are closed."
        assert await s.endings() == ["ready"]
    assert not s.model.requests


async def test_resolving_skips_matching_and_review(store):
    async with shop(store, "Unreviewed", message_review=True) as s:
        await s.agent.create_observation("Anything", labels=["x"])
        s.hooks.on_preparing.append(returning(RESOLVE))
        s.hooks.on_reviewing_message.append(returning(RESOLVE))
        assert await s.say("Hi") == "Unreviewed"
    assert len(s.model.requests) == 1


async def test_a_hook_can_reject_with_a_note_then_give_up_in_its_own_words(store):
    notes, kinds = iter(["Ask first.", ""]), []

    def reject(context, draft):
        draft.note = next(notes)
        draft.give_up = not draft.note

    def own_words(context, gave_up):
        kinds.append(gave_up.kind)
        context.say("Please call us.")

    async with shop(store, then=call("look")) as s:
        await s.agent.create_guideline("Asked", "Look", tools=[look])
        s.hooks.on_reviewing_tool_calls.append(returning(BAIL, reject))
        s.hooks.on_giving_up.append(returning(RESOLVE, own_words))
        assert await s.say("Look") == "Please call us."
        assert await s.events("tool") == []
    assert "Ask first." in s.model.requests[1].note
    assert kinds == [p.GiveUpKind.HOOK_REQUESTED]


async def test_a_withheld_message_is_not_streamed_either(store):
    async with shop(store, "Secret", output_mode=p.OutputMode.STREAM) as s:
        s.hooks.on_message_generated.append(returning(BAIL))
        assert await s.say("Hi") == ""
        assert [event.offset for event in await s.events()] == [0, 1, 2, 3]


async def test_a_broken_guard_fails_the_turn_and_a_broken_watcher_does_not(store):
    errors = []

    async def on_error(context, payload, error):
        errors.append(type(error))
        context.say("Back soon.")
        return BAIL

    async with shop(store, holds(), "One", holds(), "Two") as s:
        await s.agent.create_observation("Anything", labels=["x"])
        s.hooks.on_step_started.append(returning(NEXT, lambda *_: 1 / 0))
        assert await s.say("Hi") == "One"
        s.hooks.on_message_generated.append(returning(NEXT, lambda *_: 1 / 0))
        s.hooks.on_error.append(on_error)
        assert await s.say("Hi") == "Back soon."
        assert await s.endings() == ["ready", "error"]
    assert errors == [ZeroDivisionError]


@pytest.mark.parametrize("returned", [False, "card ****"])
async def test_a_guard_that_returns_something_else_lets_nothing_through(tmp_path, returned):
    async with shop(tmp_path, "card 4111") as s:
        s.hooks.on_message_generated.append(lambda context, text, error: returned)
        assert await s.say("Hi") == p.Notices().failed


async def test_an_error_hook_can_hand_off_in_its_own_words(tmp_path):
    async def apologise(context, payload, error):
        context.say("A colleague will write.")
        await context.hand_off("the model is down")
        return p.CompassHookResult.BAIL

    async with shop(tmp_path, p.ModelError("down", retryable=False)) as s:
        s.hooks.on_error.append(apologise)
        assert await s.say("Hi") == "A colleague will write."
        assert (await s.stored_session()).mode == "manual"


async def test_speaking_after_the_turn_is_an_error_and_not_a_silent_loss(tmp_path, caplog):
    async with shop(tmp_path) as s:
        s.hooks.on_messages_emitted.append(lambda context, texts, error: context.say("PS"))
        await s.say("Hi")
        await eventually(lambda: "use session.follow_up()" in caplog.text)
        assert await s.replies() == ["OK"]


async def test_a_quiet_log_stays_quiet_while_the_report_keeps_its_lines(tmp_path, caplog):
    caplog.set_level(logging.WARNING)
    caplog.handler.setLevel(logging.NOTSET)
    async with shop(tmp_path) as s:
        s.hooks.on_preparing.append(lambda *_: s.server.logger.info("Looked at the order"))
        await s.say("Hi")
        assert [line["message"] for line in (await s.report())["logs"]] == ["Looked at the order"]
    assert caplog.messages == []
