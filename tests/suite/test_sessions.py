import json
import socket

import pytest

import parlant_core as p
from parlant_core.testing import ScriptedModel, ServerError, Suite, call
from parlant_core.testing.steps import AgentMessage, CustomerMessage, checks
from tests.support.model_server import model_server


def case_of(request):
    return json.loads(request.messages[-1].text)


def literal(request):
    """A judge for conditions of the form `say X`."""
    case = case_of(request)
    words = case["requirement"].partition("say ")[2]
    return {"reason": f"I looked for {words}.", "holds": words in case["reply"]}


@pytest.fixture
def judge():
    return ScriptedModel(then=literal)


@pytest.fixture
def suite(server, judge):
    return Suite(server.url, agent_id="support", judge=judge)


async def test_the_judge_sees_each_condition_with_the_whole_conversation(
    suite, server, model, judge
):
    model.steps += ["Hello!", call("find_order", number="7"), "It arrives on Friday."]
    async with suite.session() as session:
        await session.send("Hi")
        response = await session.send("Where is order 7?")
        await response.should(["say Friday", "say arrives"])
    assert response.message == "It arrives on Friday."
    assert response.tool_calls == [call("find_order", number="7")]
    first, second = map(case_of, judge.requests)
    assert second["requirement"] == "The reply should say arrives"
    *talk, tool = first["conversation"]
    assert talk == [{"customer": "Hi"}, {"agent": "Hello!"}, {"customer": "Where is order 7?"}]
    assert tool["result"]["data"] == "Arrives on Friday"
    assert await server.list_sessions() == []


async def test_unmet_conditions_are_all_reported_and_the_session_is_kept(suite, server):
    with pytest.raises(AssertionError) as caught:
        async with suite.session() as session:
            response = await session.send("Hi")
            await response.should(["say Bye", "say Hi", "say Sorry"])
    report = str(caught.value)
    assert "should say Bye\n  Judge: I looked for Bye." in report and "say Sorry" in report
    assert "say Hi" not in report and "You said Hi" in report and response.trace_id in report
    assert [kept.id for kept in await server.list_sessions()] == [session.id]


async def test_should_fails_with_no_judge_and_finds_one_in_the_environment(
    server, judge, monkeypatch
):
    async with Suite(server.url, agent_id="support").session() as session:
        response = await session.send("Hi")
    with pytest.raises(p.SetupError, match="needs a language model"):
        await response.should("say Hi")
    monkeypatch.setenv("PARLANT_MODEL", "canned")
    with pytest.raises(p.SetupError, match="needs a language model"):
        await response.should("say Hi")
    async with model_server(judge) as url:
        monkeypatch.setenv("PARLANT_MODEL", "local")
        monkeypatch.setenv("PARLANT_MODEL_URL", url)
        await response.should("say Hi")
        with pytest.raises(AssertionError, match="say Bye"):
            await response.should("say Bye")


async def test_only_a_clear_verdict_passes(suite, judge):
    async with suite.session() as session:
        response = await session.send("Hi")
    judge.steps += ["Yes!", {"reason": "Fine", "holds": "maybe"}, {}]
    with pytest.raises(p.ModelError, match="no verdict"):
        await response.should("say Hi")
    judge.steps += [p.ModelError("The key is wrong", retryable=False)]
    with pytest.raises(p.ModelError, match="The key is wrong"):
        await response.should("say Hi")
    judge.steps += [p.ModelError("Busy", retry_after=0), '```\n{"reason": "", "holds": true}\n```']
    await response.should("say anything")
    for nothing in ([], " ", ["say Hi", ""]):
        with pytest.raises(ValueError, match="condition"):
            response.should(nothing)


async def test_a_failed_turn_silence_and_a_forgotten_await_all_fail(suite, server, model):
    model.steps += [p.ModelError("Out of credit", retryable=False)]
    async with suite.session() as session:
        with pytest.raises(AssertionError, match="ended as error Out of credit"):
            await session.send("Hi")
        await (await server.get_session(session.id)).update(mode="manual")
        with pytest.raises(AssertionError, match="said nothing"):
            await (await session.send("Hi")).should("not say Bye")
    with pytest.raises(AssertionError, match=r"not awaited.*say Bye"):
        async with suite.session() as session:
            (await session.send("Hi")).should("say Bye").close()


async def test_unfold_tests_each_step_on_the_scripted_history(suite, model):
    steps = [
        CustomerMessage("Hello"),
        AgentMessage("Welcome"),
        CustomerMessage("One"),
        AgentMessage("First answer", should="say Nothing like it"),
        CustomerMessage("Two"),
        CustomerMessage("Three"),
        AgentMessage(should=["say Three"]),
    ]
    async with suite.session() as session:
        with pytest.raises(AssertionError, match=r"(?s)step 4 failed.*Nothing.*step 7 passed"):
            await session.unfold(steps)
    histories = [[(m.role[0], m.text) for m in request.messages] for request in model.requests]
    start = [("u", "Hello"), ("a", "Welcome"), ("u", "One")]
    assert histories == [start, [*start, ("a", "First answer"), ("u", "Two"), ("u", "Three")]]


@pytest.mark.parametrize(
    ("steps", "complaint"),
    [
        ([CustomerMessage("Hi"), AgentMessage("Hello")], "would test nothing"),
        ([AgentMessage("Hello", should="greet")], "CustomerMessage must come before"),
        ([CustomerMessage("Hi"), AgentMessage(should="x"), CustomerMessage("So")], "2 needs text"),
        (["Hi"], "step 1 must be"),
    ],
)
def test_a_script_that_cannot_be_played_is_refused(steps, complaint):
    with pytest.raises((ValueError, TypeError), match=complaint):
        checks(steps)


async def test_a_wrong_key_agent_or_address_is_named(server):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nowhere = f"http://127.0.0.1:{closed.getsockname()[1]}"
        for suite, complaint in [
            (Suite(server.url, agent_id="support", admin_api_key="wrong"), "wants its admin key"),
            (Suite(server.url, agent_id="sales"), "404.*sales"),
            (Suite(nowhere, agent_id="support"), "Is it running"),
        ]:
            with pytest.raises(ServerError, match=complaint):
                async with suite.session():
                    pass
