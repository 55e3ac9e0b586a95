"""Messages whose events never came are answered, once and in order."""

import time

import aiohttp
import pytest

from parlant_adapters.slack import catch_up, history
from parlant_core.testing import eventually
from tests.slack.fake_workspace import ANN_DM, BOB, BOT, GENERAL, HELP, OLIVE


async def reconnect_and_catch_up(slack, bot):
    """Return the customers' messages after a whole pass, known by a marker in the last channel."""
    slack.add_channel(last := f"DLAST{len(slack.channels)}")
    slack.write(last, user=BOB, channel=last)
    await slack.events.disconnect()

    async def marked():
        return last in await bot.messages()

    await eventually(marked)
    return [text for text in await bot.messages() if not text.startswith("DLAST")]


def channels_read(slack):
    return [call["channel"] for call in slack.calls["conversations.history"]]


async def test_the_first_start_answers_no_backlog(slack, run):
    slack.write("Last week's DM", channel=ANN_DM)
    slack.write(f"<@{BOT}> An old mention")
    async with run() as bot:
        assert await reconnect_and_catch_up(slack, bot) == []


async def test_failure_8_a_mention_during_a_dropped_socket_is_answered(slack, run):
    async with run() as bot:
        await eventually(lambda: len(slack.calls["conversations.history"]) == len(slack.channels))
        slack.events.drop()
        question = slack.write(f"<@{BOT}> Anyone there?")
        [post] = await bot.posted()
        assert post["thread_ts"] == question["ts"]
        assert slack.events.connections == 2


async def test_everything_said_while_offline_is_answered_once(slack, run):
    slack.page_size = 2
    async with run(answer_all_in=[HELP]) as bot:
        known = await slack.mention("Before")
        await bot.settled()
    slack.write("A follow-up", thread=known)
    slack.write("A bystander", user=BOB, thread=known)
    slack.write(f"<@{BOT}> In a stranger's thread", thread=slack.write("Lunch?", user=BOB))
    slack.write("To the help channel", channel=HELP)
    for number in range(5):
        slack.write(f"DM {number}", channel=ANN_DM)
    async with run(answer_all_in=[HELP]) as bot:
        heard = await bot.heard(9)
        assert [text for text in heard if text.startswith("DM")] == [f"DM {n}" for n in range(5)]
        await eventually(lambda: {p["channel"] for p in slack.posts} == {GENERAL, HELP, ANN_DM})
        again = await reconnect_and_catch_up(slack, bot)
    assert sorted(again) == sorted(heard)
    assert sorted(text for text in heard if not text.startswith("DM")) == [
        "A follow-up",
        "Before",
        "In a stranger's thread",
        "To the help channel",
    ]


async def test_a_follow_up_in_a_thread_that_began_long_ago_is_caught_up(slack, run):
    root = slack.write("Last year", ts=f"{time.time() - 365 * 86400:.6f}")
    async with run():
        await slack.mention("Still broken", thread=root)
    slack.write("Any news?", thread=root)
    async with run() as bot:
        assert await bot.heard(2) == ["Still broken", "Any news?"]


async def test_a_live_message_waits_for_the_missed_ones_in_its_thread(slack, run):
    async with run():
        pass
    question = slack.write(f"<@{BOT}> Missed in a thread")
    slack.write("Missed in a DM", channel=ANN_DM)
    slack.hold("users.conversations")
    async with run() as bot:
        await slack.say("Live in a thread", thread=question)
        await slack.say("Live in a DM", channel=ANN_DM)
        heard = await bot.messages()
    for place in ("a thread", "a DM"):
        assert [text for text in heard if place in text] == [
            f"Missed in {place}",
            f"Live in {place}",
        ]


async def test_a_retried_event_does_not_let_a_live_one_pass_what_else_was_missed(slack, run):
    async with run():
        pass
    first = slack.write("First", channel=ANN_DM)
    slack.write("Second", channel=ANN_DM)
    slack.hold("users.conversations")
    async with run() as bot:
        assert await slack.events.deliver(slack.payloads(first)[0], retry=1)
        await slack.say("Third", channel=ANN_DM)
        assert await bot.heard(3) == ["First", "Second", "Third"]


async def test_a_message_that_history_shows_late_keeps_its_place(slack, run):
    history.LAG_SECONDS, slack.history_lag = 1, 0.9
    async with run() as bot:
        slack.write("Missed", channel=ANN_DM)
        slack.write(f"<@{BOT}> Missed too", user=BOB)
        await slack.events.disconnect()
        await eventually(lambda: slack.events.connections == 2)
        await slack.say("Live", channel=ANN_DM)
        assert [text for text in await bot.heard(3) if "too" not in text] == ["Missed", "Live"]


async def test_the_allowance_for_lag_is_not_waited_out_once_history_shows_a_message(slack, run):
    async with run():
        pass
    history.LAG_SECONDS, slack.history_lag = 600, 0.2
    slack.write("Missed", channel=ANN_DM)
    slack.hold("users.conversations")
    async with run() as bot:
        await slack.say("Live", channel=ANN_DM)
        await bot.heard(2)
        looks = len(slack.calls["conversations.history"])
        await slack.say("Live again", channel=ANN_DM)
        assert await bot.messages() == ["Missed", "Live", "Live again"]
        assert len(slack.calls["conversations.history"]) == looks


@pytest.mark.parametrize("days_old", [0, 30])
async def test_a_reply_also_sent_to_the_channel_keeps_its_place(days_old, slack, run):
    root = slack.write("Lunch?", ts=f"{time.time() - days_old * 86400:.6f}")
    async with run():
        pass
    slack.write(f"<@{BOT}> First", thread=root)
    slack.write(f"<@{BOT}> Second", thread=root, subtype="thread_broadcast")
    async with run() as bot:
        assert await bot.heard(2) == ["First", "Second"]


async def test_a_new_dm_and_shared_channels_are_read_before_quiet_dms(slack, run):
    async with run():
        pass
    for id in ("DQUIET", "DLEFT", "CLATE", "DNEW"):
        slack.add_channel(id)
    slack.channels["DNEW"]["created"] = int(time.time())
    slack.channels["DLEFT"]["is_user_deleted"] = True
    slack.calls.clear()
    async with run():
        await eventually(lambda: "DQUIET" in channels_read(slack))
    assert channels_read(slack)[0] == "DNEW"
    assert channels_read(slack)[-3:] == ["CLATE", ANN_DM, "DQUIET"]


async def test_a_new_gap_does_not_wait_for_the_rest_of_a_long_reading(slack, run):
    async with run():
        pass
    slack.add_channel("DQUIET")
    slack.write("Missed first", user=BOB, channel="DQUIET")
    slack.calls.clear()
    reading = slack.hold("conversations.history")
    async with run() as bot:
        await eventually(lambda: channels_read(slack))
        await slack.events.disconnect()
        await eventually(lambda: slack.events.connections == 3)
        await bot.server.connected(bot.channel)
        reading.set()
        assert await bot.heard(1) == ["Missed first"]
    assert channels_read(slack)[:2] == [GENERAL, GENERAL]


async def test_a_reading_takes_the_liveliest_thread_first_and_skips_those_read_before(slack, run):
    async with run():
        pass
    quiet, older, newer = roots = [slack.write("Lunch?") for _ in range(3)]
    for root in roots:
        slack.write("Yes", thread=root)
    async with run() as bot:
        await reconnect_and_catch_up(slack, bot)
    slack.write("Noon?", thread=older)
    slack.write("One?", thread=newer)
    async with run() as bot:
        await reconnect_and_catch_up(slack, bot)
    read = [call["ts"] for call in slack.calls["conversations.replies"]]
    assert read.count(quiet["ts"]) == 1
    assert [*dict.fromkeys(read[3:])] == [newer["ts"], older["ts"]]


async def test_a_live_message_does_not_move_the_cursor_over_a_gap(slack, run, monkeypatch):
    monkeypatch.setattr(catch_up, "CLOCK_SKEW_SECONDS", 0)
    async with run():
        pass
    slack.write(f"<@{BOT}> Missed")
    slack.scopes.remove("channels:history")
    async with run() as bot:
        await slack.mention("Live")
        assert await reconnect_and_catch_up(slack, bot) == ["Live"]
        assert await reconnect_and_catch_up(slack, bot) == ["Live"]
    slack.scopes.add("channels:history")
    async with run() as bot:
        assert sorted(await reconnect_and_catch_up(slack, bot)) == ["Live", "Missed"]


async def test_catching_up_waits_out_a_429(slack, run):
    async with run():
        pass
    slack.write("Missed", channel=ANN_DM)
    slack.fail("conversations.history", 429)
    async with run() as bot:
        assert await bot.heard(1) == ["Missed"]


async def test_what_was_an_aside_stays_one_when_history_is_read_again(slack, run):
    async with run(operators=[OLIVE]) as bot:
        root = await slack.say("Lunch?")
        await slack.say("An aside", thread=root)
        await slack.say("An operator's aside", user=OLIVE, thread=root)
        await slack.mention("Now a question", thread=root)
        assert await reconnect_and_catch_up(slack, bot) == ["Now a question"]
        assert await bot.messages("human_agent") == []


async def test_an_aside_stays_one_when_a_question_arrives_during_the_reading(slack, run):
    async with run():
        pass
    root = slack.write("Lunch?")
    slack.write("An aside", thread=root)
    reading = slack.hold("conversations.replies")
    async with run() as bot:
        await eventually(lambda: slack.calls["conversations.replies"])
        slack.hold("conversations.replies").set()
        question = await slack.mention("Now a question", thread=root)
        slack.messages[GENERAL].remove(question)  # The held answer dates from before it.
        slack.write("The end of the reading", user=BOB, channel=ANN_DM)
        reading.set()
        assert await bot.heard(2) == ["Now a question", "The end of the reading"]


async def test_an_event_lost_on_its_way_over_http_is_found_in_time(slack, run, monkeypatch):
    monkeypatch.setattr(catch_up, "ROUTINE_SECONDS", 0.1)
    async with run(http=True) as bot:
        await eventually(lambda: len(slack.calls["conversations.history"]) >= len(slack.channels))
        slack.write("Lost at the proxy", channel=ANN_DM)
        assert await bot.heard(1) == ["Lost at the proxy"]


async def test_failure_9_no_socket_is_left_open_and_a_rival_is_reported(slack, run, caplog):
    async with aiohttp.ClientSession() as http:
        rival = await http.ws_connect(slack.events.issue_socket_url(slack.url))
        async with run():
            assert "has 2 open sockets" in caplog.text
            await rival.close()
            await slack.events.disconnect()
            await eventually(lambda: slack.events.connections == 3)
            assert len(slack.events.sockets) == 1
    await eventually(lambda: not slack.events.sockets)
