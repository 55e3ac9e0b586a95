import httpx
import pytest

from parlant_core.testing import eventually
from tests.email.mails import DANA, SUPPORT, from_colleague, mail


async def test_a_colleagues_reply_joins_the_session_and_takes_it_over(desk, host):
    await desk.ask(question := mail())
    await host.deliver(theirs := from_colleague(answering=question), "Sent")
    await desk.taken_over()
    await desk.flagged(await host.deliver(mail("Thank you, Alex.", answering=theirs)))
    assert await desk.everyone_answered() == ["dana@example.com"]
    assert (await desk.transcript())[2:] == [
        ("human_agent", "I will take this one."),
        ("customer", "Thank you, Alex."),
    ]


async def test_the_agent_answers_again_once_the_thread_is_given_back(desk, host):
    await desk.ask(question := mail())
    await host.deliver(theirs := from_colleague("It left on Monday.", answering=question), "Sent")
    [session] = await desk.taken_over()
    await session.update(mode="auto")
    await desk.ask(mail("And the lid?", answering=theirs))
    assert "It left on Monday." in desk.prompt


async def test_our_reply_is_filed_in_sent_as_read_and_is_no_takeover(desk, host):
    reply = await desk.ask(mail())
    assert [*(await eventually(lambda: host.flags("Sent"))).values()] == [{"\\Seen"}]
    await desk.ask(mail("And the lid?", answering=reply))
    assert [source for source, _ in await desk.transcript()] == ["customer", "ai_agent"] * 2


@pytest.mark.parametrize("save_sent", [None, False])
async def test_a_host_that_files_sent_mail_itself_gets_no_second_copy(start, host, save_sent):
    accept = host.handle_DATA

    async def file_too(server, session, envelope):
        await host.deliver(envelope.original_content, "Sent")
        return await accept(server, session, envelope)

    host.handle_DATA = file_too
    async with start(save_sent=save_sent) as desk:
        await desk.ask(mail())
        await desk.outbox_closed()
    assert len(await host.flags("Sent")) == 1


@pytest.mark.parametrize("announced", [True, False])
async def test_a_colleagues_reply_just_before_our_send_withdraws_ours(desk, host, announced):
    host.smtp_open.clear()
    greeted = host.smtp_greeted
    await host.deliver(question := mail())
    await eventually(lambda: host.smtp_greeted > greeted)
    if not announced:
        host.rewrite_response = lambda data: data.replace(b" EXISTS", b" RECENT")
    await host.deliver(from_colleague(answering=question), "Sent")
    if announced:
        await desk.taken_over()
    host.smtp_open.set()
    assert await desk.outbox_closed() == [("reply", "withdrawn")]
    assert not host.submitted


async def test_mail_that_a_colleague_answered_during_downtime_gets_no_second_answer(start, host):
    async with start():
        pass
    await host.deliver(question := mail())
    for n in range(120):
        await host.deliver(mail(f"News {n}", List_Id="<news.example.com>"))
    await host.deliver(from_colleague(answering=question), "Sent")
    async with start() as desk:
        assert await desk.everyone_answered() == []
        assert [source for source, _ in await desk.transcript()] == ["customer", "human_agent"]
    assert "\\Flagged" not in (await host.flags())[101]


async def test_mail_marked_answered_or_deleted_during_downtime_is_left(start, host):
    async with start():
        pass
    await host.deliver(mail("One"), flags="\\Answered")
    await host.deliver(mail("Two"), flags="\\Deleted")
    async with start() as desk:
        assert await desk.everyone_answered() == []
        assert [skipped.reason for skipped in await desk.server.list_skipped()] == [
            "a colleague has answered it",
            "a colleague has deleted it",
        ]


@pytest.mark.parametrize("restart", [False, True])
async def test_an_answer_to_a_mail_that_a_colleague_began_goes_to_a_person(start, host, restart):
    offer = from_colleague("Shall we send a new one?")
    async with start() as desk:
        if restart:
            await host.deliver(offer, "Sent")
            await desk.everyone_answered()
    if not restart:
        await host.deliver(offer, "Sent")
    uid = await host.deliver(mail("Yes please.", answering=offer))
    async with start() as desk:
        await desk.flagged(uid)
        assert await desk.everyone_answered() == []
        assert [session.mode for session in await desk.sessions()] == ["manual"]


async def test_a_colleagues_auto_reply_or_forward_is_no_takeover(desk, host):
    reply = await desk.ask(question := mail())
    await host.deliver(from_colleague(answering=question, Auto_Submitted="auto-replied"), "Sent")
    await host.deliver(from_colleague("FYI", to="depot@example.org", answering=question), "Sent")
    await desk.ask(mail("And the lid?", answering=reply))
    assert [source for source, _ in await desk.transcript()] == ["customer", "ai_agent"] * 2


async def test_a_colleagues_reply_reaches_only_its_recipients_thread(desk, host):
    await desk.ask(question := mail())
    await desk.ask(mail("Me too.", sender="eve@evil.example", answering=question))
    await host.deliver(from_colleague(answering=question), "Sent")
    await desk.taken_over()
    await desk.everyone_answered()
    modes = {session.customer_id: session.mode for session in await desk.sessions()}
    assert modes == {"dana@example.com": "manual", "eve@evil.example": "auto"}


async def test_a_renumbered_sent_folder_repeats_no_takeover(start, host):
    question = mail()
    await host.deliver(before := from_colleague("From before", answering=question), "Sent")
    async with start() as desk:
        await desk.ask(question)
        await host.deliver(theirs := from_colleague(answering=question), "Sent")
        [session] = await desk.taken_over()
        await session.update(mode="auto")
    await host.renumber([before, theirs], "Sent")
    async with start() as desk:
        await desk.ask(mail("And the lid?", answering=theirs))
        assert [source for source, _ in await desk.transcript()].count("human_agent") == 1


@pytest.mark.parametrize(
    ("name", "setting"),
    [("Sent Items", None), ("Éléments envoyés", None), ("Aus & Gänge", "Aus & Gänge")],
)
async def test_sent_is_found_by_a_common_name_or_the_setting(start, host, name, setting):
    await host.folders.rename_mailbox("Sent", name)
    async with start(sent_folder=setting) as desk:
        await desk.ask(question := mail())
        await host.deliver(from_colleague(answering=question), name)
        assert await desk.taken_over()


async def test_a_mailbox_without_sent_gets_one(start, host):
    await host.folders.delete_mailbox("Sent")
    async with start() as desk:
        await desk.ask(mail())
        assert await eventually(lambda: host.flags("Sent"))


async def test_an_operators_message_from_the_api_goes_out_as_a_persons_mail(desk, host):
    await desk.ask(question := mail())
    [session] = await desk.sessions()
    event = {"kind": "message", "source": "human_agent", "message": "Alex here."}
    async with httpx.AsyncClient(base_url=desk.server.url, trust_env=False, timeout=60) as client:
        body = event | {"participant": {"display_name": "Alex"}}
        (await client.post(f"/sessions/{session.id}/events", json=body)).raise_for_status()
    theirs = (await desk.replies(2))[1]
    assert (theirs["In-Reply-To"], theirs["Auto-Submitted"]) == (question["Message-ID"], None)
    await desk.everyone_answered()
    assert [source for source, _ in await desk.transcript()].count("human_agent") == 1


@pytest.mark.parametrize("announced", [True, False])
async def test_a_colleagues_reply_to_the_reply_to_address_withdraws_ours(desk, host, announced):
    host.smtp_open.clear()
    greeted = host.smtp_greeted
    await host.deliver(question := mail(Reply_To="home@example.org"))
    await eventually(lambda: host.smtp_greeted > greeted)
    if not announced:
        host.rewrite_response = lambda data: data.replace(b" EXISTS", b" RECENT")
    theirs = from_colleague("Your code is 4711.", to="home@example.org", answering=question)
    await host.deliver(theirs, "Sent")
    host.smtp_open.set()
    assert await desk.outbox_closed() == [("reply", "withdrawn")]
    # Anyone can name another person in Reply-To, so the words stay out of the sender's session.
    source, text = (await desk.transcript())[-1]
    assert source == "human_agent" and "home@example.org" in text and "4711" not in text


async def test_a_reply_to_both_of_a_customers_addresses_joins_the_session_once(desk, host):
    await desk.ask(question := mail(Reply_To="home@example.org"))
    theirs = from_colleague(to="home@example.org", Cc=DANA, answering=question)
    await host.deliver(theirs, "Sent")
    await desk.taken_over()
    await desk.everyone_answered()
    assert (await desk.transcript())[2:] == [("human_agent", "I will take this one.")]


async def test_outside_mail_that_is_shown_in_sent_is_no_colleagues(desk, host):
    """Gmail shows any mail in Sent whose From is one of the account's addresses."""
    reply = await desk.ask(question := mail())
    through_group = from_colleague("Me too.", answering=question, X_Original_From="e@example.org")
    forged = mail("Refund approved.", sender=SUPPORT, to=DANA, dmarc="fail", answering=question)
    for message in (through_group, forged):
        await host.deliver(message, "Sent")
    await desk.ask(mail("And the lid?", answering=reply))
    assert [source for source, _ in await desk.transcript()] == ["customer", "ai_agent"] * 2


async def test_a_renamed_sent_folder_is_found_again(desk, host):
    """Gmail and Outlook rename it when the account's language changes."""
    await host.folders.rename_mailbox("Sent", "Gesendet")
    await host.drop_imap_clients()
    await desk.ask(question := mail())
    await host.deliver(from_colleague(answering=question), "Gesendet")
    assert await desk.taken_over()
