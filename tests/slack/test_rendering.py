"""What Slack receives for the model's Markdown."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from slack_sdk.web.async_client import AsyncWebClient

from parlant_adapters.slack.mrkdwn import render
from parlant_core.channels import Reply
from tests.slack.fake_workspace import GENERAL

HOSTILE = (
    "<!channel> <!here|here> <@UANN> <!subteam^SSTAFF> @here &lt;!everyone&gt; `<!here>` "
    "[a](!channel) [b](@UANN) ![c](<!here>) [<!here>](https://a.invalid/><!here>) https://b.invalid"
    "\n\n```\n<!channel>\n```\n\n| <!here> |\n|-|\n| <@UANN> |"
)


def reply(text, **fields):
    return Reply(address={"channel": GENERAL}, text=text, key="key", **fields)


@pytest.mark.parametrize(
    ("markdown", "mrkdwn"),
    [
        ("**bold**, *slanted*, ~~gone~~, `a<b`", "*bold*, _slanted_, ~gone~, `a&lt;b`"),
        ("# A **big** title\n\nText", "*A big title*\n\nText"),
        ("**two\nlines**", "*two*\n*lines*"),
        ("[Docs](https://a.invalid/?x=1&y=2|3)", "<https://a.invalid/?x=1&amp;y=2%7C3|Docs>"),
        ("See https://a.invalid/_a_b_/c.", "See <https://a.invalid/_a_b_/c>."),
        ("(https://a.invalid/A_(b))", "(<https://a.invalid/A_(b)>)"),
        ("![Chart](https://a.invalid/c.png)", "<https://a.invalid/c.png|Chart>"),
        ("[Returns](/returns)", "Returns (/returns)"),
        ("- a\n  - b\n- c", "• a\n    • b\n• c"),
        ("3. a\n4. b", "3. a\n4. b"),
        ("1. Run:\n   ```sh\n   make\n   ```", "1. Run:\n```\nmake\n```"),
        ("> a\n> > b", "> a\n> \n> b"),
        ("```py\nif a < b:\n    **c**\n```", "```\nif a &lt; b:\n    **c**\n```"),
        ("````\n```\n````", "```\n``\u200b`\n```"),
        ("| a | long |\n|-|-|\n| 100 | x |", "```\na    long\n---  ----\n100  x\n```"),
        ("order_id_7 & 2*3*4, ~5 days", "order_id_7 &amp; 2*3*4, ~5 days"),
        ("| 2*3*4 |\n|-|", "```\n2*3*4\n-----\n```"),
        ("https://a.invalid/__init__.py", "<https://a.invalid/__init__.py>"),
        ("这是**重点**内容", "这是\u200b*重点*\u200b内容"),
        (r"\*not bold\*", "\u00ad*\u00adnot bold*"),
    ],
)
def test_markdown_becomes_mrkdwn(markdown, mrkdwn):
    assert render(markdown) == mrkdwn


PIECES = [
    *"<>!@#|[]()`*_~\\\n &;",
    "here",
    "&lt;",
    "&#60;",
    "https://a.invalid/",
    "```",
    "](",
    "- ",
]


@settings(max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_the_only_live_tokens_are_links(markdown):
    assert "<" not in re.sub(r"<https://[^<>]*>", "", render(markdown))


async def test_failures_16_and_17_model_output_neither_pings_nor_unfurls_on_post_or_edit(
    slack, channel
):
    hostile = reply(HOSTILE, operator="<!channel> @here\nhttps://c.invalid")
    receipt = await channel.send(hostile)
    posted = slack.texts
    await channel.edit(receipt.id, hostile)
    assert slack.texts == posted
    assert "\n&lt;!channel&gt; &lt;!here|here&gt; &lt;@UANN&gt;" in posted[0]
    assert (slack.pings, slack.unfurls) == ([], [])


async def test_the_fake_notices_pings_and_unfurls(slack):
    client = AsyncWebClient(slack.bot_token, base_url=f"{slack.url}/api/")
    client.proxy = None
    posted = await client.chat_postMessage(channel=GENERAL, text="<!here> https://a.invalid")
    await client.chat_update(channel=GENERAL, ts=posted["ts"], text="@channel")
    assert (slack.pings, slack.unfurls) == (["<!here>", "@channel"], ["https://a.invalid"])
    slack.pings.clear()
    slack.unfurls.clear()


@pytest.mark.parametrize("word", ["word", "<&>", "日本語", "😀"])
async def test_every_part_of_a_long_reply_fits_an_edit_and_keeps_its_words(word, slack, channel):
    parts = channel.split(f"{word} " * 2000)
    receipt = await channel.send(reply("#"))
    shown = []
    for part in parts:
        await channel.edit(receipt.id, reply(part, operator="&" * 100))
        shown += slack.texts[0].partition("\n")[2].split()
    assert len(parts) > 1
    assert shown == [render(word)] * 2000
