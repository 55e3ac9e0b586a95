import asyncio
import base64
import os
import re
import shutil
from pathlib import Path

import pytest
from aiohttp import web

import parlant_core as p
from parlant_core.channels import RetryLater
from parlant_core.testing import ScriptedModel, call, eventually
from tests.webhook.peer import SECRET, message


async def test_a_reply_carries_the_thread_metadata_and_files(start, peer):
    @p.tool
    async def stamp() -> p.ToolResult:
        [file] = p.Session.current.interaction.last_customer_message.attachments
        stamped = p.File(file.filename, await file.read() + b"!", file.media_type)
        return p.ToolResult(data="done", attachments=[stamped])

    file = {"filename": "a.bin", "content": base64.encodebytes(b"\xff" * 99).decode()}
    metadata = {"ticket": 7, "reply_url": f"{peer.url}/elsewhere"}
    event = message("Cut \ud83d", thread=42, title="Stamp", attachments=[file], metadata=metadata)
    async with start(ScriptedModel(call("stamp"), "**Stamped**"), tools=[stamp]) as server:
        assert await peer.post(event, "m1") == (200, {"outcome": "stored"})
        assert await peer.post(event, "m1") == (200, {"outcome": "duplicate"})
        [reply] = await eventually(peer.data)
        [session] = await server.list_sessions()
    assert (session.customer_id, session.title) == ("webhook:ann", "Stamp")
    assert reply == {
        "thread": "42",
        "recipient": "ann",
        "in_reply_to": "m1",
        "metadata": metadata,
        "text": "**Stamped**",
        "operator": None,
        "attachments": [
            {
                "filename": "a.bin",
                "media_type": "application/octet-stream",
                "content": base64.b64encode(b"\xff" * 99 + b"!").decode(),
            }
        ],
    }
    assert [path for path, _, _ in peer.attempts] == ["/hook"]


async def test_a_handoff_is_announced_and_an_operator_gives_the_thread_back(start, peer):
    model = ScriptedModel(call("hand_off", reason="A refund"), "One moment.", "I am back.")
    async with start(model, handoff_events=True, notices=True) as server:
        await peer.post(message("Refund me"))
        [handoff] = await eventually(lambda: peer.data("handoff.requested"))
        [notice] = await eventually(lambda: peer.data("notice.created"))
        assert handoff["thread"] == "chat-ann" and "A refund" in handoff["reason"]
        assert "A refund" in notice["text"]
        await peer.post(message("Refunded", "olive", thread="chat-ann", role="operator"))
        assert [session.mode for session in await server.list_sessions()] == ["manual"]
        await peer.post({"type": "thread.returned", "data": {"thread": "chat-ann"}})
        await peer.post(message("Thanks"))
        await eventually(lambda: "I am back." in [reply["text"] for reply in peer.data()])
    assert "Refunded" in model.requests[-1].text


async def test_by_default_a_private_thread_stays_with_the_agent(start, peer):
    event = message()
    event["data"]["author"]["verified"] = False
    model = ScriptedModel(call("hand_off", reason="A refund"), then="Sorry.")
    async with start(model) as server:
        await peer.post(event)
        await eventually(peer.data)
        [session] = await server.list_sessions()
    assert (session.customer_id, session.mode) == ("unverified:webhook:ann", "auto")


async def test_a_second_handoff_for_the_same_message_is_not_taken_for_a_repeat(peer):
    channel, address = peer.channel(handoff_events=True), {"thread": "t", "in_reply_to": "1"}
    peer.faults.append(web.Response(status=503))
    with pytest.raises(RetryLater):
        await channel.flag(address, "A refund")
    for _ in range(2):
        await channel.flag(address, "A refund")
    await channel.close()
    first, retried, second = (headers["webhook-id"] for _, headers, _ in peer.attempts)
    assert first == retried != second


@pytest.mark.skipif(not all(map(shutil.which, ["curl", "openssl"])), reason="needs curl, openssl")
async def test_the_manuals_shell_sample_gets_a_reply(start, peer):
    page = (Path(__file__).parents[2] / "docs/webhook.md").read_text()
    [sample] = re.findall(r"(?s)```sh\n(body=.*?)```", page)
    async with start() as server:
        script, found = re.subn(r"http://127\.0\.0\.1:8800", server.url, sample)
        assert found == 1
        env = {"PATH": os.environ["PATH"], "WEBHOOK_SECRET": SECRET}
        await (await asyncio.create_subprocess_exec("sh", "-c", script, env=env)).wait()
        [reply] = await eventually(peer.data)
    assert (reply["thread"], reply["text"]) == ("t1", "Hi")
