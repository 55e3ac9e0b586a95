"""The two stores may come to disagree, and no message may be left waiting when they do."""

import json
import shutil
import sqlite3
from contextlib import closing

import parlant_core as p
from parlant_core.testing import eventually
from tests.api.rest import rest
from tests.remote.harness import holds, only_session, proxy_to, relaying
from tests.support.channels import Editing, Flagging, Plain

OPERATOR = {"source": "human_agent", "participant": {"display_name": "Al"}}


async def test_replies_still_arrive_after_the_server_is_restored_from_a_backup(tmp_path):
    channel, live, backup = Plain(), tmp_path / "live", tmp_path / "backup"
    for count, text in enumerate("abc", 1):
        async with (
            rest(backup if text == "c" else live, text.upper()) as api,
            relaying(tmp_path, api.server.url, channel),
        ):
            await channel.receive(text)
            await channel.got(count)
        if text == "a":
            shutil.copytree(live, backup)
    assert channel.texts() == ["A", "B", "C"]


async def test_a_message_that_the_server_will_never_answer_goes_to_a_person(tmp_path):
    channel = Flagging()
    async with (
        rest(tmp_path) as api,
        proxy_to(api.server.url) as proxy,
        relaying(tmp_path, proxy.url, channel),
    ):
        await channel.receive("a")
        await channel.got(1)
        proxy.down_with = 413
        await channel.receive("b")
        await eventually(lambda: channel.flags)
        proxy.down_with = None
        await channel.inbox.give_back("command", "t1")
        await eventually(lambda: len(channel.flags) == 2)
        assert "no turn" in channel.flags[1][1]


async def test_a_takeover_that_came_and_went_unseen_leaves_nothing_waiting(tmp_path):
    channel = Editing()
    async with rest(tmp_path) as api, proxy_to(api.server.url) as proxy:
        async with relaying(tmp_path, proxy.url, channel):
            await channel.receive("a")
            await channel.got(1)
            session = await only_session(api)
            proxy.down_with = 503
            await api.patch(session, json={"mode": "manual"})
            await channel.receive("b")
            proxy.reading.clear()
            proxy.log.clear()
            proxy.down_with = None
            await eventually(lambda: ("GET", "events") in proxy.log)
        await holds(api, session, "a", "OK", "b")
        await api.say(session, "Mine", **OPERATOR)
        await api.patch(session, json={"mode": "auto"})
        channel.typing_log.clear()
        async with relaying(tmp_path, proxy.url, channel):
            await eventually(lambda: channel.typing_log == ["on"])
            proxy.reading.set()
            await eventually(lambda: channel.typing_log == ["on", "off"])
            await channel.receive("c")
            assert await channel.got(3) == ["OK", "Mine", "OK"]


async def test_a_reply_withdrawn_just_before_a_restart_still_leaves_the_server_s_log(tmp_path):
    channel = Plain()
    channel.failures.append(p.RetryLater(3600))
    async with rest(tmp_path) as api, proxy_to(api.server.url) as proxy:
        async with relaying(tmp_path, proxy.url, channel) as remote:

            async def withdrawn():
                return [entry.state for entry in await remote.list_outbox()] == ["withdrawn"]

            await channel.receive("a")
            await eventually(lambda: channel.attempts)
            session = await only_session(api)
            proxy.refused_method = "DELETE"
            await api.patch(session, json={"mode": "manual"})
            await eventually(withdrawn)
        proxy.refused_method = None
        async with relaying(tmp_path, proxy.url, channel):
            await holds(api, session, "a")


async def test_an_operator_s_files_go_out_past_an_event_nested_to_the_limit(tmp_path):
    channel = Flagging()
    async with rest(tmp_path) as api, relaying(tmp_path, api.server.url, channel):
        await channel.receive("a")
        await channel.got(1)
        session = await only_session(api)
        nested = json.loads("[" * 200 + "]" * 200)
        await api.created(f"{session}/events", kind="custom", source="system", data=nested)
        about = {"filename": "a.txt", "media_type": "text/plain"}
        file = (await api.post(f"{session}/attachments", params=about, content=b"x")).json()
        files = [{"id": file["id"]}, {"url": "https://files.example/b"}]
        await api.say(session, "Here", attachments=files, **OPERATOR)
        await channel.got(2)
        assert list(channel.sent[1].attachments) == [p.File("a.txt", b"x", "text/plain")]


async def test_no_copy_of_a_customer_stays_when_their_sessions_are_deleted_first(tmp_path):
    channel = Plain()
    async with rest(tmp_path) as api, relaying(tmp_path, api.server.url, channel):

        async def forgotten():
            return not await channel.inbox.has_session("t1")

        await channel.receive("a")
        await channel.got(1)
        await api.delete(await only_session(api))
        await eventually(forgotten)
        await api.delete("/customers/chat:ann")
    with closing(sqlite3.connect(tmp_path / "channels.db")) as store:
        assert "chat:ann" not in "".join(store.iterdump())
