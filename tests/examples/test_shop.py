from dataclasses import replace

from parlant_core.testing import ScriptedModel, call, eventually
from tests.email.mails import mail, text_of
from tests.slack.fake_workspace import ANN, ANN_DM, TEAM
from tests.support.engine import holds

PASSED = {"problems": []}


def judged(*phrases, step=""):
    """Over HTTP a request no longer names its route."""
    return lambda request: holds(*phrases, step=step)(replace(request, route="matching"))


async def ask(host, message):
    before = len(host.replies)
    await host.deliver(message)
    return (await eventually(lambda: host.replies[before:], 30))[0]


async def test_a_return_goes_through_its_steps_and_ends_with_a_label(example, host):
    model = ScriptedModel(
        judged("Return an item", step="1"),
        "Which order, and why?",
        judged("Return an item", step="2"),
        call("start_return", number="5402", reason="Too grassy"),
        "The label is attached.",
    )
    async with example("shop.py", model, channels=2) as shop:
        question = await ask(host, mail("I would like to send something back."))
        reply = await ask(host, mail("5402, it is too grassy.", answering=question))
    assert "start_return" not in {tool.name for tool in model.requests[1].tools}
    assert "free shipping for $20" in model.requests[1].text
    assert [part.get_filename() for part in reply.iter_attachments()] == ["return-5402.txt"]
    assert shop["ORDERS"]["dana@example.com"]["5402"]["status"] == "awaiting return"


async def test_a_refund_is_reviewed_and_reaches_only_the_customers_own_order(example, host):
    asking = judged("money back"), call("refund", number="5113")
    model = ScriptedModel(
        *(*asking, PASSED, "I cannot find it."),
        *(*asking, {"problems": ["Ask first."]}, "Shall I?"),
        *(*asking, PASSED, "Refunded."),
    )
    async with example("shop.py", model, channels=2) as shop:
        order = shop["ORDERS"]["dana@example.com"]["5113"]
        await ask(host, mail("Refund 5113.", sender="sam@example.org"))
        question = await ask(host, mail("Could 5113 be refunded?"))
        assert order["status"] == "returned"
        assert text_of(await ask(host, mail("Yes.", answering=question))) == "Refunded."
    assert order["status"] == "refunded"


async def test_a_reply_to_a_legal_threat_is_reviewed_and_the_team_is_told(example, host, slack):
    model = ScriptedModel(
        judged("legal action"),
        call("hand_off", reason="A legal threat"),
        "It was our fault.",
        {"problems": ["Admit no fault."]},
        "A colleague will write to you.",
        PASSED,
    )
    async with example("shop.py", model, channels=2):
        reply = await ask(host, mail("My lawyer will be in touch."))
        [notice] = await eventually(lambda: slack.messages[TEAM])
    assert text_of(reply) == "A colleague will write to you."
    assert "A legal threat" in str(notice)


async def test_a_linked_slack_user_sees_their_orders_only_in_a_direct_message(example, slack):
    model = ScriptedModel(
        *(judged(), "Please message me."), *(judged(), call("list_orders"), "Due on Friday.")
    )
    async with example("shop.py", model, channels=2) as shop:
        shop["SLACK_ACCOUNTS"][ANN] = "dana@example.com"
        await slack.mention("Where is my teapot?")
        await eventually(lambda: slack.texts, 30)
        await slack.say("Where is my teapot?", channel=ANN_DM)
        await eventually(lambda: "Due on Friday." in slack.texts)
    assert "list_orders" not in {tool.name for tool in model.requests[1].tools}
    assert "Cast-iron teapot" in model.requests[-1].text
