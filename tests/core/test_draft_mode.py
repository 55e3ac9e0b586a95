import pytest

import parlant_core as p
from parlant_core.testing import call, eventually
from tests.support.channels import Editing, Flagging, desk, settled
from tests.support.engine import holds

PASS = {"problems": []}


async def held(server):
    return (await eventually(lambda: server.list_outbox(state="held")))[-1]


def refund_tool(paid):
    @p.tool(consequential=True)
    async def refund(amount: int) -> str:
        paid.append(amount)
        return "paid"

    return refund


async def test_a_reply_waits_unstreamed_across_a_restart_and_goes_out_as_edited(store):
    chat, options = Editing(), {"draft_mode": True, "output_mode": p.OutputMode.STREAM}
    async with desk(store, chat, "A long first draft " * 9, chunk_seconds=0.005, **options) as (
        server,
        _,
    ):
        await chat.receive("Hi")
        draft = await held(server)
    assert chat.attempts == []
    async with desk(store, chat, **options) as (server, model):
        await server.approve_draft(draft.key, "What Sam wrote")
        assert await chat.got(1) == ["What Sam wrote"]
        with pytest.raises(p.Conflict, match="no longer waiting"):
            await server.approve_draft(draft.key)
        await chat.receive("Thanks")
        await settled(server, "sent", "held")
    assert [m.text for m in model.requests[0].messages] == ["Hi", "What Sam wrote", "Thanks"]


@pytest.mark.parametrize("fate", ["superseded", "discarded", "taken over"])
async def test_a_draft_that_is_not_sent_leaves_the_agents_history(store, fate):
    async with desk(store, mail := Flagging(), "Old draft", "New draft", draft_mode=True) as (
        server,
        model,
    ):
        await mail.receive("Hi")
        old = await held(server)
        if fate == "discarded":
            await server.discard_draft(old.key)
        if fate == "taken over":
            [session] = await server.list_sessions()
            await session.update(mode="manual")
            await settled(server, "withdrawn")
            await session.update(mode="auto")
        else:
            await mail.receive("One more thing")
        await settled(server, "withdrawn", "held")
        with pytest.raises(p.Conflict):
            await server.approve_draft(old.key)
        await server.approve_draft((await held(server)).key)
        assert await mail.got(1) == ["New draft"]
    assert "Old draft" not in model.requests[1].text


@pytest.mark.parametrize("approved", [True, False])
async def test_a_consequential_call_waits_for_a_person_across_a_restart(store, approved):
    paid, mail = [], Flagging()
    options = {"tools": [refund_tool(paid)], "draft_mode": True}
    async with desk(store, mail, holds("needs"), call("refund", amount=9), PASS, **options) as (
        server,
        _,
    ):
        await mail.receive("Refund me")
        [waiting] = await eventually(server.list_waiting_calls)
    assert (waiting.tool, waiting.arguments, paid) == ("refund", {"amount": 9}, [])
    async with desk(store, mail, holds("needs"), "Settled", **options) as (server, model):
        await (server.approve_call if approved else server.decline_call)(waiting.id)
        assert (await held(server)).text == "Settled"
        with pytest.raises(p.Conflict):
            await server.approve_call(waiting.id)
    assert paid == [9] * approved
    assert ("paid" if approved else "declined") in model.requests[1].messages[-1].text


async def test_a_newer_message_supersedes_a_waiting_call(store):
    paid, mail = [], Flagging()
    steps = holds("needs"), call("refund", amount=9), PASS, holds(), "Kept"
    async with desk(store, mail, *steps, tools=[refund_tool(paid)], draft_mode=True) as (server, _):
        await mail.receive("Refund me")
        [waiting] = await eventually(server.list_waiting_calls)
        await mail.receive("No, I will keep it")
        assert (await held(server)).text == "Kept"
        with pytest.raises(p.Conflict):
            await server.approve_call(waiting.id)
    assert paid == []


async def test_hooks_get_no_held_text_and_a_persons_answer_ends_the_reuse_of_results(store):
    emitted, counter = [], iter(range(9))

    @p.tool
    async def count() -> int:
        return next(counter)

    steps = call("count"), "First", call("count"), "Second"
    options = {"tools": [count], "hooks": [lambda _, texts, __: emitted.append(texts)]}
    async with desk(store, mail := Flagging(), *steps, draft_mode=True, **options) as (
        server,
        model,
    ):
        await mail.receive("How many?")
        draft = await held(server)
        await server.discard_draft(draft.key)
        await server.container[p.SessionStore].post_message(
            draft.session_id, "None", source=p.EventSource.HUMAN_AGENT, participant="Sam"
        )
        await mail.receive("And now?")
        await eventually(lambda: len(emitted) == 2)
    assert (emitted, model.requests[-1].messages[-1].text) == ([[], []], "1")
