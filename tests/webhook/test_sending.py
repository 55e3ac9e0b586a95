import logging
import socket
import time
from email.utils import formatdate

import httpx2
import pytest
from aiohttp import web

from parlant_core import Rejected, Reply, RetryLater
from parlant_core.testing import Fault
from tests.webhook.peer import OTHER_SECRET

REPLY = Reply(address={"thread": "t"}, text="Hi", key="key1", first_tried_at=1_700_000_000)


@pytest.fixture
async def channel(peer):
    channel = peer.channel(reply_url=f"{peer.url}/hook/private-token")
    yield channel
    await channel.close()


async def test_each_status_tells_the_outbox_what_to_do(peer, channel):
    meanings = {
        Rejected: (400, 410, 413, 422),
        RetryLater: (401, 403, 404, 408, 429, 503),
        ConnectionError: (500, 502, 504),
    }
    for error, statuses in meanings.items():
        for status in statuses:
            peer.faults.append(web.Response(status=status))
            with pytest.raises(error, match=str(status)):
                await channel.send(REPLY)


async def test_a_redirect_is_not_followed(peer, channel):
    for status in (301, 302, 307, 308):
        peer.faults.append(web.Response(status=status, headers={"Location": f"{peer.url}/moved"}))
        with pytest.raises(RetryLater, match="redirects are not followed"):
            await channel.send(REPLY)
    assert {path for path, _, _ in peer.attempts} == {"/hook/private-token"}


async def test_retry_after_is_read_in_both_forms_and_bounded(peer, channel):
    in_ten_minutes = formatdate(time.time() + 600, usegmt=True)
    waits = {"7": 7, "999999": 3600, "0": None, "soon": None}
    for header, seconds in (waits | {in_ten_minutes: pytest.approx(600, abs=120)}).items():
        peer.faults.append(web.Response(status=429, headers={"Retry-After": header}))
        with pytest.raises(RetryLater) as caught:
            await channel.send(REPLY)
        assert caught.value.after == seconds


async def test_a_repeat_has_the_same_id_and_body_and_no_log_has_the_url(peer, channel, caplog):
    caplog.set_level(logging.DEBUG, "httpx2")
    peer.faults.append(Fault.LOST_RESPONSE)
    with pytest.raises(httpx2.TransportError):
        await channel.send(REPLY)
    await channel.send(REPLY)
    first, second = [(headers["webhook-id"], body) for _, headers, body in peer.attempts]
    assert first == second
    async with httpx2.AsyncClient(trust_env=False) as bystander:
        await bystander.get(f"{peer.url}/other")
    assert "/other" in caplog.text
    assert "private-token" not in caplog.text + repr(channel)


async def test_a_receiver_that_is_down_leaves_the_reply_certainly_unsent(peer):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        channel = peer.channel(reply_url=f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(RetryLater, match="cannot connect"):
            await channel.send(REPLY)
        await channel.close()


async def test_the_self_check_sends_a_ping_and_finds_a_wrong_secret(peer, channel):
    assert [finding.ok for finding in await channel.check()] == [True]
    assert [event["type"] for event in peer.events.values()] == ["ping"]
    peer.secret = OTHER_SECRET
    [finding] = await channel.check()
    assert not finding.ok and "401" in finding.text and "same secret" in finding.text
