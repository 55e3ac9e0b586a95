"""An event is on disk before it is acknowledged, and acknowledged in time."""

import asyncio
import json
from contextlib import asynccontextmanager

import aiohttp
import pytest

from parlant_adapters.slack import SlackChannel, arrivals
from parlant_core import StoreError
from parlant_core.channels import HttpRequest, Inbox
from parlant_core.testing import eventually
from tests.slack.fake_events import signed
from tests.slack.fake_workspace import ANN, ANN_DM, BOB, BOT, GENERAL, HELP


@pytest.fixture
def short_deadline(monkeypatch):
    monkeypatch.setattr(arrivals, "ACK_SECONDS", 0.05)


async def test_a_slow_download_is_acknowledged_in_time_and_keeps_its_place(slack, run):
    download = slack.hold("download")
    async with run() as bot:
        first = slack.say("See this", channel=ANN_DM, files=[slack.add_file("a.txt", b"a")])
        both = asyncio.gather(first, slack.say("And then this", channel=ANN_DM))
        await slack.mention("Another thread", user=BOB)
        await both
        assert await bot.messages() == ["Another thread"]
        download.set()
        heard = await bot.heard(3)
        assert heard.index("See this") < heard.index("And then this")


async def test_a_message_acknowledged_during_a_slow_lookup_survives_a_restart(
    slack, run, short_deadline
):
    lookup = slack.hold("users.info")
    async with run() as bot:
        await slack.say("Hello", channel=ANN_DM)
        assert await bot.messages() == []
    slack.messages.clear()  # so that it cannot come back from history
    lookup.set()
    async with run() as bot:
        assert await bot.heard(1) == ["Hello"]


async def test_a_failed_lookup_costs_only_the_name(slack, run):
    slack.fail("users.info", 500)
    async with run() as bot:
        await slack.mention("Hello")
        assert await bot.messages() == ["Hello"]


@pytest.mark.parametrize("http", [False, True], ids=["socket", "http"])
async def test_an_event_that_cannot_be_stored_is_not_acknowledged(
    http, slack, run, monkeypatch, short_deadline
):
    async def full_disk(*args, **kwargs):
        raise OSError("No space left on device")

    async with run(http=http) as bot:
        [payload] = slack.payloads(slack.write("Hello", channel=ANN_DM))
        with monkeypatch.context() as broken:
            broken.setattr("tests.slack.fake_events.ACK_SECONDS", 0.4)
            broken.setattr(Inbox, "accept", full_disk)
            broken.setattr(Inbox, "save_cursor", full_disk)
            assert not await slack.events.deliver(payload)
        assert await slack.events.deliver(payload, retry=1)
        assert await bot.heard(1) == ["Hello"]


async def test_malformed_events_do_not_stop_their_neighbours(slack, run):
    async with run() as bot:
        await slack.say({"not": "text"}, channel=ANN_DM)
        for event in ({}, {"type": "message", "user": ANN}):
            assert await slack.events.deliver({"type": "event_callback", "event": event})
        await slack.say("Odd \ud83d\0", channel=ANN_DM, files=[{"size": "big"}])
        await slack.say("Fine", channel=ANN_DM)
        odd, fine = await bot.messages()
        assert odd.startswith("Odd ")
        assert fine == "Fine"
        assert [s for s in await bot.server.list_skipped() if s.reason.endswith(": text")]


async def test_a_message_that_keeps_failing_goes_to_a_person_and_blocks_nobody(
    slack, run, monkeypatch, short_deadline
):
    def identify(author):
        if author.id == ANN:
            raise KeyError(author.id)

    monkeypatch.setattr(arrivals, "RETRY_SECONDS", (0.1, 0.1))
    async with run(identify=identify):
        question = slack.write(f"<@{BOT}> Poison")
        slack.write(f"<@{BOT}> Healthy", user=BOB, thread=question)
    async with run(identify=identify) as bot:
        assert await bot.heard(1) == ["Healthy"]
        [skipped] = await eventually(bot.server.list_skipped)
        assert (skipped.sender, "KeyError" in skipped.reason) == (ANN, True)
        await bot.posted(2)


async def test_a_follow_up_does_not_overtake_a_question_that_the_database_held_up(
    slack, run, short_deadline
):
    failures = [StoreError("the disk is full")]

    def identify(author):
        if failures:
            raise failures.pop()

    async with run(identify=identify) as bot:
        await slack.say("Second", thread=await slack.mention("First"))
        assert await bot.heard(2) == ["First", "Second"]


async def test_a_follow_up_to_a_question_that_was_stored_late_is_not_lost(
    slack, run, monkeypatch, short_deadline
):
    monkeypatch.setattr(arrivals, "RETRY_SECONDS", (0.5,) * 20)
    customers = {}
    async with run(identify=lambda author: customers[author.id]) as bot:
        await eventually(lambda: len(slack.calls["conversations.history"]) == len(slack.channels))
        await slack.say("Second", thread=await slack.mention("First"))
        customers[ANN] = "ann"
        assert await bot.heard(2) == ["First", "Second"]


async def test_http_events_need_a_fresh_and_correct_signature(slack, run, caplog):
    async with run(http=True) as bot, aiohttp.ClientSession() as http:
        message = slack.write("Hello", channel=ANN_DM, ts="1700000000.000100")
        body = json.dumps(slack.payloads(message)[0]).encode()

        async def status(body, headers):
            return (await http.post(slack.events.request_url, data=body, headers=headers)).status

        assert await status(body, {"content-type": "application/json"}) == 401
        assert await status(body, signed(body, secret="another")) == 401
        assert "SLACK_SIGNING_SECRET" in caplog.text
        assert await status(body, signed(body, age=400)) == 401
        assert await status(body.replace(b"Hello", b"Jello"), signed(body)) == 401
        for garbage in (b"\xff", b"{", b"[1]"):
            assert await status(garbage, signed(garbage)) == 400
        assert await bot.messages() == []
        assert await status(body, signed(body)) == 200
        assert await bot.messages() == ["Hello"]


@pytest.fixture
async def standby(slack):
    """Delivers an event to a copy of the channel that never listens, as in another process."""
    channel = slack.channel(http=True, allowed_channels=[GENERAL])

    async def deliver(bot, message):
        body = json.dumps(slack.payloads(message)[0]).encode()
        slack.messages[message["channel"]].remove(message)  # so that history cannot supply it
        return (await channel.handle_http(HttpRequest(signed(body), body), bot.inbox)).status

    yield deliver
    await channel.close()


@pytest.fixture
def run_http(run, monkeypatch):
    inboxes, listen = [], SlackChannel.listen

    async def note_inbox(self, inbox):
        inboxes.append(inbox)
        await listen(self, inbox)

    monkeypatch.setattr(SlackChannel, "listen", note_inbox)

    @asynccontextmanager
    async def run_http():
        async with run(http=True) as bot:
            bot.inbox = inboxes[-1]
            yield bot

    return run_http


async def test_a_process_that_is_not_listening_takes_an_event_for_the_one_that_is(
    slack, run_http, standby
):
    async with run_http() as bot:
        assert await standby(bot, slack.write(f"<@{BOT}> Not allowed", channel=HELP)) == 200
        assert await standby(bot, slack.write("Hello", channel=ANN_DM)) == 200
        assert await bot.heard(1) == ["Hello"]
        await bot.settled()
        assert slack.texts == ["Happy to help."]
        assert not await bot.inbox.cursors("waiting:")


async def test_an_event_taken_by_another_process_is_not_overtaken(
    slack, run_http, standby, monkeypatch
):
    monkeypatch.setattr(arrivals, "COLLECT_SECONDS", 600)
    async with run_http() as bot:
        question = slack.write(f"<@{BOT}> First")
        assert await standby(bot, question) == 200
        await slack.say("Second", thread=question)
        assert await bot.heard(2) == ["First", "Second"]
