import asyncio
import socket
from contextlib import asynccontextmanager

import pytest
import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

import parlant_core as p
from parlant_core.testing import call
from tests.support.engine import shop


@asynccontextmanager
async def mcp_server():
    remote = MCPServer("orders", log_level="WARNING")

    @remote.tool(name="orders.find")
    def find(number: int, context: Context) -> str:
        """Find an order."""
        if number == 0:
            raise ToolError("no such order")
        ids = context.request_context.meta["parlant"]
        return (
            f"{number} of {ids['customer_id']} in {ids['session_id']} by {context.headers['x-key']}"
        )

    listener = socket.create_server(("127.0.0.1", 0))
    server = uvicorn.Server(uvicorn.Config(remote.streamable_http_app(), log_config=None))
    task = asyncio.create_task(server.serve([listener]))
    yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
    server.should_exit = True
    await task


async def test_a_remote_tool_gets_the_context_ids_and_its_errors_reach_the_model(tmp_path):
    calls = [call("orders_find", number=number) for number in (7, 0, "seven")]
    async with mcp_server() as url, shop(tmp_path, calls, "Found") as s:
        tools = await p.mcp_tools(url, headers={"X-Key": "k1"})
        await s.agent.create_guideline("Asked", "Find it", tools=[tools["orders.find"]])
        assert await s.say("Where?") == "Found"
        with pytest.raises(p.SetupError, match="no tool named 'typo'"):
            await p.mcp_tools(url, private=["typo"])
    found, missing, mistyped = [m.text for m in s.model.requests[1].messages if m.role == "tool"]
    assert f"7 of dana in {s.session.id} by k1" in found
    assert "no such order" in missing
    assert "is not of type 'integer'" in mistyped


async def test_an_unreachable_server_is_a_setup_error():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(p.SetupError, match="cannot list"):
            await p.mcp_tools(f"http://127.0.0.1:{closed.getsockname()[1]}/mcp")
