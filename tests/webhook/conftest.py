from contextlib import asynccontextmanager

import pytest

from parlant_core.testing import ScriptedModel, serving
from tests.webhook.peer import webhook_peer


@pytest.fixture
async def peer():
    async with webhook_peer() as peer:
        yield peer


@pytest.fixture
def start(peer, tmp_path):
    @asynccontextmanager
    async def start(model=None, *, tools=(), notices=False, **options):
        channel = peer.channel(**options)
        async with serving(tmp_path, model=model or ScriptedModel(then="Hi")) as server:
            agent = await server.create_agent("Support")
            if tools:
                await agent.create_guideline(condition="Always", action="Help", tools=[*tools])
            destination = channel.destination() if notices else None
            await server.add_channel(channel, agent=agent, handoff_to=destination)
            await server.start()
            peer.server_url = server.url
            yield server

    return start
