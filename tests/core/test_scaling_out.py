"""Several servers on one PostgreSQL database."""

import asyncio
from contextlib import AsyncExitStack

import pytest
from sqlalchemy import make_url

import parlant_core as p
from parlant_core.testing import ScriptedModel, converse, eventually, serving
from tests.api.rest import rest
from tests.api.test_access import Routed
from tests.support.channels import Flagging, Plain, desk, settled
from tests.support.engine import Gate
from tests.support.postgres import admin, fresh_database

pytestmark = pytest.mark.postgres


@pytest.fixture
def url(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with fresh_database() as url:
        yield url


async def join(stack, url, model, channel=None, start=True):
    server = await stack.enter_async_context(serving(url, model=model))
    agent = await server.create_agent("Support")
    if channel:
        await server.add_channel(channel, agent=agent)
    if start:
        await server.start()
    return server


async def test_three_servers_take_each_turn_once(url):
    model = ScriptedModel(then=lambda request: f"Re: {request.messages[-1].text}")
    async with AsyncExitStack() as stack:
        servers = await asyncio.gather(*(join(stack, url, model) for _ in range(3)))

        async def talk(number):
            session = await servers[0].create_session("support")
            return [
                await converse(server, session, f"{number}.{i}") for i, server in enumerate(servers)
            ]

        replies = await asyncio.gather(*map(talk, range(8)))
    assert replies == [[f"Re: {n}.{i}" for i in range(3)] for n in range(8)]
    assert len(model.requests) == 24


async def test_cancellation_and_long_polls_cross_processes(url):
    gate = Gate()
    async with AsyncExitStack() as stack:
        worker = await join(stack, url, ScriptedModel(gate, "Both"))
        front = await join(stack, url, ScriptedModel(), start=False)
        store, session = front.container[p.SessionStore], await front.create_session("support")
        await store.post_message(session.id, "One")
        await gate.reached.wait()
        waiting = asyncio.create_task(
            store.list_events(session.id, kinds=["message"], source="ai_agent", wait_seconds=60)
        )
        await store.post_message(session.id, "Two")
        assert [event.data["message"] for event in await waiting] == ["Both"]
        assert worker.url


async def test_one_server_runs_a_channel_and_another_takes_over_its_work(url):
    first, second, gate = Plain(), Plain(), Gate()
    async with AsyncExitStack() as survivor:
        async with AsyncExitStack() as leaving:
            leader = await join(leaving, url, ScriptedModel(gate), first)
            await leader.connected(first)
            await first.receive("Hi")
            await gate.reached.wait()
            standby = await join(survivor, url, ScriptedModel("From the second"), second)

            async def is_standby():
                return (await standby.channel_health())[0].state == "standby"

            await eventually(is_standby)
            assert not hasattr(second, "inbox")
        await standby.connected(second)
        assert await second.got(1) == ["From the second"]
    assert first.sent == []


async def test_a_lost_database_refuses_messages_and_recovers_without_a_restart(url):
    name = make_url(url).database
    async with desk(url, chat := Plain()):
        with admin() as connection:
            connection.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
            connection.execute(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s",
                [name],
            )
            with pytest.raises(p.StoreError):
                await chat.receive("Hi", id="1")
            connection.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        assert await chat.receive("Hi", id="1") == "stored"
        assert await chat.got(1) == ["OK"]


async def test_a_sqlite_store_copies_whole_and_carries_on(url, tmp_path):
    mail = Flagging()
    mail.failures.extend([None, p.RetryLater(600)])
    async with desk(tmp_path, mail, "Sent", "Waiting") as (server, _):
        await mail.receive("One", id="1", attachments=[p.File("a.bin", b"\0\xff")])
        await mail.got(1)
        await mail.receive("Two", id="2")
        await settled(server, "sent", "pending")
        before = await server.container[p.SessionStore].list_events(
            (await server.list_sessions())[0].id
        )

    source = f"sqlite:///{tmp_path}/parlant.db"
    assert (await p.copy_store(source, url))["parlant_events"] == len(before)
    with pytest.raises(p.StoreError, match="must be empty"):
        await p.copy_store(source, url)
    with pytest.raises(p.StoreError, match="no store to copy"):
        await p.copy_store(f"sqlite:///{tmp_path}/typo.db", url)

    async with desk(url, mail, "New") as (server, _):
        session = await server.get_session((await server.list_sessions())[0].id)
        assert await server.container[p.SessionStore].list_events(session.id) == before
        assert await session.interaction.messages[0].attachments[0].read() == b"\0\xff"
        assert await mail.receive("Two", id="2") == "duplicate"
        await mail.receive("Three")
        assert await mail.got(3) == ["Sent", "Waiting", "New"]


async def test_a_wrong_address_is_explained_without_its_password(url):
    wrong = make_url(url).set(database="missing", password="hunter2").render_as_string(False)
    with pytest.raises(p.StoreError, match='"missing" does not exist') as raised:
        async with serving(wrong, model="canned"):
            pass
    assert "hunter2" not in str(raised.value)


async def test_a_channel_route_gets_its_key_on_a_machine_with_no_data_folder(url, tmp_path):
    async with rest(url, channel=Routed()) as api:
        key = (tmp_path / "parlant-data" / "admin-api-key").read_text()
        assert (await api.get("/agents", headers={"Authorization": f"Bearer {key}"})).is_success


async def test_a_follow_up_posted_many_times_at_once_under_one_key_is_said_once(url):
    async with rest(url) as api:
        session = await api.session()

        async def follow_up(action, seconds):
            body = {"actions": [{"action": action}], "after_seconds": seconds}
            key = {"Idempotency-Key": action}
            await api.created(f"{session}/events", key, kind="message", source="ai_agent", **body)

        await asyncio.gather(*(api.read(session) for _ in range(8)))
        await asyncio.gather(*(follow_up("Nudge", 0.1) for _ in range(8)))
        await follow_up("Say goodbye", 0.2)
        await eventually(lambda: any("Say goodbye" in each.text for each in api.model.requests))
    assert len(api.model.requests) == 2
