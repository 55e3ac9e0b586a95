"""Files in and out."""

import time

import pytest
from yarl import URL

import parlant_core as p
from parlant_adapters.slack.downloads import is_file_host
from parlant_core.adapter_kit.downloads import BYTES_PER_MESSAGE
from parlant_core.channels import Reply
from parlant_core.testing import ScriptedModel, call
from tests.slack.fake_slack import fake_slack
from tests.slack.fake_workspace import ANN_DM, GENERAL


async def test_failure_6_a_message_with_files_reaches_a_tool_which_can_send_one_back(slack, run):
    received = []

    @p.tool
    async def stamp() -> p.ToolResult:
        for file in p.Session.current.interaction.last_customer_message.attachments:
            received.append((file.filename, file.media_type, await file.read()))
        return p.ToolResult(data="ok", attachments=[p.File("out.pdf", b"%PDF", "application/pdf")])

    page = slack.add_file("page.html", b"<html>mine</html>", "text/html")
    stub = {"id": slack.add_file("shared.txt", b"shared")["id"], "file_access": "check_file_info"}
    async with run(ScriptedModel(call("stamp"), "Stamped."), tools=[stamp]) as bot:
        question = await slack.mention("Stamp these", files=[page, stub])
        text, upload = await bot.posted(2)
    assert received == [
        ("page.html", "text/html", b"<html>mine</html>"),
        ("shared.txt", "text/plain", b"shared"),
    ]
    [file] = upload["files"]
    assert (text["text"], upload["thread_ts"]) == ("Stamped.", question["ts"])
    assert (file["name"], slack.files[file["id"]][1]) == ("out.pdf", b"%PDF")
    assert len(slack.calls["download"]) == 2


async def test_a_file_with_no_text_is_answered(slack, run):
    async with run() as bot:
        await slack.say("", channel=ANN_DM, files=[slack.add_file("a.txt", b"a")])
        await bot.posted()
    assert "a.txt" in bot.model.requests[0].text


async def test_failure_7_a_sign_in_page_is_not_taken_for_the_file(slack, run, caplog):
    slack.scopes.remove("files:read")
    async with run() as bot:
        assert "lacks these scopes: files:read" in caplog.text
        await slack.mention("See this", files=[slack.add_file("a.png", b"png", "image/png")])
        [text] = await bot.messages()
    assert text.startswith("See this\n\n[The file a.png is missing: Slack sent a sign-in page")


async def test_files_that_are_too_big_or_fail_cost_neither_the_text_nor_the_others(slack, run):
    broken = slack.add_file("broken.txt", b"x")
    huge = slack.add_file("huge.bin", b"x") | {"size": BYTES_PER_MESSAGE + 1}
    understated = slack.add_file("sly.bin", bytes(BYTES_PER_MESSAGE + 1)) | {"size": 1}
    hidden = {"id": "FOLD", "mode": "hidden_by_limit"}
    slack.fail("download", 404, None, 500)
    async with run() as bot:
        files = [broken, huge, understated, hidden, slack.add_file("fine.txt", b"fine")]
        await slack.mention("See these", files=files)
        await bot.posted()
        [text] = await bot.messages()
    assert text.split("\n\n") == [
        "See these",
        "[The file broken.txt is missing: Slack answered with status 404.]",
        "[The file huge.bin is missing: a message's files may have 25 MiB in all.]",
        "[The file sly.bin is missing: a message's files may have 25 MiB in all.]",
        "[The file FOLD is missing: Slack does not give access to it.]",
    ]
    assert "fine.txt" in bot.model.requests[0].text
    assert len(slack.calls["download"]) == 4


async def test_no_request_and_so_no_token_goes_to_another_origin(slack, run):
    async with fake_slack() as elsewhere, run() as bot:
        external = elsewhere.add_file("external.txt", b"x")
        moved = slack.add_file("moved.txt", b"x")
        moved["url_private"] += f"?moved_to={external['url_private']}"
        await slack.mention("See these", files=[external, moved])
        [text] = await bot.messages()
    assert text.count("it is not on Slack's file host") == 2
    assert not elsewhere.calls


@pytest.mark.parametrize(
    ("url", "api_url", "trusted"),
    [
        ("https://files.slack.com/files-pri/a", "https://slack.com/api/", True),
        ("http://files.slack.com/a", "https://slack.com/api/", False),
        ("https://files.slack.com:8443/a", "https://slack.com/api/", False),
        ("https://files.slack.com.invalid/a", "https://slack.com/api/", False),
        ("https://files.slack.com@other.invalid/a", "https://slack.com/api/", False),
        ("https://files.slack.com/a", "https://proxy.invalid/api/", False),
        ("https://proxy.invalid/a", "https://proxy.invalid/api/", True),
    ],
)
def test_which_addresses_count_as_the_file_host(url, api_url, trusted):
    assert is_file_host(URL(url), URL(api_url)) is trusted


async def test_an_upload_with_a_lost_response_is_found_but_an_earlier_copy_is_not(slack, channel):
    def upload():
        files, address = [p.File("a.pdf", b"%PDF")], {"channel": GENERAL}
        return Reply(
            address=address, text="", key="k", attachments=files, first_tried_at=time.time()
        )

    await channel.send(upload())
    second = upload()
    assert await channel.find_sent(second) is None
    slack.fail("files.completeUploadExternal", "lost")
    with pytest.raises(Exception, match="did not answer"):
        await channel.send(second)
    assert (await channel.find_sent(second)).id == slack.posts[1]["ts"]
