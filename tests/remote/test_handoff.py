import parlant_core as p
from parlant_core.testing import call, eventually
from tests.api.rest import rest
from tests.remote.harness import holds, in_mode, only_session, proxy_to, relaying
from tests.support.channels import Flagging, Plain

COLLEAGUE = {"author": "alex", "role": p.Role.OPERATOR}


async def test_a_handoff_reaches_the_team_and_the_server_can_give_the_thread_back(tmp_path):
    channel, team = Flagging(), Plain("team")
    async with (
        rest(tmp_path, call("hand_off", reason="a refund"), "Passing on", "Back") as api,
        relaying(tmp_path, api.server.url, channel, team=team),
    ):
        await channel.receive("Refund")
        assert "a refund" in (await team.got(1))[0]
        await channel.receive("Hello?")
        await eventually(lambda: len(channel.flags) == 2)
        session = await only_session(api)
        await holds(api, session, "Refund", "Passing on", "Hello?")
        await api.patch(session, json={"mode": "auto"})
        await channel.got(2)
        await channel.receive("Thanks")
        assert await channel.got(3) == ["Passing on", "Back", "OK"]
        assert len(channel.flags) == 2


async def test_a_failed_turn_is_handed_off_until_the_next_message(tmp_path):
    channel = Flagging()
    async with (
        rest(tmp_path, p.ModelError("no credit", retryable=False), "Both") as api,
        relaying(tmp_path, api.server.url, channel),
    ):
        await channel.receive("a")
        await eventually(lambda: channel.flags and channel.sent)
        assert "no credit" in channel.flags[0][1]
        assert channel.texts()[0].startswith(p.Notices().failed)
        await channel.receive("b")
        assert (await channel.got(2))[1:] == ["Both"]
        assert len(channel.flags) == 1


async def test_a_colleague_on_the_channel_overtakes_a_reply_that_is_on_its_way(tmp_path):
    channel = Plain()
    async with (
        rest(tmp_path, "Too late", "Back") as api,
        proxy_to(api.server.url) as proxy,
        relaying(tmp_path, proxy.url, channel),
    ):
        proxy.reading.clear()
        await channel.receive("a")
        session = await only_session(api)
        await holds(api, session, "a", "Too late")
        await channel.receive("Mine", **COLLEAGUE)
        proxy.reading.set()
        await channel.receive("b")
        await holds(api, session, "a", "Mine", "b")
        await in_mode(api, session, "manual")
        await channel.inbox.give_back("command", "t1")
        assert await channel.got(1) == ["Back"]


async def test_what_a_colleague_answered_during_an_outage_gets_no_turn(tmp_path):
    channel = Plain()
    async with (
        rest(tmp_path) as api,
        proxy_to(api.server.url) as proxy,
        relaying(tmp_path, proxy.url, channel),
    ):
        proxy.down_with = 503
        await channel.receive("a")
        await channel.receive("Mine", **COLLEAGUE)
        await channel.inbox.give_back("command", "t1")
        proxy.down_with = None
        session = await only_session(api)
        await holds(api, session, "a", "Mine")
        await in_mode(api, session, "auto")
        await channel.receive("b")
        assert await channel.got(1) == ["OK"]
        assert len(api.model.requests) == 1


async def test_a_takeover_on_the_server_withdraws_the_reply_that_waits_here(tmp_path):
    channel = Plain()
    channel.failures.append(p.RetryLater(3600))
    async with rest(tmp_path) as api, relaying(tmp_path, api.server.url, channel) as remote:
        await channel.receive("a")
        await eventually(lambda: channel.attempts)
        session = await only_session(api)
        await api.patch(session, json={"mode": "manual"})

        async def withdrawn():
            return [entry.state for entry in await remote.list_outbox()] == ["withdrawn"]

        await eventually(withdrawn)
        await holds(api, session, "a")
        await api.patch(session, json={"mode": "auto"})
        await holds(api, session, "a", "OK")


async def test_a_message_past_the_cap_reaches_the_server_unanswered(tmp_path):
    channel = Flagging(pacing=p.Pacing(per_thread=1))
    async with rest(tmp_path) as api, relaying(tmp_path, api.server.url, channel):
        await channel.receive("a")
        await channel.got(1)
        await channel.receive("b")
        session = await only_session(api)
        await holds(api, session, "a", "OK", "b")
        assert (await api.read(session))["mode"] == "manual"
        await eventually(lambda: channel.flags)
