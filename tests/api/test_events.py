import asyncio
import json

import parlant_core as p
from tests.api.rest import rest
from tests.support.engine import Gate

MESSAGE = {"kind": "message", "source": "customer", "message": "Hi"}
OPERATOR = {"source": "human_agent", "participant": {"display_name": "Alex"}}


async def test_the_feed_filters_by_offset_kind_source_and_trace(tmp_path):
    async with rest(tmp_path, "One", "Two") as api:
        session = await api.session()
        first = await api.say(session, "a")
        assert await api.ending(session, first) == "ready"
        second = await api.say(session, "b")
        await api.ending(session, second)
        await api.created(f"{session}/events", kind="custom", source="customer_ui", data=[1])

        assert await api.texts(session) == ["a", "One", "b", "Two"]
        assert await api.texts(session, min_offset=second["offset"]) == ["b", "Two"]
        assert await api.texts(session, source="ai_agent") == ["One", "Two"]
        assert await api.texts(session, trace_id=first["trace_id"]) == ["a", "One"]
        for kinds in ("custom, message", ["custom", "message"]):
            events = await api.read(f"{session}/events", kinds=kinds)
            assert [event["kind"] for event in events] == ["message"] * 4 + ["custom"]
        offsets = [event["offset"] for event in await api.read(f"{session}/events")]
        assert offsets == list(range(len(offsets)))


async def test_a_long_poll_wakes_on_the_matching_event_and_on_no_other(api):
    session = await api.session(mode="manual")
    poll = asyncio.create_task(
        api.read(f"{session}/events", source="human_agent", wait_for_data=3600)
    )
    await api.say(session)
    assert not poll.done()
    posted = await api.say(session, "I'm here", **OPERATOR)
    assert await poll == [posted]


async def test_a_poll_that_times_out_is_504_and_one_that_does_not_wait_is_empty(api):
    session = await api.session()
    assert await api.read(f"{session}/events", wait_for_data=0) == []
    response = await api.get(f"{session}/events", params={"wait_for_data": 0.01})
    assert (response.status_code, list(response.json())) == (504, ["detail"])


async def test_deleting_a_session_ends_its_long_polls(api):
    session = await api.session()
    poll = asyncio.create_task(api.get(f"{session}/events"))
    await api.read(session)
    await api.delete(session)
    assert (await poll).status_code == 404


async def test_bad_queries_are_422_and_name_the_parameter(api):
    session = await api.session()
    bad = {"kinds": "bogus", "source": "x", "min_offset": 10**30, "wait_for_data": "nan"}
    for name, value in bad.items():
        response = await api.get(f"{session}/events", params={name: value})
        assert response.status_code == 422
        assert response.json()["detail"][0]["loc"][:2] == ["query", name]


async def test_bad_events_are_422_and_store_nothing(api):
    session = await api.session()
    changes = [
        {"kind": "bogus"},
        {"kind": "tool"},
        {"kind": "custom"},
        {"kind": "status"},
        {"kind": "status", "status": "ready"},
        {"message": " "},
        {"message": "x" * 100_001},
        {"message": "\ud800"},
        {"source": "human_agent"},
        {"source": "ai_agent"},
        {"metadata": {"n": float("nan")}},
        {"attachments": [{"filename": "a"}]},
    ]
    bodies = [json.dumps(MESSAGE | change).encode() for change in changes]
    infinite = json.dumps(MESSAGE | {"metadata": {"n": 7}}).replace("7", "1e999").encode()
    for body in [*bodies, infinite, b"", b"{", b"[]", b"\xff", b"[" * 100_000]:
        response = await api.post(f"{session}/events", content=body)
        assert response.status_code == 422, body[:80]
        assert len(response.content) < 1000
    assert await api.read(f"{session}/events", wait_for_data=0) == []


async def test_a_repeated_idempotency_key_returns_the_first_event(api):
    session, other = await api.session(), await api.session()
    key = {"Idempotency-Key": "k1"}
    first, *repeats = await asyncio.gather(*(api.say(session, headers=key) for _ in range(3)))
    await api.ending(session, first)
    assert repeats == [first, first] == [await api.say(session, "Changed", headers=key), first]
    assert await api.texts(session) == ["Hello", "OK"]
    assert (await api.say(other, headers=key))["id"] != first["id"]
    too_long = {"Idempotency-Key": "k" * 201}
    assert (await api.post(f"{session}/events", json=MESSAGE, headers=too_long)).status_code == 422


async def test_a_turn_can_be_cancelled_once(tmp_path):
    gate = Gate()
    async with rest(tmp_path, gate) as api:
        session = await api.session()
        posted = await api.say(session)
        await gate.reached.wait()
        cancel = {"kind": "status", "source": "customer_ui", "status": "cancelled"}
        assert (await api.created(f"{session}/events", **cancel))["trace_id"] == posted["trace_id"]
        gate.opened.set()
        assert (await api.post(f"{session}/events", json=cancel)).status_code == 409
        assert await api.ending(session, posted) == "cancelled"
        assert await api.texts(session) == ["Hello"]


async def frames(api, session, **options):
    async with api.stream("GET", f"{session}/events", **options) as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        async for line in response.aiter_lines():
            if line.startswith("id: "):
                id = line.removeprefix("id: ")
            elif line:
                event = json.loads(line.removeprefix("data: "))
                yield id, event


async def test_server_sent_events_show_a_reply_growing_and_can_be_resumed(tmp_path):
    reply = "one two three four five six"
    async with rest(tmp_path, reply, chunk_seconds=0.06, output_mode=p.OutputMode.STREAM) as api:
        session = await api.session()
        await api.say(session)
        growth = []
        async for id, event in frames(api, session, params={"sse": "true"}):
            if (event["kind"], event["source"]) == ("message", "ai_agent"):
                growth.append((id, event["data"]))
            if event["data"].get("status") == "ready":
                break
        texts = [data["message"] for _, data in growth]
        assert len(texts) > 1 and texts == sorted(set(texts)) and texts[-1] == reply
        assert growth[-1][1]["chunks"][-1] is None

        resumed = frames(
            api,
            session,
            params={"sse": "true", "wait_for_data": 0},
            headers={"Last-Event-ID": growth[0][0]},
        )
        assert [event["data"].get("message") async for _, event in resumed] == [reply, None]


async def test_uploaded_files_reach_tools_and_download_as_plain_bytes(tmp_path):
    seen = []

    @p.tool
    async def look() -> str:
        """Look."""
        [file] = p.Session.current.interaction.last_customer_message.attachments
        seen.append((file.filename, file.size, await file.read()))
        return "seen"

    content = b"<script>" * 400_000
    async with rest(tmp_path, p.ToolCall("look", {}), tools=[look]) as api:
        session, other = await api.session(), await api.session()
        about = {"filename": 'é"\r\n.html', "media_type": "text/html"}
        file = (await api.post(f"{session}/attachments", params=about, content=content)).json()
        await api.ending(session, await api.say(session, "", attachments=[{"id": file["id"]}]))
        assert seen == [(about["filename"], len(content), content)]

        download = await api.get(file["url"])
        assert download.content == content
        assert download.headers["content-type"] == "application/octet-stream"
        borrowed = MESSAGE | {"attachments": [{"id": file["id"]}]}
        assert (await api.post(f"{other}/events", json=borrowed)).status_code == 404


async def test_each_message_names_its_participant_as_parlant_does(api):
    await api.created("/customers", id="dana", name="Dana")
    session = await api.session(customer_id="dana", mode="manual")
    al = {"id": "staff-7", "display_name": "Al"}
    for source, given, shown in [
        ("customer", None, {"id": "dana", "display_name": "Dana"}),
        ("customer", al, {"id": "dana", "display_name": "Al"}),
        ("human_agent", al, al),
        ("human_agent", {"display_name": "Al"}, {"id": None, "display_name": "Al"}),
        ("human_agent_on_behalf_of_ai_agent", al, {"id": "support", "display_name": "Support"}),
    ]:
        posted = await api.say(session, source=source, participant=given)
        assert posted["data"]["participant"] == shown
