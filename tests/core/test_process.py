"""A program as users write one, in a process of its own."""

import asyncio
import json
import os
import signal
import sys
from contextlib import asynccontextmanager

import httpx

from parlant_core.testing import ScriptedModel, call, eventually
from tests.support.model_server import model_server

PROGRAM = """
import asyncio, pathlib
import parlant_core as p

@p.tool
async def refund(context: p.ToolContext, order: str) -> p.ToolResult:
    with open("refunds", "a") as ledger:
        print(order, file=ledger)
    p.Server.current.logger.info("Refunding")
    await asyncio.sleep(600 if order == "slow" else 0.5)
    return p.ToolResult(data="refunded")

async def main():
    async with p.Server() as server:
        agent = await server.create_agent(name="Bank", description="Helps.")
        await agent.create_guideline(condition="Asked", action="Refund", tools=[refund])

asyncio.run(main())
"""


@asynccontextmanager
async def program(folder, model_url):
    settings = {"PARLANT_PORT": "0", "PARLANT_MODEL": "m", "PARLANT_MODEL_URL": model_url}
    settings["PARLANT_LOG_FORMAT"] = "json"
    process = await asyncio.create_subprocess_exec(
        sys.executable,
        "-c",
        PROGRAM,
        cwd=folder,
        env=os.environ | settings,
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        line = json.loads(await process.stderr.readline())["message"]
        async with httpx.AsyncClient(
            base_url=line.partition("Serving at ")[2].strip(), trust_env=False
        ) as client:
            yield process, client
    finally:
        if process.returncode is None:
            process.kill()
        await process.communicate()


async def test_a_tool_call_is_finished_on_sigterm_and_never_repeated_after_a_kill(tmp_path):
    ledger = tmp_path / "refunds"
    quick, slow = call("refund", order="quick"), call("refund", order="slow")
    model = ScriptedModel(quick, slow, slow, "One is done; I must check the other.")
    async with model_server(model) as url:
        async with program(tmp_path, url) as (process, client):
            session = (await client.post("/sessions", json={"agent_id": "bank"})).json()
            feed = f"/sessions/{session['id']}/events"
            await client.post(
                feed, json={"kind": "message", "source": "customer", "message": "Both"}
            )
            logged = json.loads(await process.stderr.readline())
            process.send_signal(signal.SIGTERM)
            assert await process.wait() == 0
        async with program(tmp_path, url):
            await eventually(lambda: "slow" in ledger.read_text())
        async with program(tmp_path, url) as (_, client):
            [reply] = (
                await client.get(feed, params={"kinds": "message", "source": "ai_agent"})
            ).json()
    assert reply["data"]["message"] == "One is done; I must check the other."
    assert (logged["message"], logged["trace_id"]) == ("Refunding", reply["trace_id"])
    assert ledger.read_text().split() == ["quick", "slow"]
    finished, interrupted = [m.text for m in model.requests[2].messages if m.role == "tool"]
    assert finished == '"refunded"'
    assert "outcome is unknown" in interrupted
    assert (tmp_path / "parlant-data" / "parlant.db").exists()
