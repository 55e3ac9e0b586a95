import asyncio
import os
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

import parlant_core as p
from parlant_adapters.cli.demo.mail_host import SERVER_ID
from parlant_core.testing import eventually
from tests.api.rest import rest
from tests.email.hosts import FaultyHost
from tests.email.mails import mail, text_of
from tests.remote.harness import holds, only_session, proxy_to, relaying
from tests.support.channels import Flagging, Plain
from tests.support.engine import Gate

EXAMPLE = Path(__file__).parents[2] / "examples" / "remote_adapter.py"


async def test_the_server_may_be_down_at_the_start_and_restart_in_mid_turn(tmp_path):
    channel, gate = Plain(), Gate()
    async with proxy_to("") as proxy:
        proxy.down_with = 502
        async with relaying(tmp_path, proxy.url, channel):
            await channel.receive("a")
            await eventually(lambda: proxy.refused > 2)
            async with rest(tmp_path, gate) as api:
                proxy.target, proxy.down_with = api.server.url, None
                await gate.reached.wait()
                proxy.down_with = 502
            async with rest(tmp_path, "Resumed") as api:
                await holds(api, await only_session(api), "a", "Resumed")
                proxy.target, proxy.down_with = api.server.url, None
                assert await channel.got(1) == ["Resumed"]


async def test_a_post_whose_answer_is_lost_is_not_made_twice(tmp_path):
    channel = Plain()
    async with (
        rest(tmp_path) as api,
        proxy_to(api.server.url) as proxy,
        relaying(tmp_path, proxy.url, channel),
    ):
        proxy.lose_posts = 10**6
        await channel.receive("a")
        session = await only_session(api)
        await holds(api, session, "a", "OK")
        await channel.receive("b")
        posts = proxy.lose_posts
        await eventually(lambda: proxy.lose_posts < posts - 1)
        proxy.lose_posts = 0
        await holds(api, session, "a", "OK", "b", "OK")
        assert await channel.got(2) == ["OK", "OK"]


@pytest.mark.parametrize("status", [401, 404, 200])
async def test_a_long_outage_is_reported_once_and_the_answer_still_comes(tmp_path, status):
    channel = Flagging(pacing=p.Pacing(outage_seconds=0.05))
    async with (
        rest(tmp_path, "First", "Second") as api,
        proxy_to(api.server.url) as proxy,
        relaying(tmp_path, proxy.url, channel),
    ):
        await channel.receive("a")
        await channel.got(1)
        proxy.down_with = status
        await channel.receive("b")
        await eventually(lambda: channel.flags and proxy.refused > 10)
        proxy.down_with = None
        first, notice, second = await channel.got(3)
        assert (first, second, len(channel.flags)) == ("First", "Second", 1)
        assert notice.startswith(p.Notices().failed)
        assert await api.texts(await only_session(api)) == ["a", "First", "b", "Second"]


async def test_a_message_that_the_server_refuses_goes_to_a_person_and_blocks_nothing(tmp_path):
    channel = Flagging()
    async with (
        rest(tmp_path) as api,
        proxy_to(api.server.url) as proxy,
        relaying(tmp_path, proxy.url, channel),
    ):
        proxy.down_with = 413
        await channel.receive("a")
        await eventually(lambda: channel.flags)
        assert "413" in channel.flags[0][1]
        proxy.down_with = None
        await channel.receive("b")
        await holds(api, await only_session(api), "b", "OK")


async def test_another_database_behind_the_url_deletes_nothing_here(tmp_path):
    channel = Plain()
    async with (
        rest(tmp_path / "one") as one,
        rest(tmp_path / "two", "Afresh") as two,
        proxy_to(two.server.url) as proxy,
    ):
        async with relaying(tmp_path, one.server.url, channel):
            await channel.receive("a")
            await channel.got(1)
        async with relaying(tmp_path, proxy.url, channel) as remote:
            await eventually(lambda: len(proxy.log) > 3 and proxy.open == ["/changes"])
            await channel.receive("b")
            assert await channel.got(2) == ["OK", "Afresh"]
            assert len(await remote.list_outbox()) == 2


@asynccontextmanager
async def example(folder, url, host):
    """Ends with kill -9."""
    settings = {
        "PARLANT_REMOTE_URL": url,
        "EMAIL_ADDRESS": host.address,
        "EMAIL_PASSWORD": host.password,
        "EMAIL_IMAP_URL": host.imap_url,
        "EMAIL_SMTP_URL": host.smtp_url,
        "EMAIL_TRUSTED_AUTHSERV_ID": SERVER_ID,
        "EMAIL_SETTLE_SECONDS": "0",
    }
    log = folder / "example.log"
    with log.open("w") as output:
        process = await asyncio.create_subprocess_exec(
            sys.executable, EXAMPLE, cwd=folder, env=os.environ | settings, stderr=output
        )

    def listening():
        assert process.returncode is None, log.read_text()
        return "is listening" in log.read_text()

    try:
        await eventually(listening, timeout=60)
        yield
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()


async def test_the_example_answers_each_mail_once_across_kill_9(tmp_path):
    gate = Gate("First")
    async with FaultyHost() as host, rest(tmp_path, gate, "Second") as api:
        async with example(tmp_path, api.server.url, host):
            await host.deliver(mail("One"))
            await gate.reached.wait()
        gate.opened.set()
        await api.read(f"{await only_session(api)}/events", kinds="message", source="ai_agent")
        async with example(tmp_path, api.server.url, host):
            [first] = await eventually(lambda: host.replies)
            await host.deliver(mail("Two", answering=first))
            await eventually(lambda: len(host.replies) > 1)
        assert [*map(text_of, host.replies)] == ["First", "Second"]
        assert len(await api.texts(await only_session(api))) == 4
