import asyncio

import parlant_core as p
from parlant_core.models.chat import ModelError
from parlant_core.testing import call, eventually
from tests.console.visitor import SCRIPT, on_both_databases

MARKUP = '<img src=x onerror="alert(1)"></textarea><b>'


@p.tool
async def find_order(number: str) -> p.ToolResult:
    return p.ToolResult(data={"arrives": "Friday", "note": number})


async def test_a_person_takes_over_replies_on_the_channel_and_gives_back(visitor):
    here = await visitor.conversation()
    page = await visitor.press(await visitor.sees(here, "Sent"), "Take over")
    await visitor.channel.receive("Hello?")
    await visitor.press(page, "Send", text="Alex here.\r\nLooking.", name="Alex")
    assert await visitor.channel.got(2) == ["Happy to help.", "Alex here.\nLooking."]
    page = await visitor.sees(here, "Sent", ".message.team")
    assert page.text(".message.team bdi") == "Alex"
    await visitor.press(page, "Give back")
    await visitor.channel.receive("Thanks")
    assert (await visitor.channel.got(3))[2] == "Happy to help."
    assert len(visitor.model.requests) == 2


async def test_replying_takes_over_and_a_form_sent_twice_goes_out_once(visitor):
    page = await visitor.sees(await visitor.conversation(), "Sent")
    for text in ("Once.", "Once.", "Another."):
        after = await visitor.press(page, "Send", text=text)
    assert await visitor.channel.got(3) == ["Happy to help.", "Once.", "Another."]
    assert "The agent is silent" in after.text(".head")


async def test_a_refused_reply_names_the_cause_keeps_the_text_and_takes_nothing_over(visitor):
    page = await visitor.open(await visitor.conversation())
    for typed, cause in (
        ({"text": " "}, "Write a message"),
        ({"text": "x" * 100_001}, "100,000 characters"),
        ({"text": "Long thought", "name": " "}, "the name"),
    ):
        refused = await visitor.press(page, "Send", **typed)
        assert refused.status == 422 and cause in refused.text("main")
    assert refused.text("textarea") == "Long thought"
    assert [session.mode for session in await visitor.server.list_sessions()] == ["auto"]


@on_both_databases
async def test_markup_stays_text_on_every_page(start):
    async with start(call("find_order", number=MARKUP), MARKUP, tools=[find_order]) as visitor:
        visitor.channel.failures.append(p.Rejected(MARKUP))
        message = p.InboundMessage(
            id="m",
            thread="t",
            author=p.Author("ann", MARKUP, True),
            title=MARKUP,
            text=MARKUP,
            address={},
            url="javascript:alert(1)",
            attachments=[p.File(MARKUP, b"1", "text/html")],
        )
        await visitor.channel.inbox.accept(message)
        await visitor.channel.inbox.skip("s", reason=MARKUP, sender=MARKUP, subject=MARKUP)
        here = (await visitor.open("/console/")).link(MARKUP)
        why = (await visitor.sees(here, "Failed")).link("Why did it say that?")
        for address in (here, why, "/console/deliveries", "/console/skipped"):
            page = await visitor.open(address, q=MARKUP, label=MARKUP, channel=MARKUP)
            assert MARKUP in page.text("main")
            assert not page.tree.css("[onerror], main img, a[href^=javascript]")


async def test_a_reply_shows_its_markdown_but_loads_and_runs_nothing(start):
    reply = (
        "**Friday** `a<b`\n\n- [track](https://shop.example/t?a=1&b=2)\n- [x](ftp://shop.example)\n"
        "- ![pixel](https://shop.example/p.gif)\n\n|a|b|\n|-:|-|\n|1|2|"
    )
    async with start(reply) as visitor:
        page = await visitor.sees(await visitor.conversation("**not bold**"), "Sent")
    assert page.text(".row-preview") == "Agent: Friday a<b track x pixel a b 1 2"
    assert page.text(".customer .bubble") == "**not bold**"
    assert page.texts(".prose :is(strong, code, td)") == ["Friday", "a<b", "1", "2"]
    links = [a.attrs["href"] for a in page.tree.css(".prose a")]
    assert links == ["https://shop.example/t?a=1&b=2", "https://shop.example/p.gif"]
    assert not page.tree.css("main img, [style]")


async def test_why_tells_the_turn_in_order_with_its_rule_and_tool_call(start):
    async with start(call("find_order", number="7"), "Friday.", tools=[find_order]) as visitor:
        page = await visitor.sees(await visitor.conversation(), "Sent")
        why = await visitor.open(page.link("Why did it say that?"))
    assert why.texts(".step > h3") == [
        "The customer wrote",
        "Asked the model what to do",
        "Called find_order",
        "Asked the model what to do",
        "The agent wrote",
        "Finished",
    ]
    assert '"arrives": "Friday"' in why.text(".call")
    assert why.texts(".rules b") == ["They ask about an order"]


async def test_why_lists_the_rules_that_held_as_they_were_worded_then(start):
    async with start() as visitor:
        agent = await visitor.server.get_agent("support")
        rule = await agent.create_guideline("They are a VIP", "Be quick", labels=["vip"])
        address = (await visitor.sees(await visitor.conversation(), "Sent")).link("Why did")
        held = (await visitor.open(address)).texts(".rules li")[0]
        assert held == "They are a VIP Be quick Reason: they named an order Holds"
        rule.condition = "They are new"
        assert (await visitor.open(address)).texts(".rules b")[0] == "They are a VIP"


async def test_why_names_the_cause_of_a_failed_turn(start):
    async with start(ModelError("the quota is used up", retryable=False)) as visitor:
        page = await visitor.sees(await visitor.conversation(), "Handed to a person")
        why = await visitor.open(page.link("Why?"))
    assert "The turn failed" in why.text(".timeline") and "quota" in why.text(".timeline .bad")


@on_both_databases
async def test_a_long_conversation_is_paged_from_its_end(visitor):
    session = await visitor.server.create_session("support", mode="manual")
    store = visitor.server.container[p.SessionStore]
    for n in range(70):
        await store.post_message(session.id, f"m{n}")
    latest = await visitor.open(f"/console/conversations/{session.id}")
    earlier = await visitor.open(latest.link("Earlier messages"))
    assert earlier.texts(".bubble") + latest.texts(".bubble") == [f"m{n}" for n in range(70)]
    assert not earlier.link("Earlier messages")


async def test_a_held_request_returns_at_the_next_change_and_at_shutdown(start):
    async def hold():
        version = (await visitor.open(here)).tree.css_first("#thread").attrs["data-version"]
        held = asyncio.create_task(visitor.http.get(here, headers=SCRIPT | {"X-Seen": version}))
        await visitor.open(here)
        assert not held.done()
        return held

    async with start() as visitor:
        here = await visitor.conversation(needs_person="capped")
        await visitor.sees(here, "The team was told: capped")
        held = await hold()
        await visitor.channel.receive("Still there?")
        assert "Still there?" in (await held).text
        await visitor.sees(here, "the conversation is with a person")
        held = await hold()
        visitor.server.container[p.SessionStore].end_waits()
        assert (await held).status_code == 204


async def test_the_playground_chats_as_a_guest_or_a_known_customer(visitor):
    await visitor.server.create_customer("Dana", id="dana")
    start = await visitor.open("/console/playground")
    assert (await visitor.press(start, "Start chat", customer="nobody")).status == 404
    for customer, name in (("", "Guest"), ("dana", "Dana")):
        chat = await visitor.press(start, "Start chat", customer=customer)
        await visitor.press(chat, "Send", text="Hi")
        page = await visitor.sees(chat.response.url, "Happy to help.")
        assert page.texts(".message bdi") == [name, "Support"]
    assert await visitor.names(show="playground") == ["Dana", "Guest"]
    assert not visitor.channel.sent


async def test_nobody_can_write_as_a_real_customer(visitor):
    here = await visitor.conversation()
    _, fields = (await visitor.open(here)).form("Send")
    response = await visitor.http.post(f"{here}/say", data=fields | {"text": "Refund me"})
    assert response.status_code == 403
    await eventually(lambda: visitor.channel.sent)
    assert "Refund me" not in (await visitor.open(here)).text("main")


@on_both_databases
async def test_whatever_a_tool_or_a_client_stores_the_pages_still_open(start):
    odd = "a\0b"

    @p.tool
    async def find_order(number: str) -> p.ToolResult:
        return p.ToolResult(data=odd, attachments=[p.File(odd, b"1", odd)])

    async with start(call("find_order", number=odd), odd, tools=[find_order]) as visitor:
        here = await visitor.conversation(odd, author=odd, attachments=[p.File(odd, b"1", odd)])
        why = (await visitor.sees(here, "Sent")).link("Why did it say that?")
        link = {"url": "javascript:alert(1)", "filename": "a.pdf"}
        for event in (
            {"kind": "custom", "source": "system", "data": {"summary": [odd]}},
            {"kind": "custom", "source": "customer_ui", "data": [odd]},
            {"kind": "message", "source": "customer", "message": "", "attachments": [link]},
        ):
            events = here.replace("/console/conversations", "/sessions") + "/events"
            (await visitor.http.post(events, json=event)).raise_for_status()
        for address in (here, why):
            assert (await visitor.open(address, q=f"{odd} zeppelin")).status == 200
            assert (await visitor.open(address)).texts(".row-name") == ["AB"]
        page = await visitor.open(here)
        assert "a.pdf" in page.text(".files") and not page.tree.css("a[href^=javascript]")
