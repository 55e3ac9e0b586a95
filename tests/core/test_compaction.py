"""What a summary may replace, and how often one is needed."""

import pytest

import parlant_core as p
from parlant_core.testing import call
from tests.support.engine import shop


def small_model(request):
    if len(request.text) > 8_000:
        return p.ModelError("too long", too_long=True)
    return "They have order 77." if request.route == "compaction" else "Noted"


async def test_a_message_that_awaits_a_reply_is_never_shed_to_make_room(tmp_path):
    async with shop(tmp_path, then=small_model) as s:
        await s.store.post_message(s.session.id, "Cancel it. The log: " + "error\n" * 2_000)
        assert await s.say("Thanks in advance!") == p.Notices().failed
        assert await s.say("Please cancel it") == "Noted"


async def test_what_is_too_long_to_summarise_does_not_erase_the_earlier_summary(tmp_path):
    async with shop(tmp_path, then=small_model) as s:
        await s.say("My order is 77")
        await s.say("error\n" * 2_000)
        assert await s.say("So, my order?") == "Noted"
    assert "They have order 77." in s.requests()[-1].text


@pytest.mark.parametrize(
    "result", [p.ToolResult("заказ " * 100), p.ToolResult("ok", metadata={"chart": "A" * 9_000})]
)
async def test_only_what_the_model_sees_counts_towards_a_summary(tmp_path, result):
    @p.tool
    async def look():
        return result

    due = []

    async with shop(tmp_path, call("look"), "Here", call("look"), "Here") as s:
        compacter = p.Compacter(token_thresholds={p.Effort.MEDIUM: 500})
        s.hooks.on_preparing.append(lambda context, *_: due.append(compacter.is_due(context)))
        await s.agent.create_guideline("Asked", "Look", tools=[look])
        for text in ("One", "Two", "Three"):
            await s.say(text)
    assert due == [False] * 3
