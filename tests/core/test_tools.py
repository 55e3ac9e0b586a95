import asyncio
import datetime
import enum
import json
import sqlite3
import threading
from contextlib import closing
from typing import Annotated

import numpy
import pydantic
import pytest

import parlant_core as p
from parlant_core.testing import call, eventually
from tests.support.engine import Gate, shop


def results(request):
    return [json.loads(m.text) for m in request.messages if m.role == "tool"]


class Size(enum.Enum):
    SMALL = "small"


async def test_the_schema_comes_from_hints_and_arguments_arrive_typed(store):
    got = []

    @p.tool
    async def book(
        context: p.ToolContext,
        day: datetime.date,
        size: Size,
        schema: Annotated[str, pydantic.Field(description="Seat plan")],
        seats: int = 2,
    ) -> p.ToolResult:
        """Book a table."""
        got.append((context.customer_id, context.agent_id, day, size, schema, seats))
        return p.ToolResult(data={"day": day, "price": float("nan")})

    async with shop(store, call("book", day="2027-03-01", size="small", schema=5), "Booked") as s:
        await s.agent.create_guideline("Asked to book", "Book", tools=[book])
        assert await s.say("Book it") == "Booked"
        [event] = await s.events("tool")

    [spec] = s.model.requests[0].tools
    assert spec.description == "Book a table."
    assert spec.parameters["required"] == ["day", "size", "schema"]
    assert spec.parameters["properties"]["schema"] == {"type": "string", "description": "Seat plan"}
    assert got == [("dana", "support", datetime.date(2027, 3, 1), Size.SMALL, "5", 2)]
    assert results(s.model.requests[1]) == [{"day": "2027-03-01", "price": None}]
    assert event.data["tool_calls"][0]["tool_id"] == "book"


@pytest.mark.parametrize(
    ("made", "told"),
    [
        (call("divide", by="many"), "by: Input should be a valid integer"),
        (call("divide"), "by: Field required"),
        (call("divide", by=1, extra=1), "extra: Extra inputs"),
        (p.ToolCall("divide", "{broken"), "not a JSON object"),
        (call("other"), "no such tool"),
        (call("divide", by=0), "ZeroDivisionError"),
        (call("divide", by=-1), "timed out after 0.05 seconds"),
        (call("divide", by=-2), "CancelledError"),
    ],
)
async def test_a_call_that_goes_wrong_is_explained_to_the_model(store, made, told):
    @p.tool(timeout=0.05)
    async def divide(by: int) -> float:
        if by == -2:
            raise asyncio.CancelledError
        await asyncio.sleep(10 if by < 0 else 0)
        return 1 / by

    async with shop(store, made, "Sorry") as s:
        await s.agent.create_guideline("Asked", "Divide", tools=[divide])
        assert await s.say("Divide") == "Sorry"
    assert told in results(s.model.requests[1])[0]["error"]


def test_a_tool_that_cannot_be_described_is_refused_by_name():
    async def untyped(number): ...

    async def odd(lock: asyncio.Lock): ...

    with pytest.raises(p.SetupError, match="'number' of the tool untyped needs a type hint"):
        p.tool(untyped)
    with pytest.raises(p.SetupError, match="cannot describe the tool odd"):
        p.tool(odd)


async def test_a_running_tool_finishes_and_the_restarted_turn_reuses_its_result(store):
    gate, ids = Gate("refunded"), []

    @p.tool
    async def refund(order: str) -> str:
        ids.append(p.ToolContext.current.call_id)
        return await gate()

    again = call("refund", order="7")
    async with shop(store, again, again, "Refunded") as s:
        await s.agent.create_guideline("Asked", "Refund", tools=[refund])
        await s.post("Refund 7")
        await gate.reached.wait()
        await s.post("Quickly!")
        gate.opened.set()
        assert await s.ended(2) == ["cancelled", "ready"]
        [event] = await s.events("tool")
    assert ids == [event.data["tool_calls"][0]["id"]]
    assert results(s.model.requests[1]) == ["refunded"]
    assert results(s.model.requests[2]) == ["refunded", "refunded"]


async def test_a_doubled_call_runs_once_and_a_deliberate_repeat_runs_again(store):
    counter = iter(range(1, 9))

    @p.tool
    def balance() -> int:
        return next(counter)

    check = call("balance")
    async with shop(store, [check, check], check, "Done", check, "Done") as s:
        await s.agent.create_guideline("Asked", "Check", tools=[balance])
        await s.say("Check twice")
        await s.say("And once more")
    assert results(s.model.requests[2]) == [1, 1, 2]
    assert results(s.model.requests[4]) == [1, 2, 3]


async def test_a_tool_reads_the_live_turn(store):
    seen = {}

    @p.tool
    async def inspect() -> None:
        session, customer, server = p.Session.current, p.Customer.current, p.Server.current
        await (await server.get_customer("dana")).metadata.set("plan", "gold")
        seen["plans"] = customer.metadata["plan"], await customer.metadata.get("plan")
        last = session.interaction.last_customer_message
        seen["last"] = last.text, [file.url for file in last.attachments]
        seen["who"] = p.Agent.current.name, customer.kind, customer.is_persona
        seen["effort"] = session.effort >= p.Effort.HIGH, session.mode
        vip = await server.get_group("vip")
        await customer.groups.add(vip, "beta")
        await customer.groups.remove("beta")
        seen["groups"] = vip in customer.groups, "vip" in customer.groups, customer.groups[0].name
        await session.metadata.set("ticket", 12)
        await session.metadata.set("scratch", 1)
        await session.metadata.delete("scratch")
        await session.labels.add("complaint", "open")
        await session.labels.remove("open")

    async with shop(store, call("inspect"), "Done") as s:
        await s.server.create_group("VIP")
        await s.agent.create_guideline("Asked", "Inspect", tools=[inspect])
        await s.post("See this", attachments=[{"url": "https://files.example/a.png"}])
        await s.ended(1)
        stored = await s.stored_session()
        assert (dict(stored.metadata), list(stored.labels)) == ({"ticket": 12}, ["complaint"])
        assert [g.id for g in await (await s.server.get_customer("dana")).groups.get()] == ["vip"]
        persona = await s.server.create_customer("Stand-in", kind=p.CustomerKind.PERSONA)
        assert persona.is_persona
    assert seen == {
        "plans": ("basic", "gold"),
        "last": ("See this", ["https://files.example/a.png"]),
        "who": ("Support", p.CustomerKind.REAL, False),
        "effort": (False, "auto"),
        "groups": (True, True, "VIP"),
    }


@pytest.mark.parametrize("kind", [p.Session, p.Customer, p.Agent, p.Server, p.ToolContext])
def test_an_accessor_outside_a_turn_raises(kind):
    with pytest.raises(RuntimeError, match=f"{kind.__name__}.current"):
        _ = kind.current


@pytest.mark.parametrize("how", ["control", "update"])
async def test_a_tool_hands_off_after_the_reply(store, how):
    @p.tool
    async def escalate() -> p.ToolResult:
        if how == "control":
            return p.ToolResult("ok", control={"mode": "manual"})
        await p.Session.current.update(mode="manual")
        return p.ToolResult("ok")

    async with shop(store, call("escalate"), "A colleague will help.") as s:
        await s.agent.create_guideline("Asked", "Escalate", tools=[escalate])
        assert await s.say("A person, please") == "A colleague will help."
        assert (await s.stored_session()).mode == "manual"


async def test_a_short_lived_or_huge_result_does_not_fill_later_prompts(store):
    @p.tool
    async def dump() -> p.ToolResult:
        return p.ToolResult("x" * 500_000, control={"lifespan": "response"})

    async with shop(store, call("dump"), "Done") as s:
        await s.agent.create_guideline("Asked", "Dump", tools=[dump])
        await s.say("Dump")
        await s.say("Thanks")
    assert "500,002 characters" in results(s.model.requests[1])[0]["warning"]
    assert "xxx" not in s.model.requests[2].text


async def test_many_blocking_tools_run_at_once_and_hold_up_no_other_work(store):
    count = 40  # More than asyncio's own pool has threads, on any machine.
    everyone = threading.Barrier(count + 1, timeout=10)

    @p.tool
    def wait(number: int) -> str:
        everyone.wait()
        return p.Customer.current.id

    async with shop(store, [call("wait", number=n) for n in range(count)]) as s:
        await s.agent.create_guideline("Asked", "Wait", tools=[wait])
        await s.post("Go")
        await eventually(lambda: everyone.n_waiting == count)
        await asyncio.to_thread(everyone.wait)
        await s.ended(1)
    assert results(s.requests()[-1]) == ["dana"] * count


def database_rows():
    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        return database.execute("SELECT 7 AS id, 'shipped' AS status").fetchall()


@pytest.mark.parametrize(
    ("returned", "seen"),
    [
        (database_rows(), [{"id": 7, "status": "shipped"}]),
        ({"sizes": numpy.arange(2), "count": numpy.int64(3)}, {"sizes": [0, 1], "count": 3}),
        ({"note": "a\ud83d"}, {"note": "a?"}),
        (LookupError("no such order"), "no such order"),
    ],
    ids=["rows", "arrays", "surrogate", "printable"],
)
async def test_everyday_results_reach_the_model_whole(tmp_path, returned, seen):
    @p.tool
    async def look():
        return returned

    async with shop(tmp_path, call("look")) as s:
        await s.agent.create_guideline("Asked", "Look", tools=[look])
        await s.say("Go")
    assert results(s.requests()[-1]) == [seen]


async def test_a_result_that_cannot_be_shown_says_that_the_call_ran_and_still_hands_off(tmp_path):
    class Receipt:
        pass

    @p.tool
    async def refund():
        return p.ToolResult(Receipt(), control={"mode": p.SessionMode.MANUAL})

    async with shop(tmp_path, call("refund")) as s:
        await s.agent.create_guideline("Asked", "Refund", tools=[refund])
        await s.say("Go")
        assert (await s.stored_session()).mode == "manual"
    [result] = results(s.requests()[-1])
    assert "The call ran" in result["error"]
    assert "in place of the Receipt" in result["error"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"canned_responses": "Done."}, "list of strings"),
        ({"attachments": p.File("a.txt", b"a")}, "list of p.File"),
        ({"attachments": [p.File("a.csv", "a,b")]}, "bytes"),
        ({"control": "manual"}, "takes a dict"),
        ({"control": {"mode": "human"}}, "mode='human'"),
        ({"control": {"lifetime": "response"}}, "lifetime="),
    ],
)
def test_a_malformed_result_is_refused_where_it_is_made(options, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        p.ToolResult(1, **options)


async def test_a_result_can_offer_a_declared_response(tmp_path):
    @p.tool
    async def cancel():
        return p.ToolResult(1, canned_responses=[done])

    async with shop(tmp_path, call("cancel")) as s:
        done = await s.agent.add_canned_response("It is cancelled.")
        await s.agent.create_guideline("Asked", "Cancel", tools=[cancel])
        assert await s.say("Go") == "OK"
    assert "- It is cancelled." in s.requests()[-1].note


async def test_more_tools_than_a_provider_takes_are_offered_by_discovery(tmp_path):
    async def look(): ...

    async with shop(tmp_path) as s:
        for n in range(140):
            tools = [p.tool(name=f"look_{n}")(look)]
            await s.agent.create_guideline(f"Asks about item{n}", "Look", tools=tools)
        await s.say("What about item77?")
    assert "look_77" in s.offered()
    assert len(s.offered()) <= 128
