"""What open models behind a chat-completions server really send, and what their templates take."""

import json
import re
from contextlib import asynccontextmanager

import pytest
from aiohttp import web

import parlant_core as p
from parlant_core.testing import ScriptedModel, call
from tests.support.engine import shop
from tests.support.model_server import model_server, web_server


@p.tool
async def look(number: str) -> str:
    return "packed"


@asynccontextmanager
async def answering(folder, *answers, **agent_options):
    """Each answer is its pieces of text and its finish reason."""
    waiting = list(answers)

    async def complete(request):
        pieces, finish = waiting.pop(0)
        head = {"id": "1", "created": 1, "model": "m", "object": "chat.completion"}
        if not (await request.json()).get("stream"):
            message = {"role": "assistant", "content": "".join(pieces)}
            choice = {"index": 0, "message": message, "finish_reason": finish}
            return web.json_response(head | {"choices": [choice]})
        choices = [{"delta": {"content": piece}} for piece in pieces]
        choices.append({"delta": {}, "finish_reason": finish})
        chunks = [head | {"choices": [{"index": 0} | choice]} for choice in choices]
        frames = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
        return web.Response(text=frames, content_type="text/event-stream")

    async with (
        web_server([web.post("/chat/completions", complete)]) as url,
        shop(folder, server_options={"model": "m", "model_url": url}, **agent_options) as s,
    ):
        s.shown = []
        s.hooks.on_message_updated.append(lambda context, text, error: s.shown.append(text))
        yield s


@pytest.mark.parametrize("mode", p.OutputMode)
async def test_reasoning_in_the_text_is_never_shown(tmp_path, mode):
    marked = ["<th", "ink>", "secret", "</", "think>\n\nHi"], "stop"
    unclosed = ["<think>", "secret"], "stop"
    async with answering(tmp_path, marked, unclosed, (["Hi"], "stop"), output_mode=mode) as s:
        assert [await s.say("Hello"), await s.say("Hello?")] == ["Hi", "Hi"]
    assert set(s.shown) == ({"Hi"} if mode == p.OutputMode.STREAM else set())


@pytest.mark.parametrize("mode", p.OutputMode)
async def test_reasoning_that_the_template_opened_is_dropped_too(tmp_path, mode):
    answers = [([thought, "</think>", "Hi"], "stop") for thought in ("first", "second")]
    async with answering(tmp_path, *answers, output_mode=mode) as s:
        assert [await s.say("Hello"), await s.say("Hello?")] == ["Hi", "Hi"]
    assert "second" not in s.shown


@pytest.mark.parametrize("mode", p.OutputMode)
@pytest.mark.parametrize(
    ("finish", "reply"), [("abort", "Whole"), ("content_filter", p.Notices().failed)]
)
async def test_a_reply_that_was_cut_off_is_not_sent(tmp_path, mode, finish, reply):
    answers = (["Your refund of"], finish), (["Whole"], "stop")
    async with answering(tmp_path, *answers, output_mode=mode) as s:
        assert await s.say("Hi") == reply


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ('<tool_call>\n{"name": "look"}\n</tool_call>', False),
        ('{"name": "look", "parameters": {"number": "7"}}', False),
        ('Post {"name": "lamp", "parameters": {}} to our API.', True),
    ],
)
async def test_a_tool_call_written_as_text_is_not_a_reply(tmp_path, text, sent):
    async with shop(tmp_path, text, "Packed") as s:
        await s.agent.create_guideline("Asked", "Look", tools=[look])
        assert await s.say("Where is 7?") == (text if sent else "Packed")


async def test_roles_alternate_and_replayed_call_ids_suit_strict_templates(tmp_path):
    seen = []
    async with (
        model_server(ScriptedModel(call("look", number="7"), then="OK"), seen) as url,
        shop(tmp_path, server_options={"model": "m", "model_url": url}) as s,
    ):
        await s.agent.create_guideline("Asked", "Look", tools=[look])
        await s.store.post_message(s.session.id, "Hello")
        await s.say("Where is 7?")
        await s.say("Thanks")
    messages = seen[-1]["body"]["messages"]
    roles = ["system", "user", "assistant", "tool", "assistant", "user"]
    assert [message["role"] for message in messages] == roles
    assert messages[1]["content"] == "Hello\n\nWhere is 7?"
    assert re.fullmatch("[a-z0-9]{9}", messages[3]["tool_call_id"])
