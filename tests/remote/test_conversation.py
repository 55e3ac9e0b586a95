"""Against our own server, where the guarantees hold as they do in one process."""

from contextlib import nullcontext

import httpx2
import pytest

import parlant_core as p
from parlant_core.testing import call, eventually
from tests.api.rest import rest
from tests.api.test_access import Routed
from tests.remote.harness import holds, only_session, proxy_to, relaying
from tests.support.channels import Editing, Flagging, Plain
from tests.support.engine import Gate


async def test_a_conversation_keeps_its_session_customer_and_context(tmp_path):
    channel = Plain()
    async with (
        rest(tmp_path, "One", "Two", key="sesame", output_mode=p.OutputMode.STREAM) as api,
        relaying(tmp_path, api.server.url, channel, key="sesame", identify=lambda _: "crm/7"),
    ):
        await channel.receive("שלום", id="1", title="Order", context="Earlier words")
        await channel.got(1)
        assert await channel.receive("שלום", id="1") == p.Outcome.DUPLICATE
        await channel.receive("")
        assert await channel.got(2) == ["One", "Two"]
        [session] = await api.server.list_sessions()
        assert (session.customer_id, session.title) == ("crm/7", "Order")
        assert all(text in api.model.requests[1].text for text in ("שלום", "Earlier words", "Ann"))


async def test_a_burst_is_settled_and_costs_one_model_request(tmp_path):
    channel = Plain(pacing=p.Pacing(settle_seconds=0.5))
    async with rest(tmp_path) as api, relaying(tmp_path, api.server.url, channel):
        for text in "abc":
            await channel.receive(text)
        assert await channel.got(1) == ["OK"]
        assert await api.texts(await only_session(api)) == ["a\n\nb\n\nc", "OK"]
        assert len(api.model.requests) == 1


async def test_a_message_in_mid_turn_restarts_it_while_the_channel_shows_typing(tmp_path):
    channel, gate = Editing(), Gate()
    async with rest(tmp_path, gate, "Both") as api, relaying(tmp_path, api.server.url, channel):
        await channel.receive("a")
        await eventually(lambda: channel.typing_log == ["on"])
        await channel.receive("b")
        assert await channel.got(1) == ["Both"]
        await eventually(lambda: channel.typing_log == ["on", "off"])


async def test_guarded_tools_stay_away_from_unverified_senders_and_public_threads(tmp_path):
    @p.tool
    async def refund() -> None:
        """Refund."""

    @p.tool(private=True)
    async def balance() -> None:
        """Balance."""

    channel = Plain()
    async with (
        rest(tmp_path, tools=[refund, balance]) as api,
        relaying(tmp_path, api.server.url, channel),
    ):
        for count, fields in enumerate([{}, {"public": True}, {"verified": False}], 1):
            await channel.receive("Hi", **fields)
            await channel.got(count)
        offered = [{tool.name for tool in r.tools} - {"hand_off"} for r in api.model.requests]
        assert offered == [{"refund", "balance"}, {"refund"}, set()]


async def test_files_travel_both_ways(tmp_path):
    @p.tool
    async def reverse() -> p.ToolResult:
        """Reverse."""
        [file] = p.Session.current.interaction.last_customer_message.attachments
        turned = p.File(f"re {file.filename}", (await file.read())[::-1], file.media_type)
        return p.ToolResult("done", attachments=[turned])

    channel = Flagging()
    async with (
        rest(tmp_path, call("reverse"), tools=[reverse]) as api,
        relaying(tmp_path, api.server.url, channel),
    ):
        await channel.receive("", attachments=[p.File("é&.bin", b"\x00\xff", "a/b")])
        await channel.got(1)
        assert list(channel.sent[0].attachments) == [p.File("re é&.bin", b"\xff\x00", "a/b")]


async def test_follow_ups_and_operator_messages_go_out_even_if_written_while_we_were_down(tmp_path):
    channel = Plain()
    async with rest(tmp_path, "Reply", "Follow-up") as api:
        async with relaying(tmp_path, api.server.url, channel):
            await channel.receive("Hi")
            await channel.got(1)
            session = await only_session(api)
            await api.say(session, "Alex", source="human_agent", participant={"display_name": "Al"})
            await channel.got(2)
        await api.say(session, None, source="ai_agent", actions=[{"action": "Follow up"}])
        await api.say(session, "As the agent", source="human_agent_on_behalf_of_ai_agent")
        async with relaying(tmp_path, api.server.url, channel):
            assert await channel.got(4) == ["Reply", "Alex", "Follow-up", "As the agent"]
        assert [reply.operator for reply in channel.sent] == [None, "Al", None, None]


@pytest.mark.parametrize("is_remote", [False, True])
async def test_an_operators_attachment_that_is_only_a_url_goes_out_as_a_link(tmp_path, is_remote):
    channel, files = Plain(), [{"url": "https://shop.example/label.pdf"}]
    async with (
        rest(tmp_path, channel=None if is_remote else channel) as api,
        relaying(tmp_path, api.server.url, channel) if is_remote else nullcontext(),
    ):
        await channel.receive("Hi")
        await channel.got(1)
        session = await only_session(api)
        for text in ("Your label", None):
            source = "human_agent_on_behalf_of_ai_agent"
            await api.say(session, text, source=source, attachments=files)
        link = "<https://shop.example/label.pdf>"
        assert await channel.got(3) == ["OK", f"Your label\n\n{link}", link]


async def test_idle_sessions_share_one_connection_and_cost_nothing_at_a_restart(tmp_path):
    channel = Plain()
    async with rest(tmp_path) as api:
        async with proxy_to(api.server.url) as proxy, relaying(tmp_path, proxy.url, channel):
            for thread in range(12):
                await channel.receive("Hi", thread=str(thread))
            await channel.got(12)
            await eventually(lambda: proxy.open == ["/changes"])
        async with proxy_to(api.server.url) as proxy, relaying(tmp_path, proxy.url, channel):
            await eventually(lambda: len(proxy.log) >= 3)
            assert proxy.log == [("GET", "agents"), ("GET", "changes"), ("GET", "changes")]


async def test_deleting_a_customer_on_the_server_deletes_the_copy_here(tmp_path):
    channel = Plain()
    async with rest(tmp_path) as api:

        async def forgotten(thread):
            return not await channel.inbox.has_session(thread)

        async with relaying(tmp_path, api.server.url, channel):
            for name in ("ann", "bob"):
                await channel.receive("Hi", name, name)
            await channel.got(2)
            await api.delete("/customers/chat:ann")
            await eventually(lambda: forgotten("ann"))
            assert not await forgotten("bob")
        await api.delete("/customers/chat:bob")
        async with relaying(tmp_path, api.server.url, channel):
            await eventually(lambda: forgotten("bob"))
            await channel.receive("Back", "bob", "bob")
            await holds(api, await only_session(api), "Back", "OK")


async def test_a_wrong_key_agent_or_url_stops_the_start_and_names_the_fix(tmp_path):
    async with rest(tmp_path, key="sesame") as api:
        cases = [
            (api.server.url, {}, "PARLANT_ADMIN_API_KEY"),
            (api.server.url, {"key": "sésame"}, "PARLANT_ADMIN_API_KEY"),
            (api.server.url, {"key": "sesame\n", "agent": "sales"}, "'sales'; it has 'support'"),
            ("127.0.0.1:8800", {}, "PARLANT_REMOTE_URL"),
        ]
        for url, options, message in cases:
            with pytest.raises(p.SetupError, match=message):
                async with relaying(tmp_path, url, Plain(), **options):
                    pass
        with pytest.raises(p.SetupError, match="PARLANT_REMOTE_DATABASE_URL"):
            p.RemoteServer(api.server.url, database_url="postgresql://127.0.0.1/x")


async def test_a_channel_with_a_route_gets_a_port_that_serves_nothing_else(tmp_path):
    async with (
        rest(tmp_path) as api,
        relaying(tmp_path, api.server.url, Routed()) as remote,
        httpx2.AsyncClient(base_url=remote.url, trust_env=False) as http,
    ):
        assert (await http.post("/channels/chat/events", content=b"x")).status_code == 202
        assert (await http.get("/sessions")).status_code == 404
