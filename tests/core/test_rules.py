import pytest

import parlant_core as p
from parlant_core.testing import call
from tests.support.engine import WordEmbedder, holds, shop


def make_tool(name, ran=None, **options):
    async def run() -> str:
        if ran is not None:
            ran.append(name)
        return "done"

    return p.tool(name=name, **options)(run)


async def add_topics(agent, count, with_tools=0):
    for n in range(count):
        extras = {"tools": [make_tool(f"tool_{n}")], "labels": [f"l{n}"]} if n < with_tools else {}
        await agent.create_guideline(
            f"The customer asks about subject{n}", f"Explain policy{n} in full", **extras
        )


@pytest.mark.parametrize("count", [10, 100, 1000])
async def test_plain_rules_cost_one_request_however_many_there_are(tmp_path, count):
    embedder = WordEmbedder()
    async with shop(tmp_path, server_options={"embedder": embedder}) as s:
        await add_topics(s.agent, count)
        await s.server.start()
        assert not s.model.requests
        await s.say("Tell me about subject7")
        await s.say("And subject3?")
    first, second = s.model.requests
    assert "policy7 " in first.text
    assert "policy3 " in second.text
    assert "policy7 " in second.text
    assert bool(embedder.embedded) == (count == 1000)
    assert first.instructions == second.instructions
    assert second.messages[: len(first.messages)] == first.messages
    assert len(second.text) < 10_000


@pytest.mark.parametrize("count", [10, 100, 1000])
async def test_rules_with_tools_labels_and_dependants_add_one_request(tmp_path, count):
    async with shop(tmp_path, holds("subject7"), call("tool_7"), "Done") as s:
        await add_topics(s.agent, count, with_tools=min(50, count))
        seventh = (await s.agent.discover("subject7", limit=1))[0]
        await s.agent.create_guideline(
            "They ask about subject7 fees", "Waive", dependencies=[seventh]
        )
        assert await s.say("Tell me about subject7 fees") == "Done"
        assert "l7" in (await s.stored_session()).labels
    assert [request.route for request in s.model.requests] == ["matching", "react", "react"]
    assert "Waive" in s.requests()[0].note


async def test_a_plain_rule_with_a_tool_costs_one_request_per_round(tmp_path):
    async with shop(tmp_path, call("look"), call("look"), "Done") as s:
        await s.agent.create_guideline("Asked", "Look", tools=[make_tool("look")])
        await s.say("Look")
    assert [request.route for request in s.model.requests] == ["react"] * 3


async def test_a_tool_cannot_run_while_its_rule_is_out_of_play(tmp_path):
    ran = []
    steps = holds(), call("wipe"), "No", holds("deletion"), call("wipe"), "Yes"
    async with shop(tmp_path, *steps) as s:
        wipe = make_tool("wipe", ran)
        await s.agent.create_guideline("Asks for deletion", "Wipe", tools=[wipe], labels=["gdpr"])
        await s.say("Hello")
        assert (s.offered(), ran, list((await s.stored_session()).labels)) == (set(), [], [])
        await s.say("Delete me")
        assert (s.offered(), ran) == ({"wipe"}, ["wipe"])
        assert "These apply now:\n- When Asks for deletion" in s.requests()[-1].note
        [verdict] = (await s.report())["verdicts"]
    assert (verdict["holds"], verdict["reason"]) == (True, "they said so")


async def test_a_dependency_is_met_by_a_match_earlier_in_the_session(tmp_path):
    async def declare(s):
        adult = await s.agent.create_observation("They confirm their age")
        wine = await s.agent.create_guideline("They ask for wine", "Suggest a red")
        await wine.depend_on(adult)

    async with shop(tmp_path, holds(), "OK", holds("age"), "OK") as s:
        await declare(s)
        await s.say("Wine?")
        assert "Suggest a red" not in s.requests()[-1].text
        await s.say("I am 40")
    async with shop(tmp_path, holds(), "OK") as s:
        await declare(s)
        await s.say("Wine?")
    assert "Suggest a red" in s.requests()[-1].text


@pytest.mark.parametrize(("relation", "shown"), [("depend_on", False), ("depend_on_any", True)])
async def test_one_of_two_prerequisites_meets_only_depend_on_any(tmp_path, relation, shown):
    async with shop(tmp_path, holds("first"), "OK") as s:
        both = [await s.agent.create_observation(text) for text in ("first", "second")]
        await getattr(await s.agent.create_guideline("Asked", "Reveal it"), relation)(*both)
        await s.say("Hi")
    assert ("Reveal it" in s.requests()[-1].text) == shown


async def test_entailment_is_transitive(tmp_path):
    async with shop(tmp_path, holds("angry"), "OK") as s:
        angry = await s.agent.create_observation("They are angry")
        soothe = await s.agent.create_guideline("They need soothing", "Apologise")
        gift = await s.agent.create_guideline("A gift is due", "Give a coupon", labels=["coupon"])
        await angry.entail(soothe)
        await soothe.entail(gift)
        await s.say("Outrageous!")
        assert list((await s.stored_session()).labels) == ["coupon"]
    assert "Give a coupon" in s.requests()[-1].note


async def test_an_excluded_rule_vanishes_with_its_tools_and_its_effects(tmp_path):
    async with shop(tmp_path, holds("fraud", "refund"), "OK", holds("refund"), "OK") as s:
        fraud = await s.agent.create_observation("Signs of fraud")
        refund = await s.agent.create_guideline(
            "Wants a refund", "Pay it back", tools=[make_tool("pay")], except_when=[fraud]
        )
        await refund.entail(await s.agent.create_observation("Money moved", labels=["paid"]))
        await s.say("Refund to another card")
        assert "Pay it back" not in s.requests()[-1].text
        assert (s.offered(), list((await s.stored_session()).labels)) == (set(), [])
        await s.say("Fine, the same card")
        assert (s.offered(), list((await s.stored_session()).labels)) == ({"pay"}, ["paid"])


async def test_an_overridden_rule_is_named_as_such_and_loses_its_tools(tmp_path):
    async with shop(tmp_path, holds("upset"), "OK") as s:
        upsell = await s.agent.create_guideline("They buy", "Upsell", tools=[make_tool("offer")])
        calm = await s.agent.create_guideline("They are upset", "Only listen")
        await calm.prioritize_over(upsell)
        await s.say("I'll buy, but I'm furious")
    assert '"They buy" yields to "They are upset"' in s.requests()[-1].note
    assert s.offered() == set()


async def test_an_ambiguous_request_gets_a_question_in_place_of_either_flow(tmp_path):
    async with shop(tmp_path, holds("vague", "Billing", "Repairs"), "Which?") as s:
        flows = [
            await s.agent.create_journey(t, conditions=["A problem"])
            for t in ("Billing", "Repairs")
        ]
        await flows[0].initial_state.transition_to(chat_state="Ask for the invoice")
        await (await s.agent.create_observation("The problem is vague")).disambiguate(flows)
        await s.say("I have a problem")
    assert "Ask which of these is meant: Billing; or Repairs" in s.requests()[-1].note
    assert "invoice" not in s.requests()[-1].text


@pytest.mark.parametrize("relation", ["entail", "depend_on", "exclude", "prioritize_over"])
async def test_a_cycle_is_refused_at_declaration(tmp_path, relation):
    async with shop(tmp_path) as s:
        a, b, c = [await s.agent.create_observation(name) for name in "abc"]
        await getattr(a, relation)(b)
        await getattr(b, relation)(c)
        for source, target in ((c, a), (a, a)):
            with pytest.raises(p.SetupError, match="cycle"):
                await getattr(source, relation)(target)


async def test_mistaken_declarations_name_their_cause(tmp_path):
    async with shop(tmp_path) as s:
        rule = await s.agent.create_guideline("a", "b", tools=[make_tool("same")])
        dependant = await s.agent.create_guideline("c", "d", dependencies=[rule])
        foreign = await (await s.server.create_agent("Other")).create_observation("x")
        for mistake, cause in [
            (s.agent.create_guideline("a", "b"), "declared twice"),
            (s.agent.create_guideline("e"), "needs an action"),
            (s.agent.create_guideline("e", "f", signal=["x"]), "no option 'signal'"),
            (s.agent.create_guideline("e", "f", signals="one"), "list of strings"),
            (s.agent.create_guideline("e", "f", tools=[print]), "add @p.tool"),
            (s.agent.create_guideline("e", "f", tools=[make_tool("same")]), "another tool"),
            (s.agent.create_guideline("e", "f", tools=make_tool("one")), "takes a list"),
            (s.agent.create_guideline("e", "f", labels=[p.Weight.LOW]), "list of strings"),
            (s.agent.create_guideline("e", "f", trigger_effort="high"), "p.Effort"),
            (rule.entail(foreign), "not a rule of this agent"),
            (dependant.exclude(rule), "cycle"),
        ]:
            with pytest.raises(p.SetupError, match=cause):
                await mistake


async def test_code_decides_without_a_request_and_handlers_fire(tmp_path):
    fired = []

    async def note(context, rule):
        fired.append((rule.id, context.customer.id))

    async with shop(tmp_path) as s:
        vip = await s.server.create_group("VIP")
        member = await s.agent.create_observation(
            "Is a VIP", id="vip", evaluation_func=vip.includes_current_customer, on_matched=note
        )
        await s.agent.create_policy(
            "Offer the lounge", id="l", dependencies=[member], on_discovered=note
        )
        await s.say("Hi")
        assert "lounge" not in s.requests()[-1].text
        await (await s.server.get_customer("dana")).groups.add(vip)
        await s.say("Hi")
    assert "lounge" in s.requests()[-1].text
    assert len(s.model.requests) == 2
    assert fired == [("l", "dana"), ("vip", "dana")]


async def test_heavy_rules_are_always_shown_and_stale_finds_are_pruned(tmp_path):
    async with shop(tmp_path, rule_budget=6000) as s:
        for n in range(300):
            await s.agent.create_guideline(f"kind{n // 10} item{n}", f"Explain policy{n} in full")
        await s.agent.create_guideline("Legal threats", "Admit nothing", weight=p.Weight.HIGH)
        for kind in range(9):
            await s.say(f"kind{kind}")
        found = (await s.report())["discovered"]
    assert all("[firm] When Legal threats" in r.instructions[0] for r in s.model.requests)
    assert "policy0 " in s.model.requests[1].note
    assert "policy0 " not in s.model.requests[-1].note
    assert s.model.requests[-1].note.count("Explain") == 30
    assert found[0]["rule"].startswith("kind8")
    assert found[0]["score"] >= found[-1]["score"]


async def test_the_model_can_search_for_a_rule_that_discovery_missed(tmp_path):
    ran = []
    steps = call("search_rules", query="cancel subscription"), call("cancel"), "Erledigt"
    async with shop(tmp_path, *steps, rule_budget=3000) as s:
        await add_topics(s.agent, 300)
        await s.agent.create_guideline(
            "cancel subscription", "End it", tools=[make_tool("cancel", ran)]
        )
        assert await s.say("Abo kündigen, asks the customer about subject1") == "Erledigt"
    assert "End it" not in s.model.requests[0].text
    assert "End it" in s.model.requests[1].note
    assert ran == ["cancel"]


async def test_a_large_glossary_shows_the_terms_that_come_up(tmp_path):
    async with shop(tmp_path) as s:
        await s.agent.create_term(name="SKU", description="A stock code", synonyms=["item number"])
        await s.say("Hi")
        assert "SKU (also: item number): A stock code" in s.requests()[-1].instructions[0]
        for n in range(200):
            await s.agent.create_term(f"Term{n}x", f"The meaning of term number {n}")
        await s.say("What is my Item Number?")
    assert "A stock code" in s.requests()[-1].note
    assert "meaning of" not in s.requests()[-1].text


async def test_one_prompt_section_can_be_replaced_and_the_judge_swapped(tmp_path):
    class Always(p.Judge):
        async def judge(self, context, rules, positions):
            return {rule: p.RuleEvaluation(is_relevant=True) for rule in rules}

    prompts = {p.PromptSection.IDENTITY: "You are a pirate.", p.PromptSection.RULES: str.upper}
    async with shop(tmp_path, prompts=prompts) as s:
        s.server.container[p.Judge] = Always()
        with pytest.raises(TypeError, match="Reviewer"):
            s.server.container[p.Reviewer] = Always()
        await s.agent.create_guideline("Greeted", "Say ahoy", labels=["greeted"])
        await s.say("Hi")
        assert list((await s.stored_session()).labels) == ["greeted"]
    [request] = s.model.requests
    assert request.text.startswith("You are a pirate.\n\nWrite your next message")
    assert "SAY AHOY" in request.text


async def test_a_dependency_on_code_lapses_when_the_code_says_no(tmp_path):
    answers = iter([True, False])
    async with shop(tmp_path) as s:
        login = await s.agent.create_observation(
            "Logged in", evaluation_func=lambda *_: next(answers)
        )
        await s.agent.create_guideline(
            "Asked", "Pay", tools=[make_tool("pay")], dependencies=[login]
        )
        await s.say("Hi")
        assert s.offered() == {"pay"}
        await s.say("Hi")
        assert s.offered() == set()


async def test_an_overridden_journey_takes_its_guidelines_tools_with_it(tmp_path):
    async with shop(tmp_path, holds("fraud", "Refunds"), "OK") as s:
        journey = await s.agent.create_journey("Refunds", conditions=["Wants money"])
        await journey.create_guideline("Agreed", "Pay", tools=[make_tool("pay")])
        await (await s.agent.create_observation("Signs of fraud")).prioritize_over(journey)
        await s.say("Hi")
    assert s.offered() == set()


async def test_a_tool_result_can_bring_a_rule_into_play(tmp_path):
    ran = []
    steps = holds(), call("track"), call("replace"), holds("lost"), "Replaced"
    async with shop(tmp_path, *steps) as s:
        await s.agent.create_guideline("Asked", "Track", tools=[make_tool("track", ran)])
        await s.agent.create_guideline(
            "It is lost", "Replace", tools=[make_tool("replace", ran)], labels=["lost"]
        )
        assert await s.say("Where is it?") == "Replaced"
    assert ran == ["track", "replace"]
    assert "Tool track({}) returned" in s.requests("matching")[1].text


async def test_a_rule_that_hundreds_entail_does_not_bring_them_all_to_the_judge(tmp_path):
    async with shop(tmp_path, holds("item77"), rule_budget=500) as s:
        escalate = await s.agent.create_guideline("It needs escalating", "Promise a call")
        for n in range(300):
            await (await s.agent.create_guideline(f"Asks about item{n}", "Help")).entail(escalate)
        await s.say("What about item77?")
    assert s.requests("matching")[0].text.count("Asks about") <= 10
    assert "Promise a call" in s.requests()[0].note.partition("These apply now")[2]


async def test_a_discovered_journey_brings_its_own_guidelines(tmp_path):
    async with shop(tmp_path, holds("Returns", step="1"), rule_budget=500) as s:
        for n in range(100):
            await s.agent.create_guideline(f"I want item{n}", "Help")
        returns = await s.agent.create_journey("Returns", conditions=["return a lamp"])
        await returns.initial_state.transition_to(chat_state="Ask which")
        await returns.create_guideline("It was a gift", "Never tell the price")
        await s.say("I want to return a lamp")
    assert "Never tell the price" in s.requests()[0].note


async def test_slips_in_a_declaration_are_named(tmp_path):
    async with shop(tmp_path) as s:
        slips = {
            "one string each": s.agent.create_guideline(["a", "b"], "Do"),
            "evaluation_func takes": s.agent.create_guideline("a", "Do", evaluation_func=True),
            "groups takes a list": s.server.create_customer("Lee", groups="vip"),
            "labels takes a list": s.server.create_session(s.agent.id, labels="vip"),
            "preamble_config takes": s.server.create_agent(
                "Other", preamble_config=p.PreambleConfiguration.encourage
            ),
        }
        for cause, declaring in slips.items():
            with pytest.raises(p.SetupError, match=cause):
                await declaring
