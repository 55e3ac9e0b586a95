"""The real provider SDKs against loopback servers. No hosted service is contacted."""

import json

import pytest
from aiohttp import web

import parlant_core as p
from parlant_core.testing import ScriptedModel, call, eventually, serving
from tests.support.channels import Flagging
from tests.support.engine import holds, shop
from tests.support.model_server import HttpFailure, model_server, web_server


@p.tool
async def look(number: str) -> str:
    return f"order {number} is packed"


def at(url):
    return {"model": "llama3:8b", "model_url": url}


@pytest.mark.parametrize("mode", p.OutputMode)
async def test_a_compatible_server_runs_a_judged_tool_turn(tmp_path, monkeypatch, mode):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai-only")
    verdict = '```json\n{"matches": [{"reason": "r", "item": 1}]}\n```'
    script, seen = ScriptedModel(verdict, call("look", number="7"), "It is packed."), []
    async with (
        model_server(script, seen) as url,
        shop(tmp_path, server_options=at(url), output_mode=mode) as s,
    ):
        await s.agent.create_guideline("Asked", "Look", tools=[look], labels=["order"])
        assert await s.say("Where is 7?") == "It is packed."
        usage = (await s.events("status"))[-1].data["data"]["usage"]
    assert usage == {"input_tokens": 360, "output_tokens": 21, "cached_tokens": 0}
    last = seen[-1]["body"]
    assert [m["role"] for m in last["messages"]] == ["system", "user", "assistant", "tool"]
    assert (last["model"], bool(last.get("stream"))) == ("llama3:8b", mode == p.OutputMode.STREAM)
    assert "order 7 is packed" in last["messages"][-1]["content"]
    assert script.requests[0].schema
    assert "sk-for-openai-only" not in str(seen)


async def test_a_rate_limit_is_retried_by_us_alone(tmp_path):
    script = ScriptedModel(
        HttpFailure(429, {"Retry-After": "0"}), "Here", HttpFailure(503, {"Retry-After": "900"})
    )
    async with model_server(script) as url, shop(tmp_path, server_options=at(url)) as s:
        assert await s.say("Hi") == "Here"
        assert len((await s.report())["requests"]) == 2
        assert await s.say("Hi") == p.Notices().failed
    assert len(script.requests) == 3


async def test_a_wrong_key_is_reported_at_once_and_never_quoted(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("PARLANT_MODEL_API_KEY", "sk-wrong")
    script, seen = ScriptedModel(then=HttpFailure(401, message="Bad key sk-wrong")), []
    async with model_server(script, seen) as url, shop(tmp_path, server_options=at(url)) as s:
        await s.say("Hi")
        report = await s.report()
    assert [request["headers"]["Authorization"] for request in seen] == ["Bearer sk-wrong"]
    assert "refused the API key" in caplog.text
    assert "sk-wrong" not in caplog.text + json.dumps(report)


async def test_an_image_is_sent_as_an_image(tmp_path):
    seen, mail = [], Flagging()
    async with (
        model_server(ScriptedModel("A lamp"), seen) as url,
        serving(tmp_path, **at(url)) as server,
    ):
        await server.add_channel(mail, agent=await server.create_agent("A"))
        await server.start()
        await server.connected(mail)
        await mail.receive("What is it?", attachments=[p.File("a.png", b"PNG", "image/png")])
        await mail.got(1)
    assert (
        seen[0]["body"]["messages"][1]["content"][1]["image_url"]["url"]
        == "data:image/png;base64,UE5H"
    )


async def test_azure_is_chosen_from_a_windows_style_env_file(tmp_path, monkeypatch):
    seen = []
    async with model_server(ScriptedModel("Hello"), seen) as url:
        lines = ["AZURE_OPENAI_API_KEY=az", f"AZURE_OPENAI_ENDPOINT={url.removesuffix('/v1')}"]
        (tmp_path / ".env").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
        monkeypatch.chdir(tmp_path)
        async with shop(tmp_path, server_options={"model": None}) as s:
            assert await s.say("Hi") == "Hello"
    assert seen[0]["path"].startswith("/openai/")
    assert "az" in (
        seen[0]["headers"].get("api-key"),
        seen[0]["headers"].get("Authorization", "")[7:],
    )


def answering(path, answers, seen):
    async def answer(request):
        seen.append(await request.json())
        if isinstance(body := answers.pop(0), dict):
            return web.json_response(body)
        frames = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in body)
        return web.Response(text=frames, content_type="text/event-stream")

    return web_server([web.post(path, answer)])


async def test_anthropic_gets_cache_markers_on_the_prefix_and_before_the_note(
    tmp_path, monkeypatch
):
    def message(block):
        usage = {"input_tokens": 5, "output_tokens": 2, "cache_read_input_tokens": 900}
        head = {"id": "m", "type": "message", "role": "assistant", "model": "claude-sonnet-5-6"}
        return [
            {"type": "message_start", "message": head | {"content": [], "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
            {"type": "message_stop"},
        ]

    use = {"type": "tool_use", "id": "t1", "name": "look", "input": {"number": "7"}}
    first_answer = message(use)
    blank = {"type": "text", "text": "\n\n"}
    first_answer[3:3] = [
        {"type": "content_block_start", "index": 1, "content_block": blank},
        {"type": "content_block_stop", "index": 1},
    ]
    answers = [first_answer, *[message({"type": "text", "text": "Packed"})] * 2]
    seen = []
    async with answering("/v1/messages", answers, seen) as url:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "test")
        async with shop(tmp_path, server_options={"model": None}) as s:
            await s.agent.create_guideline(
                "Asked", "Look", tools=[look], evaluation_func=p.MATCH_ALWAYS
            )
            assert await s.say("Where is 7?") == "Packed"
            assert await s.say("Sure?") == "Packed"
            assert (await s.report())["usage"]["cached_tokens"] == 900
    first, second, later = seen
    assert [block["type"] for block in second["messages"][1]["content"]] == ["tool_use"]
    assert "cache_control" in first["system"][0]
    assert (first["system"], first["tools"]) == (later["system"], later["tools"])
    question, note = first["messages"][0]["content"]
    assert "cache_control" in question
    assert "These apply now" in note["text"]
    assert later["messages"][0]["content"] == [{"type": "text", "text": question["text"]}]


async def test_openai_is_chosen_from_its_key_and_asked_to_store_nothing(tmp_path, monkeypatch):
    def response(item):
        head = {
            "id": "r",
            "object": "response",
            "created_at": 1,
            "model": "m",
            "status": "completed",
        }
        return head | {"output": [item], "usage": {"input_tokens": 5, "output_tokens": 2}}

    def text(words):
        content = [{"type": "output_text", "text": words, "annotations": []}]
        return response({"type": "message", "id": "m1", "role": "assistant", "content": content})

    use = {
        "type": "function_call",
        "id": "f",
        "call_id": "c",
        "name": "look",
        "arguments": '{"number": "7"}',
    }
    answers = [
        text('{"matches": [{"reason": "r", "item": 1, "step": null}]}'),
        response(use),
        text("Packed"),
    ]
    seen = []
    async with answering("/v1/responses", answers, seen) as url:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "test")
        async with shop(tmp_path, server_options={"model": None}) as s:
            await s.agent.create_guideline("Asked", "Look", tools=[look], labels=["order"])
            assert await s.say("Where is 7?") == "Packed"
    assert seen[0]["text"]["format"]["type"] == "json_schema"
    assert "order 7 is packed" in json.dumps(seen[2]["input"])
    assert [body["store"] for body in seen] == [False] * 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "(?s)OPENAI_API_KEY.*PARLANT_MODEL_URL.*canned"),
        ({"model": "gpt"}, "needs a provider"),
        ({"model": "nobody:x"}, "nobody"),
        ({"model": "anthropic:claude-sonnet-5-6"}, "ANTHROPIC_API_KEY"),
        ({"model": "x", "model_url": "127.0.0.1:1"}, "must start with http"),
        ({"model_url": "http://127.0.0.1:1/v1"}, "PARLANT_MODEL "),
    ],
)
async def test_a_model_that_cannot_work_is_refused_at_start(tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(p.SetupError, match=cause):
        async with serving(tmp_path, **options):
            pass


async def test_warming_the_cache_sends_the_turns_own_prefix(tmp_path):
    async with shop(tmp_path, "Hi", holds(), "Hello") as s:
        agent = await s.server.create_agent("Warm", warm_cache=True)
        await agent.create_guideline("Asked", "Look", tools=[look])
        await agent.create_observation("Angry", labels=["angry"])
        s.session = await s.server.create_session(agent.id)
        await eventually(lambda: s.model.requests)
        await s.say("Hi")
    warming, turn = s.requests()
    assert (warming.instructions[0], warming.tools) == (turn.instructions[0], turn.tools)


async def test_a_stream_that_just_stops_is_not_taken_for_a_whole_reply(tmp_path):
    def chunk(text, finish):
        choice = {"index": 0, "delta": {"content": text}, "finish_reason": finish}
        head = {"id": "1", "created": 1, "model": "m", "object": "chat.completion.chunk"}
        return head | {"type": "message", "choices": [choice]}

    async with (
        answering("/chat/completions", [[chunk("Hel", None)], [chunk("Hello", "stop")]], []) as url,
        shop(tmp_path, server_options=at(url), output_mode=p.OutputMode.STREAM) as s,
    ):
        assert await s.say("Hi") == "Hello"


@pytest.mark.parametrize("name", ["small", "qwen3:4b", "mistral:7b"])
async def test_a_local_name_in_a_route_uses_the_servers_url(tmp_path, name):
    seen = []
    async with (
        model_server(ScriptedModel("Hello"), seen) as url,
        shop(tmp_path, server_options=at(url), models={"react": name}) as s,
    ):
        await s.say("Hi")
    assert seen[0]["body"]["model"] == name
