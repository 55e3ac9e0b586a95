"""Operators, the give-back command and notices."""

import httpx
import pytest

import parlant_core as p
from parlant_adapters.discord.intake import GIVEN_BACK
from parlant_core.testing import ScriptedModel, call
from tests.discord.harness import ANSWER


@pytest.fixture
def staff(discord):
    return discord.role("Staff")


@pytest.fixture
def olga(discord, staff):
    return discord.user("Olga", roles=[staff])


@pytest.mark.parametrize("named_by", ["user", "role"])
async def test_an_operator_takes_a_thread_over_and_gives_it_back(
    discord, start, ana, olga, staff, named_by
):
    options = {"operators": olga["id"]} if named_by == "user" else {"operator_roles": staff}
    async with start(**options) as bot:
        thread = await bot.open_thread(ana)
        discord.say(thread, olga, "I have refunded you.")
        await bot.reaches_modes("manual")
        discord.say(thread, ana, "When will it arrive?")
        await bot.hears(ana, 2)
        assert discord.texts(thread) == [ANSWER]

        discord.say(thread, olga, " !Agent ")
        assert sorted(await bot.replies(thread, 3)) == sorted([ANSWER, ANSWER, GIVEN_BACK])
        assert await bot.modes() == ["auto"]
        assert list((await bot.heard("human_agent")).values()) == [["I have refunded you."]]
        assert len(bot.model.requests) == 2
        assert "I have refunded you." in bot.model.requests[1].text


async def test_a_takeover_covers_every_session_and_only_an_operator_ends_it(
    discord, start, ana, olga
):
    async with start(operators=[olga["id"]], give_back_command="!bot") as bot:
        thread = await bot.open_thread(ana)
        bot.mention(discord.user("Ben"), channel=thread)
        await bot.replies(thread, 2)
        discord.say(thread, olga, "Not quite", discord.posts(thread)[0])
        discord.say(thread, olga, "!agent")
        discord.say(thread, ana, "!bot")
        await bot.hears(ana, 2)
        assert await bot.modes() == ["manual", "manual"]
        discord.say(thread, olga, "`!bot`")  # As copied from a manual.
        await bot.reaches_modes("auto", "auto")


async def test_an_operator_who_mentions_the_bot_is_a_customer(discord, start, olga, staff):
    async with start(operator_roles=[staff]) as bot:
        thread = await bot.open_thread(olga)
        discord.say(thread, olga, "One more thing")
        assert await bot.replies(thread, 2) == [ANSWER, ANSWER]
        assert await bot.modes() == ["auto"]


async def test_an_operator_who_asked_the_bot_in_a_customers_thread_can_still_take_over(
    discord, start, ana, olga, staff
):
    async with start(operator_roles=[staff]) as bot:
        thread = await bot.open_thread(ana)
        bot.mention(olga, "What is the policy?", thread)
        await bot.replies(thread, 2)
        discord.say(thread, olga, "I will handle this.")
        await bot.reaches_modes("manual", "manual")


async def test_an_operators_message_sent_while_offline_is_known_by_their_role(
    discord, start, ana, olga, staff
):
    async with start(operator_roles=[staff]) as bot:
        thread = await bot.open_thread(ana)
    discord.say(thread, olga, "I will handle this.")
    async with start(operator_roles=[staff]) as bot:
        await bot.reaches_modes("manual")


async def test_without_a_thread_an_operator_takes_over_by_replying(discord, start, ana, olga):
    discord.permissions.remove("create_threads")
    async with start(operators=olga["id"]) as bot:
        question = bot.mention(ana)
        await bot.replies(discord.general)
        answer = discord.say(discord.general, olga, "Let me look.", question)
        await bot.reaches_modes("manual")
        discord.say(discord.general, olga, "!agent", answer)
        await bot.reaches_modes("auto")


async def test_a_tools_handoff_shows_in_the_thread_and_tells_the_team(discord, start):
    @p.tool
    async def escalate() -> p.ToolResult:
        return p.ToolResult(data="Passed on", control={"mode": "manual"})

    team = discord.channel("team")
    model = ScriptedModel(call("escalate"), then=ANSWER)
    async with start(model, tools=[escalate], team=team) as bot:
        thread = bot.mention(discord.user("@everyone https://a.example"))["id"]
        (notice,) = await bot.replies(team)
        assert f"https://discord.com/channels/{discord.server}/{thread}" in notice
        assert await bot.replies(thread)
        assert await bot.modes() == ["manual"]


async def test_a_human_agents_message_from_the_api_is_delivered_under_their_name(discord, bot, ana):
    thread = await bot.open_thread(ana)
    (session,) = await bot.server.list_sessions()
    event = {"kind": "message", "source": "human_agent", "message": "Refunded."}
    event["participant"] = {"display_name": "Olga"}
    async with httpx.AsyncClient(base_url=bot.server.url, trust_env=False, verify=False) as api:
        (await api.post(f"/sessions/{session.id}/events", json=event)).raise_for_status()
    assert await bot.replies(thread, 2) == [ANSWER, "**Olga**:\nRefunded."]
