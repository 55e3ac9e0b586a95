import asyncio

import parlant_core as p
from parlant_core.testing import eventually
from tests.email.desk import channel_for
from tests.email.hosts import FaultyHost
from tests.email.mails import mail
from tests.support.channels import Plain


async def test_a_failed_reply_shows_its_cause_and_can_be_retried(visitor):
    visitor.channel.failures.append(p.Rejected("mailbox full"))
    here = await visitor.conversation(title="Order 7")
    page = await visitor.sees("/console/deliveries", "mailbox full")
    assert page.link("Ann: Order 7") == here
    after = await visitor.press(page, "Retry")
    assert await visitor.channel.got(1) == ["Happy to help."]
    assert "Nothing has failed" in after.text("main")


async def test_a_parked_reply_warns_of_a_repeat_and_can_be_dismissed(start):
    async with start(channel=Plain()) as visitor:
        visitor.channel.failures.append(ConnectionResetError())
        here = await visitor.conversation()
        page = await visitor.sees("/console/deliveries", "May not have arrived")
        assert "may repeat it" in page.text("main")
        await visitor.press(page, "Dismiss")
        await visitor.sees(here, "Not delivered, dismissed")
        assert await visitor.names(show="needs") == [] and not visitor.channel.sent


async def test_a_reply_that_the_channel_put_off_shows_as_queued(visitor):
    visitor.channel.failures.append(p.RetryLater(60))
    here = await visitor.conversation()
    await visitor.sees(here, "Trying again")
    assert "Happy to help." in (await visitor.open("/console/deliveries", show="queued")).text(
        "main"
    )


async def test_skipped_messages_are_paged_with_their_reasons(visitor):
    skip = visitor.channel.inbox.skip
    await asyncio.gather(*(skip(f"s{n}", reason="bulk mail", subject=f"N{n}") for n in range(55)))
    page = await visitor.open("/console/skipped")
    older = await visitor.open(page.link("Older"))
    assert page.texts(".card h2") + older.texts(".card h2") == [f"N{n}" for n in range(54, -1, -1)]
    assert "Reason: bulk mail" in page.text(".card")


async def test_a_capped_message_can_be_answered_anyway(visitor):
    await visitor.conversation(needs_person="reply cap reached")
    await visitor.press(await visitor.sees("/console/skipped", "reply cap"), "Answer anyway")
    assert await visitor.channel.got(1) == ["Happy to help."]


async def test_a_skipped_mail_can_be_answered_anyway(start):
    async with FaultyHost() as host, start(channel=channel_for(host)) as visitor:
        await host.deliver(mail(Precedence="bulk"))
        page = await visitor.sees("/console/skipped", "dana@example.com")
        assert "Nothing was skipped" in (await visitor.press(page, "Answer anyway")).text("main")
        [envelope] = await eventually(lambda: host.submitted)
        assert envelope.rcpt_tos == ["dana@example.com"]


async def test_a_channel_that_stops_shows_why_and_is_counted(start):
    revoked = asyncio.Event()

    class Revocable(Plain):
        async def listen(self, inbox):
            inbox.connected()
            await revoked.wait()
            raise p.SetupError("the token was revoked")

    async with start(channel=Revocable(), draft_mode=True) as visitor:
        page = await visitor.open("/console/channels")
        assert page.texts(".card .tag") == ["Listening", "Draft mode"]
        revoked.set()
        page = await visitor.sees("/console/channels", "Stopped")
        assert "the token was revoked" in page.text(".problem")
        assert page.text("#menu-channels .count") == "1"
