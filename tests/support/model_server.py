"""A chat-completions endpoint on loopback that answers from a ScriptedModel."""

import json
import re
from contextlib import asynccontextmanager

from aiohttp import web

from parlant_core.models.chat import ChatMessage, ModelRequest, ToolSpec


class HttpFailure(Exception):
    """A script step that makes the endpoint answer with this status."""

    def __init__(self, status, headers=None, message="failure"):
        self.status, self.headers, self.message = status, headers, message


@asynccontextmanager
async def web_server(routes):
    app = web.Application(client_max_size=2**26)
    app.add_routes(routes)
    runner = web.AppRunner(app, shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


@asynccontextmanager
async def model_server(model, seen=None):
    """Yields the base URL. `seen` collects each request's path, headers and body."""

    async def complete(request):
        body = await request.json()
        if seen is not None:
            seen.append({"path": request.path, "headers": request.headers, "body": body})
        try:
            reply = await model.complete(_as_request(body))
        except HttpFailure as failure:
            error = {"error": {"message": failure.message}}
            return web.json_response(error, status=failure.status, headers=failure.headers)
        return _as_response(body, reply)

    async with web_server([web.post("/{path:.*}chat/completions", complete)]) as url:
        yield f"{url}/v1"


def _text(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def _as_request(body):
    system = [m for m in body["messages"] if m["role"] in ("system", "developer")]
    functions = [tool["function"] for tool in body.get("tools", ())]
    return ModelRequest(
        route="",
        instructions=[_text(message) for message in system],
        messages=[ChatMessage(m["role"], _text(m)) for m in body["messages"] if m not in system],
        tools=[ToolSpec(f["name"], f.get("description", ""), f["parameters"]) for f in functions],
        schema=body.get("response_format", {}).get("json_schema", {}).get("schema"),
    )


def _as_response(body, reply):
    calls = [
        {
            "index": index,
            "id": call.id,
            "type": "function",
            "function": {
                "name": call.name,
                "arguments": call.arguments
                if isinstance(call.arguments, str)
                else json.dumps(call.arguments),
            },
        }
        for index, call in enumerate(reply.calls)
    ]
    head = {"id": "1", "created": 1, "model": body["model"], "object": "chat.completion"}
    usage = {"prompt_tokens": 120, "completion_tokens": 7, "total_tokens": 127}
    finish = "tool_calls" if calls else "stop"
    if not body.get("stream"):
        message = {"role": "assistant", "content": reply.text, "tool_calls": calls or None}
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return web.json_response(head | {"choices": [choice], "usage": usage})
    deltas = [{"content": word} for word in re.findall(r"\S+\s*", reply.text)]
    deltas += [{"tool_calls": [call]} for call in calls]
    chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
    if body.get("stream_options", {}).get("include_usage"):
        chunks.append({"choices": [], "usage": usage})
    head["object"] = "chat.completion.chunk"
    frames = "".join(f"data: {json.dumps(head | chunk)}\n\n" for chunk in chunks)
    return web.Response(text=frames + "data: [DONE]\n\n", content_type="text/event-stream")
