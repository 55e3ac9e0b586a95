import pytest

import parlant_core as p
from parlant_core.testing import call
from tests.support.engine import holds, shop


@p.tool
async def check_return(order: str) -> bool:
    return True


async def declare(agent, question="Ask for the order number"):
    journey = await agent.create_journey(
        title="Returns", description="Takes a return.", conditions=["They want to return something"]
    )
    ask = await journey.initial_state.transition_to(chat_state=question)
    check = await ask.target.transition_to(tool_state=check_return, id="check")
    yes = await check.target.transition_to(chat_state="Send the label", condition="It is eligible")
    await check.target.transition_to(chat_state="Explain why not", condition="It is too late")
    await yes.target.transition_to(state=p.END_JOURNEY)
    await journey.create_guideline(condition="They are annoyed", action="Offer a supervisor")
    return journey


async def test_a_journey_moves_through_its_states_and_offers_tools_only_at_theirs(tmp_path):
    async with shop(
        tmp_path,
        *(holds(), "Hello"),
        *(holds("Returns", step="1"), "Which order?"),
        *(holds("Returns", step="2"), call("check_return", order="7"), "Here is the label"),
        *(holds("Returns", step="end"), "Goodbye"),
    ) as s:
        journey = await declare(s.agent)
        await s.say("Hi")
        assert "Returns" not in s.requests()[-1].text
        assert "supervisor" not in s.requests()[-1].text

        await s.say("I want to return this")
        assert "You are at step 1" in s.requests()[-1].note
        assert "supervisor" in s.requests()[-1].note
        assert s.offered() == set()

        assert await s.say("Order 7") == "Here is the label"
        assert "was last at step 1" in s.requests("matching")[-1].text
        assert "if It is eligible: step 3; if It is too late: step 4" in s.requests()[-1].note
        assert (await s.events("status"))[-1].data["data"]["journeys"] == {journey.id: "check"}

        await s.say("Thanks")
        assert (await s.report())["journeys"] == {}


async def test_a_customer_can_skip_ahead_change_topic_and_go_back_across_a_restart(tmp_path):
    async with shop(tmp_path, holds("Returns", step=2), "Checking", holds(), "We open at 9") as s:
        await declare(s.agent)
        await s.say("Return order 7")
        assert s.offered() == {"check_return"}
        await s.say("When do you open?")
        assert s.offered() == set()
    async with shop(tmp_path, holds("Returns", step="Step 1"), "Which one, then?") as s:
        await declare(s.agent)
        await s.say("About the return: wrong number")
    assert "was last at step 2" in s.requests("matching")[0].text
    assert "You are at step 1" in s.requests()[0].note


async def test_a_position_at_a_state_that_was_removed_is_dropped(tmp_path):
    async with shop(tmp_path, holds("Returns", step="1"), "Which order?") as s:
        await declare(s.agent)
        await s.say("A return")
    async with shop(tmp_path, holds("Returns", step="99"), "Your receipt?") as s:
        await declare(s.agent, question="Ask for the receipt")
        assert await s.say("Well?") == "Your receipt?"
    assert "was last at" not in s.requests("matching")[0].text
    assert "You are at its beginning" in s.requests()[0].note


async def test_a_malformed_chart_is_refused(tmp_path):
    async with shop(tmp_path) as s:
        start = (await declare(s.agent)).initial_state
        for mistake, cause in [
            (start.transition_to(), "exactly one"),
            (start.transition_to(chat_state="Other"), "lack a condition"),
            (p.END_JOURNEY.transition_to(chat_state="More"), "nothing can follow"),
            (s.agent.create_journey("Empty"), "conditions"),
        ]:
            with pytest.raises(p.SetupError, match=cause):
                await mistake
