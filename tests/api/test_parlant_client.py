"""The unmodified client of Parlant 3 against our server."""

import httpx
import pytest
from parlant.client import AsyncParlantClient, GatewayTimeoutError, NotFoundError


@pytest.fixture
async def client(api):
    async with httpx.AsyncClient(trust_env=False) as http:
        yield AsyncParlantClient(base_url=api.server.url, httpx_client=http)


async def test_it_reads_agents_and_manages_customers(client):
    [agent] = await client.agents.list()
    assert await client.agents.retrieve("support") == agent
    assert (agent.name, agent.message_output_mode) == ("Support", "block")

    customers = client.customers
    dana = await customers.create(name="Dana", id="dana@example.com", metadata={"a": "1"})
    assert await customers.retrieve(dana.id) == dana
    changed = await customers.update(
        dana.id, name="D", metadata={"set": {"b": "2"}, "unset": ["a"]}, tags={"add": ["vip"]}
    )
    assert (changed.name, changed.metadata, changed.tags) == ("D", {"b": "2"}, ["vip"])
    assert [customer.id for customer in await customers.list()] == ["guest", dana.id]
    first = await customers.list(limit=1)
    assert (await customers.list(limit=1, cursor=first.next_cursor)).items == [changed]
    await customers.delete(dana.id)
    with pytest.raises(NotFoundError):
        await customers.retrieve(dana.id)


async def test_it_manages_sessions(client):
    sessions = client.sessions
    session = await sessions.create(agent_id="support", title="A", labels=["x"])
    assert await sessions.list(agent_id="support") == [await sessions.retrieve(session.id)]
    changed = await sessions.update(
        session.id,
        title="B",
        mode="manual",
        consumption_offsets={"client": 3},
        metadata={"set": {"k": 1}},
        labels={"upsert": ["y"], "remove": ["x"]},
    )
    assert (changed.title, changed.mode, changed.labels) == ("B", "manual", ["y"])
    assert (changed.metadata, changed.consumption_offsets.client) == ({"k": 1}, 3)
    assert (await sessions.list(limit=5, labels="y")).items == [changed]
    await sessions.delete(session.id)
    await sessions.create(agent_id="support")
    await sessions.delete_many(agent_id="support")
    assert await sessions.list() == []


async def test_it_holds_a_conversation(client):
    sessions = client.sessions
    id = (await sessions.create(agent_id="support")).id
    posted = await sessions.create_event(id, kind="message", source="customer", message="Hi")
    [reply] = await sessions.list_events(
        id, kinds="message", source="ai_agent", trace_id=posted.trace_id, wait_for_data=10
    )
    assert reply.data["message"] == "OK"
    assert await sessions.read_event(id, reply.id, wait_for_completion=True) == reply
    assert (await sessions.update_event(id, reply.id, metadata={"set": {"a": 1}})).metadata == {
        "a": 1
    }
    human = await sessions.create_event(
        id, kind="message", source="human_agent", message="Me", participant={"display_name": "Al"}
    )
    assert human.data["participant"]["display_name"] == "Al"
    with pytest.raises(GatewayTimeoutError):
        await sessions.list_events(id, min_offset=human.offset + 1, wait_for_data=1)
