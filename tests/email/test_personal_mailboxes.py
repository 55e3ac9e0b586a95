"""Mail that is written to a customer and reaches the inbox only as a copy."""

import pytest

from parlant_core.testing import eventually
from tests.email.mails import DANA, SUPPORT, mail

ALEX = "Alex <alex@shop.example>"


@pytest.mark.parametrize(
    ("headers", "flagged"),
    [
        ({"to": DANA, "Cc": SUPPORT}, False),
        ({"to": f"{DANA}, {SUPPORT}"}, False),
        ({"to": DANA, "Cc": SUPPORT, "dmarc": None}, True),
    ],
)
async def test_a_colleagues_reply_takes_the_thread_over_without_its_words(desk, headers, flagged):
    await desk.ask(question := mail())
    theirs = mail("Refund approved.", sender=ALEX, answering=question, **headers)
    assert await desk.set_aside(theirs) == ("a colleague wrote it to dana@example.com", flagged)
    await desk.flagged(await desk.host.deliver(mail("Thanks.", In_Reply_To=theirs["Message-ID"])))
    source, text = (await desk.transcript())[2]
    assert source == "human_agent" and "alex@shop.example" in text and "Refund" not in text
    assert len(desk.host.submitted) == 1


async def test_a_colleagues_reply_withdraws_our_unsent_one(desk, host):
    host.smtp_open.clear()
    greeted = host.smtp_greeted
    await host.deliver(question := mail())
    await eventually(lambda: host.smtp_greeted > greeted)
    await host.deliver(mail(sender=ALEX, to=DANA, Cc=SUPPORT, answering=question))
    await desk.taken_over()
    host.smtp_open.set()
    assert await desk.outbox_closed() == [("reply", "withdrawn")]


async def test_a_thread_that_a_colleague_opens_stays_with_people(desk, host):
    offer = mail(sender=ALEX, to=DANA, Cc=SUPPORT)
    assert (await desk.set_aside(offer))[1]
    await desk.flagged(await host.deliver(mail("Yes please.", answering=offer)))
    assert await desk.everyone_answered() == []


async def test_a_colleagues_note_to_the_group_alone_is_flagged_and_not_answered(desk):
    await desk.ask(question := mail())
    reason, flagged = await desk.set_aside(mail("Mine.", sender=ALEX, answering=question))
    assert "colleague" in reason and flagged
    assert await desk.customers() == ["dana@example.com"]


async def test_an_answer_from_another_domain_is_flagged_and_takes_nothing_over(desk):
    reply = await desk.ask(question := mail())
    theirs = mail(sender="alex@home.example", to=DANA, Cc=SUPPORT, answering=question)
    assert (await desk.set_aside(theirs))[1]
    await desk.ask(mail("And the lid?", answering=reply))
    assert [source for source, _ in await desk.transcript()] == ["customer", "ai_agent"] * 2


async def test_those_who_write_to_us_are_answered_whoever_gets_a_copy(desk):
    await desk.ask(question := mail())
    await desk.ask(mail("Me too.", sender="eli@example.com", Cc=DANA, answering=question))
    reply = await desk.ask(mail("My laptop broke.", sender=ALEX, Cc="repairs@example.org"))
    await desk.ask(
        mail("News?", sender=ALEX, to="repairs@example.org", Cc=SUPPORT, answering=reply)
    )
    assert {session.mode for session in await desk.sessions()} == {"auto"}


async def test_sharing_a_providers_domain_makes_nobody_a_colleague(start):
    async with start(aliases="teashop@gmail.com") as desk:
        await desk.ask(question := mail())
        await desk.ask(mail(sender="eli@gmail.com", Cc=DANA, answering=question))
        assert {session.mode for session in await desk.sessions()} == {"auto"}
