import parlant_core as p
from parlant_core.testing import call
from tests.console.visitor import HOLDS, answer_by_route

DRAFT = "Draft, waiting for approval"


async def test_a_draft_waits_until_a_person_approves_it(start):
    async with start("It ships\n\n*Friday*.", draft_mode=True) as visitor:
        here = await visitor.conversation()
        page = await visitor.sees(here, DRAFT)
        assert page.texts(".bubble") == ["Where is my order?"] and not visitor.channel.sent
        assert "Draft to approve" in (await visitor.open("/console/", show="needs")).text(".row")
        await visitor.press(page, "Approve and send", text="It ships\r\n\r\n*Friday*.")
        assert await visitor.channel.got(1) == ["It ships\n\n*Friday*."]
        assert (await visitor.sees(here, "Sent")).texts(".bubble em") == ["Friday"]
        assert await visitor.names(show="needs") == []


async def test_an_edited_draft_goes_out_and_shows_as_edited(start):
    async with start(draft_mode=True) as visitor:
        here = await visitor.conversation()
        page = await visitor.sees(here, DRAFT)
        assert (await visitor.press(page, "Approve and send", text=" ")).status == 422
        await visitor.press(page, "Approve and send", text="Monday.")
        assert await visitor.channel.got(1) == ["Monday."]
        page = await visitor.sees(here, "Sent")
        assert page.texts(".agent .bubble") == ["Monday."] and "Edited" in page.text(".agent")
        why = await visitor.open(page.link("Why did it say that?"))
        assert "as a person edited it Monday." in why.text(".timeline")


async def test_a_discarded_draft_shows_as_not_sent(start):
    async with start(draft_mode=True) as visitor:
        page = await visitor.press(
            await visitor.sees(await visitor.conversation(), DRAFT), "Discard"
        )
        assert page.text(".unsent .state") == "Not sent" and not visitor.channel.attempts


async def test_approving_a_superseded_draft_sends_nothing_and_keeps_the_edit(start):
    async with start("Old answer.", "New answer.", draft_mode=True) as visitor:
        here = await visitor.conversation()
        stale = await visitor.sees(here, DRAFT)
        await visitor.channel.receive("Never mind that.")
        await visitor.sees(here, "New answer.", ".approval")
        refused = await visitor.press(stale, "Approve and send", text="My edit.")
        assert (refused.status, refused.text("textarea")) == (409, "My edit.")
        assert not visitor.channel.attempts


async def test_a_consequential_call_runs_only_once_approved(start):
    refunded = []

    @p.tool(consequential=True)
    async def refund(number: str) -> p.ToolResult:
        refunded.append(number)
        return p.ToolResult(data="done")

    def answer(request):
        asks = request.route == "react" and not any(m.calls for m in request.messages)
        number = "7" if "order 7" in request.text else "8"
        return call("refund", number=number) if asks else answer_by_route(request)

    async with start(HOLDS, tools=[refund], draft_mode=True) as visitor:
        visitor.model.then = answer
        for number, verdict in (("7", "Decline"), ("8", "Approve and run")):
            here = await visitor.conversation(f"Refund order {number}", thread=number)
            page = await visitor.sees(here, "The agent wants to run refund")
            assert f'"number": "{number}"' in page.text(".approval") and not refunded
            assert "Action to approve" in (await visitor.open("/console/", show="needs")).text(
                ".row"
            )
            await visitor.press(page, verdict)
            await visitor.sees(here, DRAFT)
        assert refunded == ["8"]
