"""`outbox`, `trace` and `copy-store`."""

import json
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

import parlant_core as p
from parlant_core.models.chat import ModelError
from parlant_core.testing import ScriptedModel, call, eventually, serving
from tests.email.desk import channel_for
from tests.email.mails import mail, text_of
from tests.support.channels import Flagging, desk
from tests.support.engine import holds

KEY = "a-key-that-is-long-enough"
REPLY = "It [bold]ships\x1b[2J."


@p.tool(consequential=True)
async def find_order(number: str) -> str:
    """Look up an order."""
    return "Due on Friday"


@asynccontextmanager
async def agent_on(host, store=Path("parlant-data"), **options):
    model = ScriptedModel(holds("order"), call("find_order", number="7"), {"problems": []}, REPLY)
    async with serving(store, model=model, **options) as server:
        agent = await server.create_agent("Support")
        await agent.create_guideline("Asks about an order", "Look it up", tools=[find_order])
        await server.add_channel(channel := channel_for(host), agent=agent)
        await server.start()
        await server.connected(channel)
        yield server


async def failed_reply(server, host):
    host.rcpt_answers.append("550 No such user")
    await host.deliver(mail())
    [entry] = await eventually(lambda: server.list_outbox(state="failed"))

    async def is_quiet():
        return not await server.list_outbox(state="pending")

    await eventually(is_quiet)
    return entry


async def test_the_outbox_and_a_trace_read_the_same_running_and_stopped(cli, host):
    async def read(entry):
        trace = ("trace", entry.trace_id)
        commands = [("outbox",), ("outbox", "--all"), trace, (*trace, "--json"), ("trace", "none")]
        return [await cli(*command) for command in commands]

    async with agent_on(host) as server:
        entry = await failed_reply(server, host)
        running = await read(entry)
    assert running == await read(entry)
    (_, unsent), (_, everything), (_, trace), (_, report), unknown = running
    assert f"failed    {entry.key}" in unsent and "No such user" in unsent
    assert "flag on email" in everything and "flag on email" not in unsent
    for shown in (
        "Where is my order?",
        "Called find_order",
        'With {"number": "7"}',
        "Due on Friday",
        "It [bold]ships\\x1b[2J.",
        "holds  Asks about an order (they said so)",
        "tool calls: passed",
    ):
        assert shown in trace
        trace = trace.partition(shown)[2]
    assert json.loads(report)["trace_id"] == entry.trace_id
    assert unknown == (1, "no finished turn has the trace id 'none'\n")


async def test_a_trace_says_who_edited_a_reply_and_why_a_turn_failed(cli):
    channel = Flagging(pacing=p.Pacing(settle_seconds=0))
    steps = "Friday.", ModelError("the quota is used up", retryable=False)
    async with desk(Path("parlant-data"), channel, *steps, draft_mode=True) as (server, _):

        async def trace_of_approved(text):
            await channel.receive("When?")
            [draft] = await eventually(lambda: server.list_outbox(state="held"))
            await server.approve_draft(draft.key, text)
            return (await cli("trace", draft.trace_id))[1]

        edited, failed = await trace_of_approved("Monday."), await trace_of_approved(None)
    assert "as a person edited it" in edited and "The agent wrote" not in edited
    assert "The turn failed" in failed and "quota" in failed and "Handed to a person" in failed


async def test_a_retry_reaches_the_running_agent_with_its_key(cli, host, write_env):
    async with agent_on(host, admin_api_key=KEY) as server:
        entry = await failed_reply(server, host)
        code, output = await cli("outbox", "retry", entry.key)
        assert code == 1 and "Set PARLANT_ADMIN_API_KEY" in output
        write_env({"PARLANT_ADMIN_API_KEY": KEY})
        code, output = await cli("outbox", "retry", "none", entry.key)
        assert code == 1 and "none: no outbox entry" in output and "is queued" in output
        await eventually(lambda: server.list_outbox(state="sent") if host.replies else None)
        code, output = await cli("outbox", "retry", entry.key)
        assert code == 1 and "not failed or parked" in output


async def test_a_retry_while_stopped_goes_out_at_the_next_start(cli, host):
    async with agent_on(host) as server:
        entry = await failed_reply(server, host)
    assert (await cli("outbox", "retry", entry.key))[0] == 0
    async with agent_on(host):
        [reply] = await eventually(lambda: host.replies)
    assert "ships" in text_of(reply)


async def test_a_store_locked_by_a_server_that_is_not_listening_is_one_line(cli):
    async with serving(Path("parlant-data"), model="canned"):
        code, output = await cli("outbox")
    assert code == 1 and "another process" in output and output.count("\n") == 1


@pytest.mark.parametrize(
    "command",
    ["outbox", "outbox retry k", "trace t", "copy-store sqlite:///a.db sqlite:///b.db"],
)
async def test_no_command_creates_a_store(cli, command, tmp_path):
    code, output = await cli(*command.split())
    assert code == 1 and "no store" in output
    assert not [*tmp_path.iterdir()]


@pytest.mark.postgres
async def test_a_store_moves_to_postgresql_and_is_read_there(cli, host, write_env):
    from tests.support.postgres import fresh_database

    async with agent_on(host) as server:
        entry = await failed_reply(server, host)
    before = [await cli("outbox"), await cli("trace", entry.trace_id)]
    with fresh_database() as url:
        write_env({"PARLANT_DATABASE_URL": url, "PARLANT_MODEL": "canned"})
        assert "The first start creates the tables" in (await cli("doctor"))[1]
        assert "no store" in (await cli("outbox"))[1]
        copying = "copy-store", "sqlite:///parlant-data/parlant.db", url
        code, output = await cli(*copying)
        assert code == 0 and "1  parlant_sessions" in output
        assert before == [await cli("outbox"), await cli("trace", entry.trace_id)]
        code, output = await cli(*copying)
        assert code == 1 and "must be empty" in output
        async with agent_on(host, url):
            await cli("outbox", "retry", entry.key)
            await eventually(lambda: host.replies)
