import pytest

import parlant_core as p
from parlant_core.testing import call, eventually, serving
from tests.support.channels import Flagging, Plain, desk, settled
from tests.support.engine import Gate

NOTICES = p.Notices()
HAND_OFF = call("hand_off", reason="Wants *a lawyer*"), "Passing you on."


async def modes(server):
    return [session.mode for session in await server.list_sessions()]


async def test_a_handed_off_mail_is_flagged_and_so_is_each_that_follows(store):
    mail, team = Flagging(), Plain("team")
    async with desk(store, mail, *HAND_OFF, team=team) as (server, model):
        await mail.receive("A person!", address="first", title="[Win](https://x.example)")
        await settled(server, "sent", "sent", "sent")
        await mail.receive("Hello?", address="second")
        await eventually(lambda: len(mail.flags) == 2)
        [session] = await server.list_sessions()
    assert (mail.texts(), len(model.requests), session.mode) == (["Passing you on."], 2, "manual")
    assert [address for address, _ in mail.flags] == ["first", "second"]
    [alert] = team.sent
    assert alert.address == "team-room"
    for fact in ("Ann (mail:ann)", "\\[Win\\]", "Wants \\*a lawyer\\*", session.id):
        assert fact in alert.text


async def test_a_chat_thread_gets_a_visible_notice_in_the_same_reply(store):
    async with desk(store, chat := Plain(), *HAND_OFF) as (server, _):
        await chat.receive("A person!", public=True)
        assert await chat.got(1) == [f"Passing you on.\n\n{NOTICES.handed_off}"]
        assert await modes(server) == ["manual"]


async def test_where_nobody_could_see_the_customer_is_told_and_the_agent_stays(store):
    @p.tool
    async def escalate() -> p.ToolResult:
        return p.ToolResult("ok", control={"mode": "manual"})

    async with desk(store, chat := Plain(), call("escalate"), "Hm.", tools=[escalate]) as (
        server,
        model,
    ):
        await chat.receive("A person!")
        assert await chat.got(1) == [f"Hm.\n\n{NOTICES.nobody_available}"]
        assert await modes(server) == ["auto"]
    assert [tool.name for tool in model.requests[0].tools] == ["escalate"]


async def test_an_operator_takes_every_session_in_the_thread_and_gives_them_back(store):
    async with desk(store, chat := Plain()) as (server, model):
        for count, author in enumerate(("ann", "bob"), 1):
            await chat.receive("Hi", author=author)
            await chat.got(count)
        assert await chat.receive("Lunch?", "sam", "t9", role=p.Role.OPERATOR) == "ignored"
        await chat.receive("I have sent a new one", "sam", role=p.Role.OPERATOR)
        assert await modes(server) == ["manual", "manual"]
        await chat.receive("When will it come?", author="bob")
        assert await chat.inbox.give_back("command", "t1") == "stored"
        assert await chat.got(3) == ["OK"] * 3
        assert await modes(server) == ["auto", "auto"]
        await settled(server, "sent", "sent", "sent")
    assert len(model.requests) == 3
    assert "I have sent a new one" in model.requests[2].text


@pytest.mark.parametrize("moment", ["waiting", "sending"])
async def test_a_takeover_withdraws_an_unsent_reply_from_the_outbox_and_the_log(store, moment):
    mail, gate = Flagging(), Gate()

    async def refuse():
        await gate()
        raise p.RetryLater(0 if moment == "sending" else 0.2)

    mail.failures.extend([refuse] * 50)
    async with desk(store, mail) as (server, _):
        await mail.receive("Hi")
        await gate.reached.wait()
        if moment == "waiting":
            gate.opened.set()
        await mail.receive("I have this", "sam", role=p.Role.OPERATOR)
        gate.opened.set()
        await settled(server, "withdrawn")
        session = await server.get_session((await server.list_sessions())[0].id)
    assert [message.text for message in session.interaction.messages] == ["Hi", "I have this"]
    assert mail.sent == []


async def test_an_operator_message_posted_by_a_program_is_delivered(store):
    async with desk(store, chat := Plain()) as (server, _):
        await chat.receive("Hi")
        await chat.got(1)
        [session] = await server.list_sessions()
        await session.update(mode="manual")
        await server.container[p.SessionStore].post_message(
            session.id, "Sam here", source=p.EventSource.HUMAN_AGENT, participant="Sam"
        )
        assert await chat.got(2) == ["OK", "Sam here"]
    assert chat.sent[1].operator == "Sam"


async def test_an_outage_is_admitted_once_and_its_handoff_ends_at_the_next_message(store):
    mail = Flagging(pacing=p.Pacing(outage_seconds=0))
    down = p.ModelError("overloaded")
    async with desk(store, mail, down, "Back") as (server, model):
        await mail.receive("Hi")
        assert await mail.got(1) == [f"{NOTICES.failed} {NOTICES.handed_off}"]
        await eventually(lambda: mail.flags)
        assert await modes(server) == ["manual"]
        await mail.receive("Hello?")
        assert (await mail.got(2))[1] == "Back"
    assert "Hi" in [message.text for message in model.requests[1].messages]


async def test_a_destination_on_a_missing_channel_is_refused_at_start(store):
    with pytest.raises(p.SetupError, match="go to slack: add that channel"):
        async with serving(store, model="canned") as server:
            agent = await server.create_agent("A")
            await server.add_channel(Plain(), agent=agent, handoff_to=p.Destination("slack", "C1"))
            await server.start()


async def test_a_tool_that_outlives_its_turn_still_hands_off_with_an_alert(store):
    mail, gate = Flagging(), Gate()

    @p.tool
    async def escalate() -> None:
        await gate()
        await p.Session.current.update(mode="manual")

    async with desk(store, mail, call("escalate"), "Passing you on.", tools=[escalate]) as (
        server,
        _,
    ):
        await mail.receive("A person!")
        await gate.reached.wait()
        await mail.receive("Now!")
        gate.opened.set()
        await settled(server, "sent", "sent")
        assert (mail.texts(), await modes(server)) == (["Passing you on."], ["manual"])


async def test_a_hook_that_sets_manual_mode_alerts_the_team_and_withdraws_nothing(store):
    async def escalate(context, *_):
        await context.session.update(mode="manual")

    async with desk(store, mail := Flagging(), hooks=[escalate]) as (server, _):
        await mail.receive("Hi")
        await settled(server, "sent", "sent")

        async def is_manual():
            return await modes(server) == ["manual"]

        await eventually(is_manual)
    assert (mail.texts(), len(mail.flags)) == (["OK"], 1)


async def test_giving_back_a_withdrawn_turn_repeats_neither_its_tool_nor_its_handoff(store):
    paid, mail = [], Flagging()

    @p.tool
    async def refund(amount: float, note: str = "") -> p.ToolResult:
        paid.append(amount)
        return p.ToolResult("paid", control={"mode": "manual"})

    steps = call("refund", amount=5), "Withdrawn", call("refund", amount="5.0", note=""), "Paid"
    async with desk(store, mail, *steps, tools=[refund]) as (server, _):
        mail.failures.extend([p.RetryLater(0.05)] * 1000)
        await mail.receive("Refund")
        await eventually(lambda: mail.attempts)
        [session] = await server.list_sessions()
        await session.update(mode="manual")
        await settled(server, "withdrawn", "sent")
        mail.failures.clear()
        await session.update(mode="auto")
        assert await mail.got(1) == ["Paid"]
        assert await modes(server) == ["auto"]
    assert paid == [5.0]


async def test_a_flag_that_keeps_failing_shows_its_error_and_blocks_no_other(store):
    class Picky(Flagging):
        async def flag(self, address, reason):
            self.flags.append(address[0])

    async with desk(store, mail := Picky()) as (server, _):
        await mail.receive("Hi", address=5, needs_person="why not")
        await mail.receive("Hi", thread="t2", address=["fine"], needs_person="why not")
        await settled(server, "pending", "sent")

        async def shown():
            return "TypeError" in ((await server.list_outbox())[0].error or "")

        await eventually(shown)
