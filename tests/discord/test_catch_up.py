"""Order, gaps and faults on the way in."""

import sqlite3

import pytest

from parlant_adapters.discord import listening
from parlant_core.channels import Inbox
from parlant_core.testing import eventually
from tests.discord.fake.world import FORUM, PRIVATE_THREAD
from tests.discord.harness import ANSWER


@pytest.fixture
def eager_floor(monkeypatch):
    """Have the cursor that all channels share move at once, whenever it may."""
    monkeypatch.setattr(listening, "FLOOR_SECONDS", 0.005)
    monkeypatch.setattr(listening, "LATE_EVENT_SECONDS", 0)


async def test_the_first_start_answers_no_backlog(discord, start, ana):
    discord.say(discord.general, ana, f"{discord.mention} Long ago")
    discord.say(discord.dm(ana), ana, "Long ago")
    async with start() as bot:
        await bot.has_read(discord.general)
        await bot.has_read(discord.dm(ana))
        assert await bot.heard_from(ana) == []


async def test_mentions_during_a_dropped_socket_are_replayed_without_a_new_session(
    discord, bot, ana
):
    await bot.open_thread(ana)
    discord.gateway.drop()
    await bot.open_thread(ana, "Missed")
    assert (discord.gateway.identifies, discord.gateway.resumes) == (1, 1)


async def test_mentions_during_a_reconnect_with_a_new_session_do_not_disappear(discord, bot, ana):
    thread = await bot.open_thread(ana)
    discord.gateway.drop(resumable=False)
    discord.say(thread, ana, "Missed in the thread")
    await bot.open_thread(ana, "Missed in the channel")
    assert await bot.replies(thread, 2) == [ANSWER, ANSWER]
    assert discord.gateway.identifies == 2


async def test_what_was_sent_while_offline_is_answered_once(discord, start, ana):
    quiet, forum = discord.channel("quiet"), discord.channel("help", FORUM)
    async with start(answer_all_in=forum) as bot:
        thread = await bot.open_thread(ana)
        discord.say(discord.dm(ana), ana, "Hello")
        await bot.replies(discord.dm(ana))
    ticket = discord.thread(discord.general, ana, type=PRIVATE_THREAD)
    bot.mention(ana, "In a ticket", ticket)
    discord.say(thread, ana, "In the thread")
    discord.say(discord.dm(ana), ana, "In the DM")
    post = discord.forum_post(forum, ana, "Title", "In a post")["id"]
    for closed in (post, ticket):
        discord.archive(closed)
    for number in range(120):
        discord.say(quiet, ana, f"Chatter {number}")
    new = bot.mention(ana, "After the chatter", quiet)["id"]
    expected = {thread: 2, discord.dm(ana): 2, post: 1, ticket: 1, new: 1}
    async with start(answer_all_in=forum) as bot:
        for place, count in expected.items():
            await bot.replies(place, count)
    async with start(answer_all_in=forum) as bot:
        await bot.has_read(quiet)
        assert len(await bot.heard_from(ana)) == 7
    assert {place: len(discord.texts(place)) for place in expected} == expected


async def test_a_first_dm_sent_while_offline_is_picked_up_with_the_next(discord, start, ana):
    async with start():
        pass
    discord.say(discord.dm(ana), ana, "My lamp broke")
    async with start() as bot:
        discord.say(discord.dm(ana), ana, "Anyone?")
        assert await bot.hears(ana, 2) == ["My lamp broke", "Anyone?"]


async def test_a_slow_download_keeps_its_place_and_delays_no_other_thread(discord, bot, ana):
    thread = await bot.open_thread(ana)
    download = discord.rest.hold("download")
    discord.say(thread, ana, "First", attachments=[discord.attachment("a.png", b"x")])
    discord.say(thread, ana, "Second")
    await bot.open_thread(discord.user("Ben"))
    download.end()
    assert await bot.hears(ana, 3) == ["Hello", "First", "Second"]


async def test_a_follow_up_waits_for_the_message_that_opened_its_thread(discord, bot, ana):
    download = discord.rest.hold("download")
    thread = bot.mention(ana, "First", attachments=[discord.attachment("a.png", b"x")])["id"]
    await download.hit.wait()
    discord.say(thread, ana, "Second")
    await bot.has_read(discord.dm(ana))
    download.end()
    assert await bot.hears(ana, 2) == ["First", "Second"]


async def test_a_live_message_moves_no_cursor_over_a_gap(discord, start, ana, eager_floor):
    async with start() as bot:
        thread = await bot.open_thread(ana)
    discord.say(thread, ana, "Missed")
    outage = discord.rest.fail("list_messages", 503, times=float("inf"))
    async with start() as bot:
        discord.say(thread, ana, "Live")
        await eventually(lambda: [c.status for c in discord.rest.requests].count(503) > 3)
        assert await bot.heard_from(ana) == ["Hello"]
    outage.end()
    async with start() as bot:
        assert await bot.hears(ana, 3) == ["Hello", "Missed", "Live"]


async def test_chatter_once_read_is_not_fetched_again(
    discord, start, ana, eager_floor, monkeypatch
):
    saved, save = {}, Inbox.save_cursor

    async def watched(self, value, name=""):
        await save(self, value, name)
        saved[name] = value

    monkeypatch.setattr(Inbox, "save_cursor", watched)
    async with start() as bot:
        last = discord.say(discord.general, ana, "Chatter")
        await eventually(lambda: saved.get("servers") == last["id"])
    async with start() as bot:
        await bot.open_thread(ana)
    assert not discord.rest.calls("list_messages")


@pytest.mark.parametrize("restarts", [False, True])
async def test_a_message_that_could_not_be_stored_is_not_passed_over(
    discord, start, ana, monkeypatch, eager_floor, restarts
):
    failures = []

    async def disk_full(*args, **kwargs):
        failures.append(args)
        raise sqlite3.OperationalError("database or disk is full")

    async with start() as bot:
        thread = await bot.open_thread(ana)
        with monkeypatch.context() as outage:
            outage.setattr(Inbox, "accept", disk_full)
            outage.setattr(Inbox, "skip", disk_full)
            discord.say(thread, ana, "First")
            discord.say(thread, ana, "Second")
            await eventually(lambda: len(failures) >= 6)
        if not restarts:
            assert await bot.hears(ana, 3) == ["Hello", "First", "Second"]
            return
    async with start() as bot:
        assert await bot.hears(ana, 3) == ["Hello", "First", "Second"]


@pytest.mark.parametrize("is_live", [True, False])
async def test_a_malformed_event_does_not_stop_its_neighbours(discord, bot, ana, is_live):
    await bot.has_read(discord.general)
    if not is_live:
        discord.gateway.drop(resumable=False)
    discord.gateway.emit("THREAD_CREATE", {"id": "?"})
    discord.gateway.emit("MESSAGE_CREATE", {"id": "?"})
    bot.mention(ana, "Broken", attachments=[{"size": "big"}])
    await bot.open_thread(ana, "Sound")
    assert ["malformed" in skip.reason for skip in await bot.server.list_skipped()] == [True]
    assert discord.gateway.identifies == (1 if is_live else 2)


async def test_a_message_that_always_fails_goes_to_a_person_and_the_rest_go_on(discord, start, ana):
    def identify(author):
        if author.name == "Ana":
            raise LookupError("no such account")

    team = discord.channel("team")
    async with start(identify=identify, team=team) as bot:
        bot.mention(ana)
        await bot.open_thread(discord.user("Ben"))
        assert "LookupError" in (await bot.replies(team))[0]


async def test_an_uncached_thread_is_fetched_to_learn_where_it_is(discord, start, ana):
    thread = discord.thread(discord.general, ana)
    discord.archive(thread)
    async with start(allowed_channels=discord.general) as bot:
        await eventually(lambda: discord.rest.calls("list_archived"))
        discord.channels[thread]["thread_metadata"]["archived"] = False
        bot.mention(ana, channel=thread)
        assert await bot.replies(thread) == [ANSWER]
        assert discord.rest.calls("get_channel")


async def test_live_messages_are_answered_without_read_message_history(discord, start, ana):
    discord.permissions -= {"history", "create_threads"}
    async with start() as bot:
        bot.mention(ana)
        assert await bot.replies(discord.general) == [ANSWER]
