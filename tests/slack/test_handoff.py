"""People take a thread over and give it back."""

import aiohttp
import pytest

import parlant_core as p
from parlant_core.testing import ScriptedModel, call, eventually
from tests.slack.fake_workspace import ANN, ANN_DM, BOB, BOT, GENERAL, OLIVE, STAFF, TEAM


async def modes(bot):
    return [session.mode for session in await bot.sessions()]


@pytest.mark.parametrize("operators", [[OLIVE], [STAFF]], ids=["user", "group"])
async def test_an_operator_takes_a_thread_over_and_gives_it_back(operators, slack, run):
    async with run(operators=operators) as bot:
        question = await slack.mention("Hello")
        await slack.mention("Me too", user=BOB, thread=question)
        await bot.posted(2)
        await slack.say("I will refund you", user=OLIVE, thread=question)
        assert await modes(bot) == ["manual", "manual"]
        assert await bot.messages("human_agent") == ["I will refund you"] * 2

        await slack.say("When?", thread=question)
        await slack.say("!agent", user=BOB, thread=question)
        assert await modes(bot) == ["manual", "manual"]
        assert len(bot.model.requests) == 2

        command = await slack.say(" !Agent ", user=OLIVE, thread=question)
        assert await modes(bot) == ["auto", "auto"]
        assert (command["ts"], "white_check_mark") in slack.reactions
        await bot.posted(4)
    assert slack.texts == ["Happy to help."] * 4
    [prompt] = [request.text for request in bot.model.requests if "When?" in request.text]
    assert "I will refund you" in prompt
    assert "!Agent" not in prompt


async def test_the_command_is_configurable_and_a_redelivery_does_not_undo_a_takeover(slack, run):
    async with run(operators=[OLIVE], give_back_command="bot, go on") as bot:
        question = await slack.mention("Hello")
        await slack.say("!agent", user=OLIVE, thread=question)
        assert await modes(bot) == ["manual"]
        command = await slack.say("bot, go on", user=OLIVE, thread=question)
        assert await modes(bot) == ["auto"]
        await slack.say("Mine again", user=OLIVE, thread=question)
        assert await slack.events.deliver(slack.payloads(command)[0], retry=1)
        assert await modes(bot) == ["manual"]


async def test_an_operator_who_mentions_the_bot_is_a_customer(slack, run):
    async with run(operators=[OLIVE]) as bot:
        question = await slack.mention("A question of my own", user=OLIVE)
        await slack.say("And a follow-up", user=OLIVE, thread=question)
        await slack.say("And a DM", user=OLIVE, channel=ANN_DM)
        assert len(await bot.messages()) == 3
        assert await modes(bot) == ["auto", "auto"]


async def test_an_operator_who_asked_the_bot_in_a_customers_thread_can_still_take_over(slack, run):
    async with run(operators=[OLIVE]) as bot:
        question = await slack.mention("Hello")
        await slack.mention("What is our policy?", user=OLIVE, thread=question)
        assert await modes(bot) == ["auto", "auto"]
        await slack.say("Ann, I have this", user=OLIVE, thread=question)
        assert await modes(bot) == ["manual", "manual"]


async def test_a_takeover_while_offline_is_caught_up(slack, run):
    async with run(operators=[OLIVE]) as bot:
        question = await slack.mention("Hello")
        await bot.settled()
    slack.write("I have this", user=OLIVE, thread=question)
    slack.write("Thanks", thread=question)
    async with run(operators=[OLIVE]) as bot:
        await bot.heard(2)
        assert await modes(bot) == ["manual"]


async def test_a_tool_hands_off_with_a_notice_in_the_thread_and_a_link_for_the_team(slack, run):
    @p.tool
    async def escalate() -> p.ToolResult:
        return p.ToolResult(data="ok", control={"mode": "manual"})

    slack.users[ANN] = "<!channel> [Ann](https://evil.invalid)"
    model = ScriptedModel(call("escalate"), then="One moment.")
    async with run(model, tools=[escalate], handoff_to=TEAM) as bot:
        question = await slack.mention("&lt;!here&gt; I want a person")
        await eventually(lambda: {post["channel"] for post in slack.posts} == {GENERAL, TEAM})
        assert await modes(bot) == ["manual"]
    [notice] = [post["text"] for post in slack.posts if post["channel"] == TEAM]
    link = f"https://example.slack.invalid/archives/{GENERAL}/p{question['ts'].replace('.', '')}"
    assert f"<{link}" in notice
    assert "&lt;!channel&gt;" in notice
    assert "|Ann>" not in notice


async def test_a_dm_that_nobody_could_see_stays_with_the_agent(slack, run):
    model = ScriptedModel(call("hand_off", reason="Wants a person"), then="Still here.")
    async with run(model) as bot:
        await slack.say("I want a person", channel=ANN_DM)
        await bot.settled()
        assert await modes(bot) == ["auto"]
        assert slack.posts


async def test_a_message_posted_through_the_api_reaches_the_thread_under_its_authors_name(
    slack, run
):
    async with run() as bot, aiohttp.ClientSession() as http:
        question = await slack.say(f"<@{BOT}> Hello")
        await bot.posted()
        [session] = await bot.sessions()
        event = {
            "kind": "message",
            "source": "human_agent",
            "message": "I am on it",
            "participant": {"display_name": "Olive <!here>"},
        }
        response = await http.post(f"{bot.server.url}/sessions/{session.id}/events", json=event)
        assert response.ok
        post = (await bot.posted(2))[1]
    assert post["text"] == "*Olive &lt;!here&gt;:*\nI am on it"
    assert post["thread_ts"] == question["ts"]
