"""Against the real Parlant 3.3.2, once for each Python in TEST_PARLANT_PYTHONS."""

import asyncio
from pathlib import Path

import pytest

import parlant_core as p
from parlant_core import testing
from tests.api.rest import Rest
from tests.email.desk import channel_for
from tests.email.hosts import FaultyHost
from tests.email.mails import mail, text_of
from tests.remote.harness import in_mode, proxy_to, relaying
from tests.remote.stock import PYTHONS, REPLY, Stock
from tests.support.channels import Flagging

pytestmark = [pytest.mark.parlant, pytest.mark.timeout(300)]


def eventually(condition):
    return testing.eventually(condition, timeout=90)


@pytest.fixture(scope="module")
def peers():
    """Started on first use and shared, since a start takes many seconds."""
    started = {}
    yield started
    for peer in started.values():
        peer.__exit__()


@pytest.fixture(params=PYTHONS or [None], ids=lambda path: path and Path(path).parents[1].name)
def stock(request, peers, shared, tmp_path_factory):
    python = request.param
    assert python, "set TEST_PARLANT_PYTHONS to the Pythons that have parlant==3.3.2"
    if python not in peers:
        peers[python] = Stock(python, shared / "bench", tmp_path_factory.mktemp("stock"))
        peers[python].start_model()
        peers[python].start()
    peers[python].set_model()
    return peers[python]


@pytest.fixture
async def api(stock):
    async with Rest(base_url=stock.url, trust_env=False, timeout=60) as client:
        yield client


async def session_of(api, customer):
    [session] = await eventually(lambda: api.read("/sessions", customer_id=customer))
    return f"/sessions/{session['id']}"


async def statuses(api, session):
    events = await api.read(f"{session}/events", kinds="status", wait_for_data=0)
    return [event["data"]["status"] for event in events]


async def reaches(api, session, status, count=1):
    async def reached():
        return (await statuses(api, session)).count(status) >= count

    await eventually(reached)


async def test_email_gets_one_mail_a_turn_no_preamble_and_a_burst_answered_once(
    tmp_path, stock, api
):
    async with FaultyHost() as host:
        async with relaying(tmp_path, stock.url, channel_for(host, settle_seconds=1.5)):
            await host.deliver(mail("What about topic-1?"))
            [first] = await eventually(lambda: host.replies)
            session = await session_of(api, "dana@example.com")
            assert await api.texts(session, source="ai_agent") == ["Let me check.", REPLY]

            await host.deliver(mail("One more thing.", answering=first))
            await host.deliver(mail("And topic-0?", answering=first))
            await eventually(lambda: len(host.replies) > 1)

            stock.set_model(latency_ms=2000)
            await host.deliver(mail("Also this.", answering=first))
            await reaches(api, session, "acknowledged", 3)
            await host.deliver(mail("No, topic-1?", answering=first))
            await reaches(api, session, "cancelled")
            stock.set_model()
            await eventually(lambda: len(host.replies) > 2)

            await api.say(session, "Bye", source="human_agent_on_behalf_of_ai_agent")
            await eventually(lambda: len(host.replies) > 3)
        assert [*map(text_of, host.replies)] == [REPLY, REPLY, REPLY, "Bye"]
        assert {reply["Subject"] for reply in host.replies} == {"Re: Order 5567"}
        assert len(await api.texts(session, source="customer")) == 4


async def test_lost_answers_known_customers_follow_ups_and_manual_mode(tmp_path, stock, api):
    channel = Flagging()
    await api.created("/customers", id="mail:a/b", name="Known")
    async with proxy_to(stock.url) as proxy, relaying(tmp_path, proxy.url, channel):
        proxy.lose_posts = 1
        await channel.receive("a", "a/b")
        await eventually(lambda: channel.sent)
        session = await session_of(api, "mail:a/b")
        follow_up = [{"action": "Ask how it went", "rationale": "follow_up"}]
        await api.created(
            f"{session}/events", kind="message", source="ai_agent", guidelines=follow_up
        )
        await eventually(lambda: len(channel.sent) > 1)

        await api.patch(session, json={"mode": "manual"})
        await channel.receive("b", "a/b")
        await eventually(lambda: channel.flags)
        await channel.inbox.give_back("command", "t1")
        await in_mode(api, session, "auto")
        await eventually(lambda: len(channel.sent) > 2)
    assert channel.texts() == [REPLY] * 3
    assert await api.texts(session, source="customer") == ["a", "b"]


async def test_a_model_failure_goes_to_a_person_without_its_traceback(tmp_path, stock, api):
    channel = Flagging()
    stock.set_model(fail_status=400)
    async with relaying(tmp_path, stock.url, channel):
        await channel.receive("a", "failing")
        await eventually(lambda: channel.flags and channel.sent)
        assert "error" in await statuses(api, await session_of(api, "mail:failing"))
        stock.set_model()
        await channel.receive("b", "failing")
        await eventually(lambda: len(channel.sent) > 1)
    assert channel.texts() == [f"{p.Notices().failed} {p.Notices().handed_off}", REPLY]
    assert [reason for _, reason in channel.flags] == [
        "the agent could not answer: the server reported an error"
    ]


async def test_a_turn_that_dies_with_the_server_is_asked_for_again(tmp_path, stock, api):
    channel = Flagging(pacing=p.Pacing(outage_seconds=600))
    stock.set_model(latency_ms=60_000)
    async with relaying(tmp_path, stock.url, channel, stall_seconds=15):
        await channel.receive("a", "killed")
        await reaches(api, await session_of(api, "mail:killed"), "acknowledged")
        stock.kill()
        stock.set_model()
        await asyncio.to_thread(stock.start)
        await eventually(lambda: channel.sent)
    assert (channel.texts(), channel.flags) == ([REPLY], [])
