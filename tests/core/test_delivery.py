import pytest

import parlant_core as p
from parlant_core.testing import call, eventually
from tests.support.channels import Editing, Flagging, Plain, desk, settled
from tests.support.engine import Gate

STREAM = {"output_mode": p.OutputMode.STREAM, "chunk_seconds": 0.03}
WORDS = "one two three four five six"


@p.tool
async def look() -> str:
    return "found"


async def test_no_hook_of_the_programs_can_skip_delivery(store):
    async def bail(*_):
        return p.CompassHookResult.BAIL

    async with desk(store, chat := Plain(), hooks=[bail]):
        await chat.receive("Hi")
        assert await chat.got(1) == ["OK"]


async def test_hooks_that_fire_again_after_a_restart_send_no_second_copy(store):
    gate, again = Gate(None), Gate(None)
    async with desk(store, chat := Plain(), hooks=[lambda *_: gate()]) as (server, _):
        await chat.receive("Hi")
        await settled(server, "sent")
    async with desk(store, chat := Plain(), hooks=[lambda *_: again()]) as (server, _):
        await again.reached.wait()
        assert [entry.state for entry in await server.list_outbox()] == ["sent"]


async def test_a_stuck_thread_keeps_its_order_and_delays_no_turn_or_other_thread(store):
    chat, gate = Plain(), Gate()
    chat.failures.extend([p.RetryLater(0.01), gate])
    async with desk(store, chat, "A1", "A2", "B1") as (server, _):
        await chat.receive("First")
        await gate.reached.wait()
        await chat.receive("Second")
        await settled(server, "pending", "pending")
        await chat.receive("Elsewhere", thread="t2")
        assert await chat.got(1) == ["B1"]
        gate.opened.set()
        assert await chat.got(3) == ["B1", "A1", "A2"]
    assert chat.attempts[0].key == chat.attempts[1].key != chat.attempts[2].key


async def test_a_half_sent_reply_resumes_at_its_next_part_after_a_restart(store):
    chat = Editing()
    chat.failures.extend([None, p.RetryLater(600)])
    async with desk(store, chat, "a | b | c"):
        await chat.receive("Hi")
        await eventually(lambda: len(chat.attempts) == 2)
    async with desk(store, chat) as (server, _):
        await settled(server, "sent")
    assert chat.texts() == ["a", "b", "c"]


@pytest.mark.parametrize("arrived", [True, False])
async def test_an_unknown_outcome_is_looked_up_before_any_repeat(store, arrived):
    chat = Editing()
    chat.lose_next_response = arrived
    chat.failures.append(None if arrived else TimeoutError())
    async with desk(store, chat) as (server, _):
        await chat.receive("Hi")
        await settled(server, "sent")
    assert (chat.texts(), len(chat.attempts)) == (["OK"], 1 if arrived else 2)


async def test_an_unknown_outcome_is_repeated_once_under_its_key_then_parked_and_flagged(store):
    mail = Flagging()
    mail.failures.extend([TimeoutError(), TimeoutError()])
    async with desk(store, mail) as (server, _):
        await mail.receive("Hi")
        await settled(server, "parked", "sent")
        assert "may not have arrived" in mail.flags[0][1]
        await server.retry_delivery((await server.list_outbox())[0].key)
        await settled(server, "sent", "sent")
    assert [attempt.key for attempt in mail.attempts] == [mail.sent[0].key] * 3


@pytest.mark.parametrize(
    ("error", "state"), [(OSError(), "parked"), (p.Rejected("gone"), "failed")]
)
async def test_an_undeliverable_reply_alerts_the_team_and_blocks_nothing(store, error, state):
    chat, team = Plain(), Plain("team")
    chat.failures.append(error)
    async with desk(store, chat, "Lost", "Next", team=team) as (server, _):
        await chat.receive("Hi")
        await settled(server, state, "sent")
        await chat.receive("Hello?")
        assert await chat.got(1) == ["Next"]
    assert len(chat.attempts) == 2
    assert "needs a person" in team.texts()[0]


async def test_a_channel_that_cannot_edit_gets_one_block_and_no_preamble(store):
    mail = Flagging()
    options = STREAM | {"preamble_config": p.PreambleConfiguration.encourage()}
    async with desk(store, mail, ["One moment", call("look")], WORDS, tools=[look], **options) as (
        server,
        model,
    ):
        await mail.receive("Hi")
        await settled(server, "sent")
    assert mail.texts() == [WORDS]
    assert "write nothing else" in model.requests[0].text


async def test_a_streamed_reply_is_one_growing_message_that_ends_as_the_final_text(store):
    chat = Editing()
    async with desk(store, chat, WORDS, **STREAM) as (server, _):
        await chat.receive("Hi")
        await settled(server, "sent")
        [session] = await server.list_sessions()
        [event] = await server.container[p.SessionStore].list_events(
            session.id, kinds=["message"], source="ai_agent"
        )
    assert (chat.shown(), len(chat.sent)) == ([WORDS], 1)
    assert chat.sent[0].text != WORDS
    assert all(WORDS.startswith(text) for text in chat.edits)
    *chunks, end = event.data["chunks"]
    assert ("".join(chunks), end, event.data["message"]) == (WORDS, None, WORDS)


async def test_edits_are_throttled(store):
    chat = Editing(pacing=p.Pacing(edit_seconds=600))
    async with desk(store, chat, WORDS * 3, **STREAM) as (server, _):
        await chat.receive("Hi")
        await settled(server, "sent")
    assert chat.edits == [WORDS * 3]


async def test_a_stream_that_outgrows_a_message_continues_in_the_next(store):
    async with desk(store, chat := Editing(), f"{WORDS} | {WORDS}!", **STREAM) as (server, _):
        await chat.receive("Hi")
        await settled(server, "sent")
    assert chat.shown() == [WORDS, f"{WORDS}!"]


@pytest.mark.parametrize("interruption", ["message", "restart", "deleted"])
async def test_an_interrupted_stream_leaves_no_stale_draft(store, interruption):
    chat = Editing()
    first = WORDS if interruption == "deleted" else "stale | " * 500
    async with desk(store, chat, first, then="Final", **STREAM) as (server, _):
        await chat.receive("Hi")
        await eventually(lambda: len(chat.shown()) > (interruption != "deleted"))
        if interruption == "message":
            await chat.receive("Wait")
            await settled(server, "withdrawn", "sent")
        elif interruption == "deleted":
            chat.visible.clear()
            await settled(server, "sent")
    async with desk(store, chat, then="Final", **STREAM) as (server, _):
        await eventually(lambda: chat.shown() == [WORDS if interruption == "deleted" else "Final"])
        [session] = await server.list_sessions()

        async def said():
            messages = (await server.get_session(session.id)).interaction.messages
            return [m.text for m in messages if m.source == "ai_agent"] == chat.shown()

        await eventually(said)


@pytest.mark.parametrize(
    ("config", "shown"),
    [
        (p.PreambleConfiguration.discourage(), "Found"),
        (p.PreambleConfiguration.default(), "First\n\nSecond\n\nFound"),
        (p.PreambleConfiguration.encourage(interval_seconds=600), "First\n\nFound"),
    ],
)
async def test_preambles_follow_their_configuration(store, config, shown):
    chat = Editing()
    steps = ["First", call("look")], ["Second", call("look")], "Found"
    async with desk(store, chat, *steps, tools=[look], preamble_config=config, **STREAM) as (
        server,
        _,
    ):
        await chat.receive("Hi")
        await settled(server, "sent")
    assert chat.shown() == [shown]
    assert "First" in shown or not any("First" in text for text in chat.texts() + chat.edits)


async def test_typing_shows_while_a_slow_turn_runs(store):
    chat, gate = Editing(), Gate()
    async with desk(store, chat, gate):
        await chat.receive("Hi")
        await eventually(lambda: chat.typing_log == ["on"])
        gate.opened.set()
        await eventually(lambda: chat.typing_log == ["on", "off"])


async def test_a_parked_draft_is_retried_with_the_final_text(store):
    class CannotLook(Plain):
        async def edit(self, message_id, reply): ...

        async def delete(self, message_id, address): ...

    chat = CannotLook()
    chat.failures.append(TimeoutError())
    async with desk(store, chat, WORDS, **STREAM) as (server, _):
        await chat.receive("Hi")

        async def parked_whole():
            return [e for e in await server.list_outbox(state="parked") if e.text == WORDS]

        [entry] = await eventually(parked_whole)
        await server.retry_delivery(entry.key)
        assert await chat.got(1) == [WORDS]


async def test_a_draft_that_can_never_be_looked_up_is_parked_and_not_sent_twice(store):
    class Blind(Editing):
        async def find_sent(self, reply):
            raise p.Rejected("no access to history")

    chat = Blind()
    chat.lose_next_response = True
    async with desk(store, chat, "word " * 500, **STREAM) as (server, _):
        await chat.receive("Hi")
        await settled(server, "parked")
    assert len(chat.sent) == 1
