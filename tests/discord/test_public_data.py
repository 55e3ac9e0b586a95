"""Payloads and request schemas that others recorded and published."""

import json

import jsonschema
import pytest

from parlant_core import File
from parlant_core.channels import Reply
from tests.discord.fake import fake_discord
from tests.discord.harness import running

# The role that mention.json shows the bot holding.
BOT_ROLE = "1460010317240708480"
RECORDED_ORDER = [
    "thread-create",
    "mention",
    "own-message",
    "thread-follow-up",
    "thread-follow-up-2",
    "reaction",
    "role-mention",
]


@pytest.fixture
def recordings(shared):
    folder = shared / "data/chat"
    labels = json.loads((folder / "labels.json").read_text())
    return {
        path.stem: labels[f"discord/{path.name}"] | json.loads(path.read_text())
        for path in (folder / "discord").iterdir()
    }


async def replay(recordings, folder, *, listening):
    """The texts that the agent heard."""
    first = recordings[0]
    server = first["d"]["guild_id"]
    async with fake_discord(bot_id=first["bot_user_id"], bot_role=BOT_ROLE, server=server) as fake:
        threads = {each["d"]["id"] for each in recordings if each["t"] == "THREAD_CREATE"}
        channels = {each["d"].get("parent_id") or each["d"]["channel_id"] for each in recordings}
        for id in channels - threads:
            fake.channel("recorded", id=id)
        async with running(
            fake, folder, answer_all_in=channels - threads if listening else ()
        ) as bot:
            for each in recordings:
                payload = each["d"]
                if each["t"] == "THREAD_CREATE":
                    fake.channel(**payload)
                elif each["t"] == "MESSAGE_CREATE":
                    fake.messages[payload["channel_id"]][payload["id"]] = payload
                fake.gateway.emit(each["t"], payload)
            for id in channels | threads:
                await bot.has_read(id)
            assert await bot.server.list_skipped() == []
            heard = [text for texts in (await bot.heard()).values() for text in texts]
            return sorted(text for text in heard if text != "Still there?")


def labelled(recordings, *actions):
    texts = (each["d"]["content"] for each in recordings if each["action"] in actions)
    return sorted(text.split("> ", 1)[-1] for text in texts)


async def test_a_recorded_conversation_is_handled_as_labelled(recordings, tmp_path):
    assert set(recordings) == {*RECORDED_ORDER, "chatter"}
    conversation = [recordings[name] for name in RECORDED_ORDER]
    heard = await replay(conversation, tmp_path, listening=False)
    assert heard == labelled(conversation, "accept", "if-known-thread")


async def test_recorded_follow_ups_are_ignored_in_a_thread_without_a_session(recordings, tmp_path):
    rest = [recordings[name] for name in RECORDED_ORDER if name != "mention"]
    assert await replay(rest, tmp_path, listening=False) == labelled(rest, "accept")


@pytest.mark.parametrize("listening", [False, True])
async def test_recorded_chatter_counts_only_where_everything_is_answered(
    recordings, tmp_path, listening
):
    chatter = [recordings["chatter"]]
    expected = labelled(chatter, "if-listening") if listening else []
    assert await replay(chatter, tmp_path, listening=listening) == expected


async def test_requests_match_discords_schemas(shared, discord, bot, ana):
    schemas = json.loads((shared / "data/chat/discord-schemas.json").read_text())
    thread = await bot.open_thread(ana)
    discord.rest.fail("create_thread_from_message", 403, 50013)
    bot.mention(ana)
    await bot.replies(discord.general)
    address = bot.channel.destination(thread).address
    await bot.channel.send(Reply(address=address, text="", key="k", attachments=[File("a", b"b")]))
    await bot.channel.edit(
        discord.posts(thread)[0]["id"], Reply(address=address, text="b", key="l")
    )

    # The one known difference: discord.py numbers uploads with integers, not digit strings.
    (upload,) = discord.rest.calls("create_message")[-1].body["attachments"]
    upload["id"] = str(upload["id"])
    for operation in ("create_message", "update_message", "create_thread_from_message"):
        schema = {**schemas["operations"][operation]["schema"], "$defs": schemas["$defs"]}
        assert discord.rest.calls(operation)
        for call in discord.rest.calls(operation):
            jsonschema.Draft202012Validator(schema).validate(call.body)
