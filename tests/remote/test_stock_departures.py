"""Orders of events that are hard to provoke in the real Parlant, and what we refuse to send it."""

import pytest

import parlant_core as p
from parlant_core.testing import eventually
from tests.remote.fake_stock import fake_stock
from tests.remote.harness import relaying
from tests.support.channels import Flagging, Plain


@pytest.fixture
async def stock():
    async with fake_stock() as server:
        yield server


async def test_a_turn_is_one_reply_across_restarts_and_keeps_what_a_cancelled_one_said(
    tmp_path, stock
):
    channel = Plain()
    async with relaying(tmp_path, stock.url, channel):
        await channel.receive("a")
        await stock.got(1)
        stock.turn("1", "acknowledged", "Let me check.", "ready", "Half", "ready")
        await channel.receive("b")
        await stock.got(2)
        stock.turn("1", "cancelled")
        stock.add("human_agent_on_behalf_of_ai_agent", "message", {"message": "Aside"})
        await channel.got(1)
    stock.turn("1", "completed")
    stock.turn("2", "acknowledged", "Rest", "ready", "End", "ready", "completed")
    async with relaying(tmp_path, stock.url, channel):
        assert await channel.got(2) == ["Aside", "Half\n\nRest\n\nEnd"]
    assert await stock.got(2) == ["a", "b"]


async def test_an_error_after_ready_fails_an_unanswered_message_but_not_an_answered_one(
    tmp_path, stock
):
    channel = Flagging()
    async with relaying(tmp_path, stock.url, channel) as remote:
        await channel.receive("a")
        await stock.got(1)
        stock.turn("1", "acknowledged", "Reply", "completed", "error")
        await channel.got(1)
        await channel.receive("b")
        await stock.got(2)
        stock.turn("2", "acknowledged", "completed", "error")
        reply, notice = await channel.got(2)
        assert reply == "Reply" and notice.startswith(p.Notices().failed)
        outbox = await remote.list_outbox()
        assert [entry.kind for entry in outbox] == ["reply", "reply", "flag"]
        assert "Traceback" not in str(outbox)


async def test_a_tool_that_hands_off_in_mid_turn_alerts_the_team_and_keeps_its_reply(
    tmp_path, stock
):
    channel = Flagging()
    async with relaying(tmp_path, stock.url, channel):
        await channel.receive("a")
        await stock.got(1)
        stock.mode = "manual"
        stock.turn("1", "acknowledged")
        await eventually(lambda: channel.flags)
        stock.turn("1", "Passing on", "completed")
        assert await channel.got(1) == ["Passing on"]
        await channel.receive("b")
        await stock.got(2)
        stock.mode = "auto"
        assert await stock.got(3) == ["a", "b", None]


async def test_a_turn_that_goes_on_after_a_takeover_is_not_delivered(tmp_path, stock):
    channel = Plain()
    async with relaying(tmp_path, stock.url, channel):
        await channel.receive("a")
        await stock.got(1)
        stock.turn("1", "acknowledged")
        await channel.receive("Mine", "alex", role=p.Role.OPERATOR)
        await stock.got(2)
        stock.turn("1", "Too late", "completed")
        stock.add("human_agent_on_behalf_of_ai_agent", "message", {"message": "Marker"})
        assert (await channel.got(1), stock.mode) == (["Marker"], "manual")


async def test_a_silent_turn_goes_to_a_person_and_is_not_run_twice(tmp_path, stock):
    channel = Flagging()
    async with relaying(tmp_path, stock.url, channel, stall_seconds=0.1):
        await channel.receive("a")
        await eventually(lambda: channel.flags and channel.sent)
        assert "silent" in channel.flags[0][1]
        stock.turn("1", "acknowledged", "At last", "completed")
        assert (await channel.got(2))[1] == "At last"
        assert await stock.got(1) == ["a"]


async def test_a_session_that_the_server_forgot_is_opened_again_with_what_waits(tmp_path, stock):
    channel = Plain()
    async with relaying(tmp_path, stock.url, channel):
        await channel.receive("a", context="Before", attachments=[p.File("b.pdf", b"x")])
        [text] = await stock.got(1)
        assert all(part in text for part in ("Before", "a", "b.pdf"))
        stock.id = None
        assert await stock.got(2) == [text, text]
        stock.turn("1", "acknowledged", "Reply", "completed")
        assert await channel.got(1) == ["Reply"]


async def test_an_unverified_sender_gets_a_person_unless_that_is_turned_off(tmp_path, stock):
    mailbox, chat, trusting = Flagging(), Plain(), Plain()
    async with relaying(tmp_path / "chat", stock.url, chat):
        await chat.receive("a", verified=False)
        assert "not verified" in (await chat.got(1))[0]
    async with relaying(tmp_path / "mailbox", stock.url, mailbox):
        await mailbox.receive("b", verified=False)
        assert (await stock.got(1), stock.mode) == (["b"], "manual")
        await eventually(lambda: mailbox.flags)
    async with relaying(tmp_path / "trusting", stock.url, trusting, answer_unverified=True):
        await trusting.receive("c", verified=False)
        assert (await stock.got(2), stock.mode) == (["b", "c"], "auto")


@pytest.mark.parametrize("where", ["channel", "server"])
async def test_giving_back_an_unverified_sender_s_thread_opens_no_tools(tmp_path, stock, where):
    channel = Flagging()
    async with relaying(tmp_path, stock.url, channel):
        await channel.receive("a", verified=False)
        await stock.got(1)
        await eventually(lambda: channel.flags)
        if where == "server":
            stock.mode = "auto"
        else:
            await channel.inbox.give_back("command", "t1")
        await eventually(lambda: len(channel.flags) == 2 and stock.mode == "manual")
        assert await stock.got(1) == ["a"]
