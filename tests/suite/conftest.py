import pytest

import parlant_core as p
from parlant_core.testing import ScriptedModel, serving


@p.tool
async def find_order(number: str) -> p.ToolResult:
    return p.ToolResult(data="Arrives on Friday")


@pytest.fixture
def model():
    """The agent's model. It repeats the customer's last message unless given steps."""
    return ScriptedModel(then=lambda request: f"You said {request.messages[-1].text}")


@pytest.fixture
async def server(tmp_path, model, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with serving(tmp_path, model=model, admin_api_key="admin-key") as server:
        agent = await server.create_agent("Support")
        await agent.create_guideline(condition="An order", action="Find it", tools=[find_order])
        await server.start()
        monkeypatch.setenv("PARLANT_ADMIN_API_KEY", "admin-key")
        yield server
