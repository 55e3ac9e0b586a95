import pytest

import parlant_core as p
from parlant_core.testing import call
from tests.support.engine import shop

STRICT = {"composition_mode": p.CompositionMode.STRICT, "output_mode": p.OutputMode.STREAM}


@p.tool
async def track() -> p.ToolResult:
    return p.ToolResult("ok", canned_response_fields={"day": "[Friday](https://x.example)"})


async def declare(agent):
    await agent.add_canned_response(key="greeting", content="Hello {{ customer.name }}!")
    await agent.create_guideline(
        "Asks about delivery", "Track it", tools=[track], canned_responses=["It comes {{ day }}."]
    )


async def test_a_response_is_an_example_once_a_tool_has_filled_its_fields(tmp_path):
    async with shop(tmp_path, call("track"), "In my own words") as s:
        await declare(s.agent)
        assert await s.say("Where is it?") == "In my own words"
    before, after = (request.text for request in s.model.requests)
    assert "Hello Dana!" in before
    assert "It comes" not in before
    assert "It comes \\[Friday\\]" in after


async def test_strict_mode_sends_only_approved_text(tmp_path):
    steps = ["One moment", call("track")], "It comes never, ha!", "[9]", "[2] [1]"
    async with shop(
        tmp_path, *steps, preamble_config=p.PreambleConfiguration.default(), **STRICT
    ) as s:
        await declare(s.agent)
        await s.say("Where is it?")
        assert await s.replies() == ["Hello Dana!\n\nIt comes \\[Friday\\](https://x.example)."]


@pytest.mark.parametrize("answer", ["[0]", "Free text"])
async def test_strict_mode_falls_back_to_fixed_words(tmp_path, answer):
    async with shop(tmp_path, then=answer, **STRICT) as s:
        await declare(s.agent)
        assert await s.say("Sing") == p.Notices().gave_up


@pytest.mark.parametrize(
    ("message", "reply"),
    [
        ("Hi! Where is my order 5567?", "It is on its way."),
        ("Could I get a refund for the lamp?", "Refunds take five days."),
        (
            "Where is my order, and can I get a refund?",
            "It is on its way.\n\nRefunds take five days.",
        ),
        ("I want to cancel my order", None),
        ("Hello, do you sell gift cards?", None),
        ("Hello!", "Welcome."),
    ],
)
async def test_the_canned_model_answers_a_clear_fit_and_hands_off_the_rest(
    tmp_path, message, reply
):
    async with shop(tmp_path, server_options={"model": "canned"}) as s:
        await s.agent.create_guideline(
            "The customer asks where an order is", "Say", canned_responses=["It is on its way."]
        )
        await s.agent.create_guideline(
            "Money back",
            "Explain",
            signals=["I want a refund"],
            canned_responses=["Refunds take five days."],
        )
        await s.agent.create_guideline(
            "A greeting", signals=["Hello"], canned_responses=["Welcome."]
        )
        assert await s.say(message) == (reply or p.Notices().handed_off)
        assert (await s.stored_session()).mode == ("auto" if reply else "manual")


@pytest.mark.parametrize("text", ["{{ price|round(2) }}", "{{ order-id }}", "{% if late %}Sorry"])
async def test_template_syntax_that_is_no_field_is_refused(tmp_path, text):
    async with shop(tmp_path) as s:
        with pytest.raises(p.SetupError, match="takes only fields"):
            await s.agent.add_canned_response(text)
        with pytest.raises(p.SetupError, match="takes only fields"):
            await s.agent.create_guideline("Asked", "Say", canned_responses=[text])


async def test_dozens_of_responses_are_all_shown(tmp_path):
    async with shop(tmp_path) as s:
        for n in range(40):
            await s.agent.add_canned_response(f"Wording number {n}.")
        await s.say("Hi")
    assert s.requests()[0].text.count("Wording number") == 40
