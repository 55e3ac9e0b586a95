"""A second opinion from simcord, an independent model of Discord that runs in process.

It replaces the client's sockets, so the test hands the channel a client that simcord drives.
"""

import asyncio
from contextlib import asynccontextmanager
from unittest.mock import AsyncMock

import simcord
from discord.http import HTTPClient

import parlant_core as p
from parlant_adapters.discord import connection
from parlant_core.testing import ScriptedModel, call, eventually
from tests.discord.harness import ANSWER


@asynccontextmanager
async def simulated(monkeypatch):
    client = connection.Client()
    allowance = {"total": 1000, "remaining": 1000, "reset_after": 0}
    monkeypatch.setattr(HTTPClient, "get_bot_gateway", AsyncMock(return_value=(1, "", allowance)))
    monkeypatch.setattr(connection, "Client", lambda: client)
    async with simcord.run(client) as env:

        async def connect():
            await env.restart_bot()
            env.is_ready.set()
            await asyncio.Event().wait()

        env.is_ready = asyncio.Event()
        monkeypatch.setattr(client, "connect", connect)
        yield env


def written(env, channel):
    return [m for m in channel.history() if m.author.id == env.bot.user.id and not m.is_system()]


async def test_a_mention_a_follow_up_with_a_file_and_a_long_reply(monkeypatch, start):
    async with simulated(monkeypatch) as env:

        @p.tool
        async def echo() -> p.ToolResult:
            (file,) = p.Session.current.interaction.last_customer_message.attachments
            return p.ToolResult(data="", attachments=[p.File("copy.txt", await file.read())])

        general = env.create_guild().create_text_channel("general")
        ana = env.guild.add_member(env.create_user("ana"))
        model = ScriptedModel(ANSWER, call("echo"), "@everyone " + "word " * 500)
        async with start(model, tools=[echo]):
            await env.is_ready.wait()
            await ana.send(general, f"{env.bot.user.mention} Where is it?")
            (thread,) = await eventually(lambda: general.threads)
            await eventually(lambda: written(env, thread))
            await ana.send(thread, "Copy this", attachments=[("a.txt", b"abc")])
            await eventually(lambda: len(written(env, thread)) == 4)
            posts = written(env, thread)
            assert thread.name == "Where is it?"
            assert sum(post.content.count("word") for post in posts) == 500
            assert [(file.filename, file.size) for file in posts[-1].attachments] == [
                ("copy.txt", 3)
            ]
            assert not any(post.mention_everyone for post in posts)


async def test_a_streamed_dm_ends_as_one_message(monkeypatch, start):
    async with simulated(monkeypatch) as env:
        ana = env.create_guild().add_member(env.create_user("ana"))
        text = "Your lamp ships " + "very " * 15 + "soon."
        async with start(ScriptedModel(text, chunk_seconds=0.02), stream=True):
            await env.is_ready.wait()
            await ana.send_dm("When?")
            await eventually(
                lambda: [m.content for m in written(env, ana.user.dm_channel)] == [text]
            )
            assert written(env, ana.user.dm_channel)[0].edited_at


async def test_a_refused_thread_still_gets_an_answer(monkeypatch, start):
    async with simulated(monkeypatch) as env:
        general = env.create_guild().create_text_channel("general")
        ana = env.guild.add_member(env.create_user("ana"))
        env.inject_error("POST", "/channels/*/messages/*/threads", status=403, code=50013)
        async with start():
            await env.is_ready.wait()
            question = await ana.send(general, f"{env.bot.user.mention} Hello")
            (answer,) = await eventually(lambda: written(env, general))
            assert (answer.content, answer.reference.message_id) == (ANSWER, question.id)
