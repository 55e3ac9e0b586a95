import pytest

import parlant_core as p
from parlant_core.testing import call
from tests.email.mails import SUPPORT, mail, text_of


@p.tool
async def find_order() -> str:
    """Look up the order."""
    return "Shipped"


async def skip(desk, message):
    await desk.set_aside(message)
    return (await desk.server.list_skipped())[-1]


async def test_a_mail_taken_for_automatic_is_answered_and_its_thread_goes_on(desk):
    message = mail("Is my order late?", Auto_Submitted="auto-generated")
    skipped = await skip(desk, message)
    assert skipped.can_answer
    await desk.server.answer_anyway(skipped.id)
    [reply] = await desk.replies(1)
    assert reply["In-Reply-To"] == message["Message-ID"]
    assert "Is my order late?" in desk.prompt
    assert await desk.server.list_skipped() == []
    await desk.ask(mail("Thanks, and the other one?", answering=reply))
    assert await desk.customers() == ["dana@example.com"]


async def test_a_sender_who_failed_authentication_is_answered_only_as_unverified(start):
    async with start(call("find_order"), "I cannot look that up.", tools=[find_order]) as desk:
        await desk.server.answer_anyway((await skip(desk, mail(dmarc="fail"))).id)
        [reply] = await desk.replies(1)
        assert text_of(reply) == "I cannot look that up."
        assert await desk.customers() == ["unverified:dana@example.com"]
        assert "Shipped" not in desk.prompt


async def test_the_next_automatic_mail_is_skipped_as_before(desk):
    await desk.server.answer_anyway((await skip(desk, mail(Auto_Submitted="auto-replied"))).id)
    [reply] = await desk.replies(1)
    reason, _ = await desk.set_aside(mail("Away.", answering=reply, Auto_Submitted="auto-replied"))
    assert "automatic" in reason


@pytest.mark.parametrize(
    ("message", "settings", "reason"),
    [
        (mail(sender=SUPPORT), {}, "our own mail"),
        (mail("word " * 1000), {"max_mail_bytes": 2000}, "the limit is 2,000"),
        (mail("word\n" * 21_000), {}, "past a limit"),
        (mail(sender="a@example.com, b@example.com"), {}, "more than one From"),
    ],
    ids=["ours", "large", "long", "two authors"],
)
async def test_what_cannot_be_answered_says_why_and_stays_listed(start, message, settings, reason):
    async with start(**settings) as desk:
        skipped = await skip(desk, message)
        with pytest.raises(p.Conflict, match=reason):
            await desk.server.answer_anyway(skipped.id)
        assert await desk.server.list_skipped() == [skipped]
        assert await desk.everyone_answered() == []


async def test_after_renumbering_it_is_the_same_mail_or_none(desk, host):
    kept, gone = (mail(text, Auto_Submitted="auto-replied") for text in ("Kept?", "Gone?"))
    first, second = await skip(desk, kept), await skip(desk, gone)
    await host.renumber([mail("Other", sender="sam@example.org", Precedence="bulk"), kept])
    await desk.everyone_answered()
    with pytest.raises(p.Conflict, match="no longer in INBOX"):
        await desk.server.answer_anyway(second.id)
    await desk.server.answer_anyway(first.id)
    assert await desk.everyone_answered() == ["dana@example.com"]
    assert any(reply["In-Reply-To"] == kept["Message-ID"] for reply in host.replies)
