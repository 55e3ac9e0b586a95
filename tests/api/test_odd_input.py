import asyncio
from urllib.parse import quote

import pytest

from tests.api.rest import rest
from tests.support.engine import Gate


@pytest.mark.parametrize("id", ["two\nlines", "ends\n", "a/b/", "50%?#"])
async def test_a_customer_with_any_id_can_be_read_and_deleted(api, id):
    await api.created("/customers", id=id, name="Ann")
    path = f"/customers/{quote(id, safe='')}"
    assert (await api.read(path))["id"] == id
    assert (await api.delete(path)).status_code == 204
    assert (await api.get(path)).status_code == 404


async def test_an_audience_that_is_misspelt_or_cannot_be_stored_is_refused(api):
    session = await api.session()
    for audience in [{"verifed": False}, {"outage_seconds": "nan"}, {"outage_seconds": "inf"}]:
        body = {"agent_id": "support", "audience": audience}
        assert (await api.post("/sessions", json=body)).status_code == 422
        assert (await api.patch(session, json=body)).status_code == 422


async def test_nul_in_an_attachment_is_refused_since_postgresql_could_not_search_it(api):
    session = await api.session()
    message = {"kind": "message", "source": "customer"}
    for file in [{"url": "a\0"}, {"url": "a", "metadata": {"b": ["\0"]}}]:
        response = await api.post(f"{session}/events", json=message | {"attachments": [file]})
        assert response.status_code == 422
    await api.say(session, attachments=[{"url": "a\\u0000"}])


async def test_a_delay_with_nothing_to_say_is_refused_and_starts_no_turn(api):
    session = await api.session()
    body = {"kind": "message", "source": "ai_agent", "after_seconds": 60}
    assert (await api.post(f"{session}/events", json=body)).status_code == 422
    assert await api.read(f"{session}/events", wait_for_data=0) == []


async def test_repeating_a_follow_up_that_was_queued_returns_the_first_event_at_once(tmp_path):
    gate = Gate()
    async with rest(tmp_path, gate) as api:
        session = await api.session()
        await api.say(session)
        await gate.reached.wait()
        body = {"kind": "message", "source": "ai_agent", "actions": [{"action": "Follow up"}]}
        first = await api.created(f"{session}/events", {"Idempotency-Key": "k"}, **body)
        async with asyncio.timeout(10):
            assert await api.created(f"{session}/events", {"Idempotency-Key": "k"}, **body) == first
        gate.opened.set()
