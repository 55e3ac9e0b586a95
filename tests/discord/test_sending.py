"""Replies: limits, faults, streaming and what must never ping."""

import asyncio
import re
import time

import aiohttp
import pytest

from parlant_adapters.discord import sending
from parlant_core import File
from parlant_core.channels import Rejected, Reply, RetryLater
from parlant_core.testing import ScriptedModel, eventually
from tests.discord.fake import pointed_at
from tests.discord.harness import ANSWER

PAGES = [f"Page {number}. " + "word " * 300 + "end." for number in range(3)]


@pytest.fixture
def reply(discord, channel):
    def reply(text="Hello", key="key1", to=None, **fields):
        address = channel.destination(to or discord.general).address
        return Reply(address=address, text=text, key=key, **fields)

    return reply


async def test_model_output_and_names_never_ping_everyone_or_unfurl(discord, channel, reply, ana):
    text = f"@everyone @here <@{ana['id']}> <@&{discord.bot_role}> https://a.example/@here"
    receipt = await channel.send(reply(text, operator="@everyone **boss**"))
    await channel.edit(receipt.id, reply(f"{text} `@everyone` https://b.example"))
    (sent,), (edited,) = discord.rest.calls("create_message"), discord.rest.calls("update_message")
    assert sent.body["content"].startswith("**@\u200beveryone \\*\\*boss\\*\\***:\n")
    assert sent.body["allowed_mentions"] == edited.body["allowed_mentions"] == {"parse": []}
    assert discord.pings == discord.previews == []


@pytest.mark.parametrize("retry_after", [0.05, None])
async def test_a_429_does_not_drop_the_remaining_parts(discord, start, ana, retry_after):
    if retry_after:
        discord.rest.fail("create_message", 429, skip=1, retry_after=retry_after)
    else:
        # More refusals in a row than discord.py absorbs.
        discord.rest.fail("create_message", 429, skip=1, times=5, retry_after=0.001)
    async with start(ScriptedModel("\n\n".join(PAGES))) as bot:
        assert await bot.replies(bot.mention(ana)["id"], 3) == PAGES


async def test_a_half_sent_reply_resumes_at_the_next_part_after_a_restart(discord, start, ana):
    outage = discord.rest.fail("create_message", 403, 40058, skip=1, times=float("inf"))
    async with start(ScriptedModel("\n\n".join(PAGES))) as bot:
        thread = bot.mention(ana)["id"]
        await outage.hit.wait()
    outage.end()
    discord.rest.endpoints.nonce_seconds = 0
    async with start() as bot:
        assert await bot.replies(thread, 3) == PAGES


async def test_a_burst_of_sends_stays_within_the_rate_limit(discord, channel, reply):
    await asyncio.gather(*(channel.send(reply(key=f"key{number}")) for number in range(11)))
    assert [call.status for call in discord.rest.calls("create_message")] == [200] * 11


async def test_a_send_cut_off_during_a_global_rate_limit_blocks_no_later_one(
    discord, channel, reply, caplog
):
    discord.rest.fail("create_message", 429, retry_after=20, **{"global": True})
    first = asyncio.create_task(channel.send(reply()))
    await eventually(lambda: "Global rate limit" in caplog.text)
    first.cancel()
    await asyncio.wait_for(channel.send(reply("Later", "key2")), 10)
    assert discord.texts() == ["Later"]


async def test_a_lost_response_neither_duplicates_nor_strands_the_reply(discord, bot, ana):
    discord.rest.lose_response("create_message")
    thread = bot.mention(ana)["id"]

    async def is_sent():
        return [entry.state for entry in await bot.server.list_outbox()] == ["sent"]

    await eventually(is_sent)
    assert discord.texts(thread) == [ANSWER]
    assert len(discord.rest.calls("create_message")) == 1


async def test_a_repeated_send_gives_one_message(discord, channel, reply):
    discord.rest.lose_response("create_message")
    with pytest.raises(aiohttp.ClientError):
        await channel.send(reply("It ships."))
    receipt = await channel.send(reply("It ships."))
    assert [(post["id"], post["content"]) for post in discord.posts()] == [
        (receipt.id, "It ships.")
    ]


async def test_an_earlier_reply_with_the_same_words_is_not_taken_for_a_lost_one(channel, reply):
    await channel.send(reply("Done."))
    assert await channel.find_sent(reply("Done.", "key2", first_tried_at=time.time())) is None


async def test_without_history_a_send_is_repeated_only_while_its_nonce_holds(
    discord, channel, reply
):
    discord.rest.fail("list_messages", 503, times=2)
    assert await channel.find_sent(reply(first_tried_at=time.time())) is None
    with pytest.raises(Exception, match="503"):
        await channel.find_sent(reply(first_tried_at=time.time() - 600))


@pytest.mark.parametrize("fields", [{}, {"text": "", "attachments": [File("a b.pdf", b"%PDF")]}])
async def test_a_sent_reply_is_found_in_history(discord, channel, reply, ana, fields):
    lost = reply(**{"text": "It *ships*.", "first_tried_at": time.time() - 600} | fields)
    for _ in range(110):
        discord.say(discord.general, ana, "It *ships*.")
    await channel.send(reply("Another reply", "key2"))
    assert await channel.find_sent(lost) is None
    receipt = await channel.send(lost)
    assert await channel.find_sent(lost) == receipt


@pytest.mark.parametrize(
    ("status", "code", "body", "outcome"),
    [
        (403, 50013, {}, Rejected),
        (403, 50007, {}, Rejected),
        (404, 10003, {}, Rejected),
        (400, 200000, {}, Rejected),
        (401, 0, {}, RetryLater),
        (429, 0, {"retry_after": 300}, RetryLater),
        (503, 0, {}, None),
    ],
)
async def test_each_refusal_says_whether_to_try_again(
    discord, channel, reply, status, code, body, outcome
):
    discord.rest.fail("create_message", status, code, **body)
    with pytest.raises(Exception, match=r".") as raised:
        await channel.send(reply())
    assert (raised.type if raised.type in (Rejected, RetryLater) else None) is outcome
    if body:
        assert raised.value.after == 300


async def test_a_failed_login_leaves_the_reply_for_later(discord, channel, reply):
    discord.rest.fail("get_user", 503)
    with pytest.raises(RetryLater):
        await channel.send(reply())
    await channel.send(reply())
    assert discord.texts() == ["Hello"]


async def test_a_refusal_for_want_of_a_permission_names_the_fix(discord, channel, reply):
    discord.permissions.remove("send")
    with pytest.raises(Rejected, match="needs View Channel, Send Messages"):
        await channel.send(reply())


async def test_a_refused_file_is_named_instead(discord, channel, reply):
    discord.permissions.remove("attach")
    await channel.send(reply("", attachments=[File("*a*.pdf", b"%PDF")]))
    assert discord.texts() == [r"(Could not attach \*a\*.pdf.)"]


@pytest.mark.parametrize("name", ['a "b".txt', "two\nlines.txt", "счёт 7.pdf"])
async def test_a_file_goes_out_whatever_its_name(discord, channel, reply, name):
    await channel.send(reply("", attachments=[File(name, b"text")]))
    (call,) = discord.rest.calls("create_message")
    assert call.files == [(name.replace("\n", " "), b"text")]


async def test_deleting_twice_is_fine_and_editing_what_is_gone_is_rejected(discord, channel, reply):
    receipt = await channel.send(reply())
    for _ in range(2):
        await channel.delete(receipt.id, reply().address)
    with pytest.raises(Rejected, match="10008"):
        await channel.edit(receipt.id, reply())
    assert discord.texts() == []


async def test_typing_shows_until_the_reply(discord, start, ana, monkeypatch):
    monkeypatch.setattr(sending, "TYPING_SECONDS", 0.01)
    discord.rest.fail("typing", 503)

    async def slow(request):
        await eventually(lambda: len(discord.rest.calls("typing")) >= 3)
        return ANSWER

    async with start(ScriptedModel(slow)) as bot:
        thread = await bot.open_thread(ana)
    assert {call.path["channel"] for call in discord.rest.calls("typing")} == {thread}


async def test_a_streamed_preview_becomes_the_final_reply_with_no_second_copy(discord, start, ana):
    text = "Your **lamp** ships on Friday, " + "and so on " * 8 + "https://shop.example/7"
    async with start(ScriptedModel(text, chunk_seconds=0.02), stream=True) as bot:
        thread = bot.mention(ana)["id"]
        await eventually(lambda: discord.texts(thread) == [text])
    assert len(discord.rest.calls("create_message")) == 1
    assert 0 < len(discord.rest.calls("update_message")) < len(text.split())


async def test_a_streamed_reply_continues_past_2000_characters_with_code_fences_repaired(
    discord, start, ana
):
    code = [f"{'x' * 90}={number}" for number in range(45)]
    text = "\n".join(["```python", *code, "```"]) + "\n\nDone."
    async with start(ScriptedModel(text, chunk_seconds=0.01), stream=True) as bot:
        thread = bot.mention(ana)["id"]
        await eventually(lambda: "".join(discord.texts(thread)).endswith("Done."))
    blocks = [re.match(r"```python\n(.*)\n```", part, re.S)[1] for part in discord.texts(thread)]
    assert "\n".join(blocks).split("\n") == code
    assert 400 not in [call.status for call in discord.rest.requests]


async def test_a_newer_message_leaves_no_stale_draft(discord, start, ana):
    model = ScriptedModel("Stale " * 500, "Fresh.", chunk_seconds=0.02)
    async with start(model, stream=True) as bot:
        thread = await bot.open_thread(ana)
        discord.say(thread, ana, "Never mind")
        await eventually(lambda: discord.texts(thread) == ["Fresh."])


async def test_a_restart_in_mid_stream_leaves_no_stale_draft(discord, start, ana):
    async with start(ScriptedModel("Stale " * 500, chunk_seconds=0.02), stream=True) as bot:
        thread = await bot.open_thread(ana)
    async with start(ScriptedModel("Fresh."), stream=True):
        await eventually(lambda: discord.texts(thread) == ["Fresh."])


async def test_typing_needs_no_gateway(discord, channel, reply):
    async with channel.typing(reply().address):
        await eventually(lambda: [call for call in discord.rest.calls("typing") if call.status])
    assert [call.status for call in discord.rest.calls("typing")] == [204]
    assert discord.gateway.identifies == 0


async def test_a_refusal_after_a_server_error_does_not_mean_unsent(discord, channel, reply):
    discord.rest.fail("create_message", 502)
    discord.rest.fail("create_message", 429, retry_after=300)
    with pytest.raises(Exception, match="502") as raised:
        await channel.send(reply())
    assert not isinstance(raised.value, RetryLater | Rejected)


async def test_a_reply_that_can_never_be_looked_up_fails_and_does_not_hold_its_thread(
    discord, channel, reply
):
    discord.permissions.remove("view")
    with pytest.raises(Rejected, match="Read Message History"):
        await channel.find_sent(reply(first_tried_at=time.time() - 600))


async def test_a_reply_from_before_a_restart_is_not_taken_for_a_lost_one(
    discord, start, ana, reply
):
    began = time.time()
    async with start() as bot:
        thread = await bot.open_thread(ana)
    async with start() as bot:
        assert await bot.channel.find_sent(reply(ANSWER, to=thread, first_tried_at=began)) is None


@pytest.mark.parametrize("logged_in", [False, True])
async def test_a_garbled_response_does_not_put_the_token_in_an_error(
    discord, channel, reply, logged_in
):
    async def garble(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 nonsense\r\n\r\n")
        writer.close()

    if logged_in:
        await channel.send(reply())
    async with await asyncio.start_server(garble, "127.0.0.1", 0) as proxy:
        with pointed_at(f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"):
            with pytest.raises(Exception, match=r".") as raised:
                await channel.find_sent(reply())
            findings = await channel.check()
    assert not findings[-1].ok
    assert discord.token not in repr([raised.value, findings])
