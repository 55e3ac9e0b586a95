import datetime

import httpx

import parlant_core as p
from parlant_core.testing import call, eventually
from tests.support.channels import Editing, Flagging, desk, settled
from tests.support.engine import Gate, shop


async def utter(server, session_id, action, reason, **more):
    body = {
        "kind": "message",
        "source": "ai_agent",
        "actions": [{"action": action, "reason": reason}],
    }
    async with httpx.AsyncClient(trust_env=False) as client:
        response = await client.post(f"{server.url}/sessions/{session_id}/events", json=body | more)
    return response.raise_for_status().json()


def stalling_tool(reason="buy_time", then=None):
    @p.tool
    async def count_stock(context: p.ToolContext) -> p.ToolResult:
        await utter(p.Server.current, context.session_id, "Ask them to hold on", reason)
        if then:
            await then()
        return p.ToolResult("In stock")

    return count_stock


async def test_buying_time_from_a_tool_does_not_cancel_its_turn(store):
    async with shop(store, call("count_stock"), "Hold on.", "We have it.") as s:
        await s.agent.create_guideline("Asked", "Count", tools=[stalling_tool()])
        assert await s.say("Any left?") == "Hold on.\n\nWe have it."
        assert await s.endings() == ["ready"]
    assert "Ask them to hold on" in s.model.requests[1].note
    assert not s.model.requests[1].tools


async def test_buying_time_shows_at_once_on_chat_and_grows_into_the_reply(store):
    chat = Editing()
    tool = stalling_tool(then=lambda: eventually(lambda: chat.shown() == ["Hold on."]))
    async with desk(store, chat, call("count_stock"), "Hold on.", "We have it.", tools=[tool]) as (
        server,
        model,
    ):
        await chat.receive("Any left?")
        await settled(server, "sent")
    assert chat.shown() == ["Hold on.\n\nWe have it."]
    assert "In stock" in model.requests[-1].text


async def test_buying_time_is_dropped_on_mail_at_no_model_cost(store):
    mail = Flagging()
    async with desk(store, mail, call("count_stock"), "We have it.", tools=[stalling_tool()]) as (
        server,
        model,
    ):
        await mail.receive("Any left?")
        assert await mail.got(1) == ["We have it."]
        [session] = await server.list_sessions()
        assert (await utter(server, session.id, "Stall", "buy_time"))["kind"] == "custom"
    assert len(model.requests) == 2


async def test_a_follow_up_returns_its_message_and_goes_out_on_the_channel(store):
    mail = Flagging()
    async with desk(store, mail, "Hello", "Did that help?") as (server, _):
        await mail.receive("Hi")
        await mail.got(1)
        [session] = await server.list_sessions()
        event = await utter(server, session.id, "Ask whether it helped", "follow_up")
        assert event["data"]["message"] == "Did that help?"
        assert await mail.got(2) == ["Hello", "Did that help?"]


async def test_a_follow_up_posted_from_a_tool_waits_for_the_turn(store):
    async with shop(store, call("count_stock"), "We have it.", "Anything else?") as s:
        await s.agent.create_guideline("Asked", "Count", tools=[stalling_tool("follow_up")])
        await s.say("Any left?")
        await s.ended(2)
        assert await s.replies() == ["We have it.", "Anything else?"]


async def test_a_timer_survives_a_restart(store):
    async with shop(store) as s:
        await s.session.follow_up("Ask if they are there", after=datetime.timedelta(seconds=0.2))
    async with shop(store, "Still there?") as s:
        await s.server.start()
        await s.ended(1)
        assert await s.replies() == ["Still there?"]
    assert "Ask if they are there" in s.model.requests[0].note


async def test_the_customers_next_message_cancels_a_timer(store):
    async with shop(store, "Answer", "Second nudge") as s:
        await s.session.follow_up("First nudge", after=0.1)
        await s.store.post_message(s.session.id, "I am here")
        await s.server.start()
        await s.ended(1)
        await utter(s.server, s.session.id, "Later nudge", "follow_up", after_seconds=0.2)
        await s.ended(2)
    assert "Later nudge" in s.model.requests[1].note


async def test_a_message_overtakes_a_follow_up_being_written(store):
    gate = Gate("Still there?")
    async with shop(store, gate, "Welcome back") as s:
        await s.server.start()
        await s.session.follow_up("Nudge")
        await gate.reached.wait()
        await s.say("Here!")
        assert await s.replies() == ["Welcome back"]
