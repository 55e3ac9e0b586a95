"""A streamed reply is one message that grows, and ends as exactly the final text."""

from functools import partial

import pytest

from parlant_core.channels import Pacing
from parlant_core.testing import ScriptedModel, eventually

ANSWER = " ".join(f"word{number}" for number in range(30))


@pytest.fixture
def run(run):
    return partial(run, stream=True, pacing=Pacing(edit_seconds=0.1))


async def test_failures_2_and_14_the_draft_becomes_the_reply_with_no_recipient_ids(slack, run):
    async with run(ScriptedModel(ANSWER, chunk_seconds=0.02)) as bot:
        await slack.mention("Hello", team=None)
        await bot.settled()
    assert slack.texts == [ANSWER]
    [draft], edits = slack.calls["chat.postMessage"], slack.calls["chat.update"]
    assert draft["text"] != ANSWER
    assert 2 <= len(edits) < 30
    assert all(ANSWER.startswith(edit["text"]) for edit in edits)


async def test_failure_13_a_stream_whose_edits_fail_still_ends_with_the_whole_text(slack, run):
    slack.fail("chat.update", 429)
    async with run(ScriptedModel(ANSWER, chunk_seconds=0.01)) as bot:
        await slack.mention("Hello")
        await bot.settled()
    assert slack.texts == [ANSWER]
    assert len(slack.calls["chat.update"]) >= 2


async def test_failure_13_a_draft_that_someone_deletes_is_posted_afresh(slack, run):
    async with run(ScriptedModel(ANSWER, chunk_seconds=0.02)) as bot:
        question = await slack.mention("Hello")
        [draft] = await bot.posted()
        slack.messages[question["channel"]].remove(draft)
        await bot.settled()
    assert slack.texts == [ANSWER]


async def test_failure_18_a_stream_past_the_limit_goes_on_in_a_new_message_with_its_fence(
    slack, run
):
    lines = [f"line{number}={'x' * 100}" for number in range(60)]
    model = ScriptedModel("```py\n" + "\n".join(lines) + "\n```", chunk_seconds=0.005)
    async with run(model) as bot:
        await slack.mention("Show me the code")
        await bot.settled()
    assert len(slack.texts) == 2
    assert all(text.startswith("```\n") and text.endswith("\n```") for text in slack.texts)
    assert [line for text in slack.texts for line in text.split("\n")[1:-1]] == lines


async def test_a_newer_message_leaves_no_stale_draft(slack, run):
    model = ScriptedModel(ANSWER * 10, "Both answered.", chunk_seconds=0.02)
    async with run(model) as bot:
        question = await slack.mention("Hello")
        await bot.posted()
        await slack.say("Wait, one more thing", thread=question)
        await eventually(lambda: slack.texts == ["Both answered."])


async def test_a_restart_in_mid_stream_leaves_no_stale_draft(slack, run):
    async with run(ScriptedModel(ANSWER * 10, chunk_seconds=0.02)) as bot:
        await slack.mention("Hello")
        await bot.posted()
    async with run(ScriptedModel("A fresh answer.")):
        await eventually(lambda: slack.texts == ["A fresh answer."])
