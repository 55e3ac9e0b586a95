"""Text and files on their way to the agent, and a tool's files on their way back."""

import parlant_core as p
from parlant_core.testing import ScriptedModel, call
from tests.discord.harness import ANSWER


async def test_mentions_links_and_times_arrive_as_readable_text(discord, start, ana):
    ben, staff = discord.user("Ben"), discord.role("Staff")
    async with start() as bot:
        await bot.open_thread(
            ana,
            f"ask <@{ben['id']}> or <@&{staff}> in <#{discord.general}> <a:wave:12> <t:86400:R> "
            "</help me:3> <https://shop.example/a_b> `<@1>` <@99>",
        )
        assert await bot.heard_from(ana) == [
            "ask @Ben or @Staff in #general :wave: 1970-01-02 00:00 UTC "
            "/help me https://shop.example/a_b `<@1>` @unknown-user"
        ]


async def test_forwards_stickers_and_polls_arrive_as_text(discord, bot, ana):
    forwarded = {"content": "Shipped", "embeds": [{"title": "Order 7", "description": "Friday"}]}
    poll = {"question": {"text": "Which?"}, "answers": [{"poll_media": {"text": "Red"}}]}
    discord.say(discord.dm(ana), ana, "", message_snapshots=[{"message": forwarded}])
    discord.say(discord.dm(ana), ana, "", sticker_items=[{"name": "Wave"}])
    discord.say(discord.dm(ana), ana, "", poll=poll)
    assert await bot.hears(ana, 3) == [
        "Forwarded message:\n> Shipped\n> Order 7\n> Friday",
        "[Sticker: Wave]",
        "[Poll: Which? Red]",
    ]


async def test_a_message_with_files_reaches_a_tool_which_can_attach_one_back(discord, start, ana):
    @p.tool
    async def stamp() -> p.ToolResult:
        (file,) = p.Session.current.interaction.last_customer_message.attachments
        stamped = p.File(f"paid-{file.filename}", await file.read() + b" PAID", file.media_type)
        return p.ToolResult(data=file.media_type, attachments=[stamped])

    bill = discord.attachment("bill.txt", b"7 EUR") | {"content_type": "text/x-bill; charset=utf-8"}
    async with start(ScriptedModel(call("stamp"), "Stamped."), tools=[stamp]) as bot:
        thread = bot.mention(ana, attachments=[bill])["id"]
        assert await bot.replies(thread, 2) == ["Stamped.", ""]
    assert discord.rest.calls("create_message")[-1].files == [("paid-bill.txt", b"7 EUR PAID")]
    assert "text/x-bill" in bot.model.requests[1].text
    assert [call.is_authorized for call in discord.rest.calls("download")] == [False]


async def test_a_missing_or_oversized_file_does_not_lose_the_text(discord, bot, ana):
    gone, huge = discord.attachment("gone.png", b"x"), discord.attachment("huge.mov", b"x")
    del discord.files[gone["id"]]
    question = bot.mention(ana, "See these", attachments=[gone, huge | {"size": 2**29}])
    assert await bot.replies(question["id"]) == [ANSWER]
    assert await bot.heard_from(ana) == [
        "See these\n[The file gone.png is missing: the download failed.]"
        "\n[The file huge.mov is missing: a message's files may have 25 MiB in all.]"
    ]
    assert huge["id"] not in [call.path["file"] for call in discord.rest.calls("download")]


async def test_a_bystanders_files_are_not_downloaded(discord, bot, ana):
    thread = await bot.open_thread(ana)
    discord.say(thread, discord.user("Ben"), "", attachments=[discord.attachment("a.gif", b"x")])
    await bot.has_read(thread)
    assert not discord.rest.calls("download")
