import asyncio
import time
from types import SimpleNamespace

import httpx
import pytest

import parlant_core as p
from parlant_core.testing import ScriptedModel, converse, eventually, serving
from tests.support.channels import Flagging, Plain, desk, settled
from tests.support.engine import Gate, shop

DAY = 86_400


async def test_old_records_are_pruned_and_conversations_only_by_choice(store, monkeypatch):
    with monkeypatch.context() as past:
        past.setattr(
            "mapping_store.common.time", SimpleNamespace(time=lambda: time.time() - 100 * DAY)
        )
        async with desk(store, chat := Plain()) as (server, _):
            await chat.receive("Old", id="old")
            await chat.inbox.skip("bounce", "a bounce")
            await settled(server, "sent")
            [entry] = await server.list_outbox()

    async with desk(store, chat := Plain()) as (server, _):
        await eventually(lambda: emptied(server.list_skipped))
        assert not await chat.inbox.has_seen("old")
        assert await server.list_outbox() == []
        with pytest.raises(p.NotFound):
            await server.get_report(entry.trace_id)
        assert len(await server.list_sessions()) == 1

    async with serving(store, model="canned", retention_days=30) as server:
        recent = await server.create_session((await server.create_agent("Support")).id)
        await server.start()

        async def only_recent():
            return [session.id for session in await server.list_sessions()] == [recent.id]

        await eventually(only_recent)


async def emptied(listing):
    return not await listing()


async def test_one_customers_flood_does_not_starve_another(store):
    gate = Gate()
    model = ScriptedModel(then=lambda request: gate() if "Flood" in request.text else "Served")
    async with serving(store, model=model, max_model_requests=10) as server:
        await server.create_agent("Support")
        noisy, quiet = [await server.create_customer(name) for name in ("Noisy", "Quiet")]
        await server.start()
        for _ in range(20):
            session = await server.create_session("support", noisy.id)
            await server.container[p.SessionStore].post_message(session.id, "Flood")
        assert (
            await converse(server, await server.create_session("support", quiet.id), "Hi")
            == "Served"
        )
        assert len(model.requests) == 9


async def test_a_skipped_message_can_be_answered_anyway(store):
    class Rereading(Flagging):
        async def reread(self, address, inbox):
            return p.InboundMessage(id="x", thread="t9", author=p.Author("form"), text=address)

    async with desk(store, mail := Rereading()) as (server, model):
        await mail.inbox.skip("a", "no address")
        await mail.inbox.skip("b", "a robot", address="From the form")
        await mail.receive("Held back", needs_person="a colleague began this")
        lost, robot, stored = await server.list_skipped()
        assert [s.can_answer for s in (lost, robot, stored)] == [False, True, True]
        with pytest.raises(p.Conflict, match="cannot fetch"):
            await server.answer_anyway(lost.id)
        await asyncio.gather(server.answer_anyway(robot.id), server.answer_anyway(stored.id))
        await mail.got(2)
        assert await server.list_skipped() == [lost]
    assert {request.messages[-1].text for request in model.requests} == {
        "From the form",
        "Held back",
    }


async def test_an_error_before_the_point_of_no_return_is_a_plain_retry(store):
    class Careful(Plain):
        marks_point_of_no_return = True
        refusals = 1

        async def send(self, reply):
            if self.refusals:
                self.refusals -= 1
                raise OSError("while connecting")
            await reply.point_of_no_return()
            return await super().send(reply)

    async with desk(store, chat := Careful()) as (server, _):
        await chat.receive("Hi")
        await settled(server, "sent")
        chat.failures.append(OSError("while sending"))
        await chat.receive("Again")
        await settled(server, "sent", "parked")
        await server.dismiss_delivery((await server.list_outbox(state="parked"))[0].key)
        await settled(server, "sent", "dismissed")


async def test_metrics_count_turns_tokens_the_outbox_and_channels(store):
    chat = Plain()
    chat.failures.append(p.RetryLater(600))
    async with desk(store, chat) as (server, _):
        await chat.receive("Hi")
        await settled(server, "pending")
        lines = dict(line.rsplit(" ", 1) for line in (await server.metrics()).decode().splitlines())
    assert lines['parlant_turns_total{agent="support",status="ready"}'] == "1.0"
    assert lines['parlant_turn_seconds_count{agent="support"}'] == "1.0"
    assert float(lines['parlant_tokens_total{agent="support",kind="input"}']) > 0
    assert lines['parlant_outbox_entries{channel="chat",state="pending"}'] == "1.0"
    assert 'parlant_outbox_age_seconds{channel="chat",state="pending"}' in lines
    assert lines['parlant_channel_state{channel="chat",state="listening"}'] == "1.0"


async def test_sessions_are_found_by_label_whatever_its_characters(store):
    async with shop(store) as s:
        for label in ("50%", "50", 'ü\\"'):
            await s.server.create_session(s.agent.id, labels=[label, "all"], title=label)
        for label in ("50%", "50", 'ü\\"'):
            found = await s.server.list_sessions(labels=[label, "all"])
            assert [session.title for session in found] == [label]


@pytest.mark.parametrize("kind", [Plain, Flagging])
async def test_deleting_a_customer_removes_the_records_of_their_skipped_messages(store, kind):
    async with desk(store, channel := kind(), team=Plain("team")) as (server, _):
        for author in ("ann", "bob"):
            await channel.receive("Hi", author=author, thread=author)
            await channel.receive("x" * 100_001, author=author, thread=author)
        await settled(server, *["sent"] * 6)
        await server.delete_customer(f"{channel.name}:ann")
        assert [s.sender for s in await server.list_skipped()] == [f"{channel.name}:bob"]
        await settled(server, *["sent"] * 3)


async def test_a_file_that_an_operator_uploads_goes_out_with_their_message(store):
    async with desk(store, mail := Flagging()) as (server, _):
        await mail.receive("Hi")
        await mail.got(1)
        [session] = await server.list_sessions()
        url = f"{server.url}/sessions/{session.id}"
        async with httpx.AsyncClient(trust_env=False) as client:
            file = await client.post(f"{url}/attachments?filename=a.txt", content=b"label")
            message = {"kind": "message", "source": "human_agent", "message": "Here"}
            message |= {"participant": {"display_name": "Sam"}, "attachments": [file.json()]}
            (await client.post(f"{url}/events", json=message)).raise_for_status()
        await mail.got(2)
    assert [(f.filename, f.content) for f in mail.sent[1].attachments] == [("a.txt", b"label")]
