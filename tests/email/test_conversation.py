import asyncio

import parlant_core as p
from parlant_core.testing import call, eventually
from tests.email.mails import DANA, SUPPORT, mail, text_of


async def test_a_mail_gets_one_threaded_reply_in_text_and_html(start, host):
    question = mail(Thread_Index="AdQxMjM0NTY3ODkwMTIzNDU2Nzg5MA==")
    async with start("It ships **today**.", display_name="Tea Shop") as desk:
        reply = await desk.ask(question)
        assert await desk.everyone_answered() == ["dana@example.com"]
        assert await desk.customers() == ["dana@example.com"]
    assert text_of(reply) == "It ships today."
    assert "It ships <strong>today</strong>." in text_of(reply, "html")
    assert (reply["From"], reply["To"]) == (f"Tea Shop <{SUPPORT}>", DANA)
    assert reply["Subject"] == "Re: Order 5567"
    assert reply["In-Reply-To"] == reply["References"].split()[-1] == question["Message-ID"]
    assert reply["Thread-Index"] == question["Thread-Index"]
    assert reply["Auto-Submitted"] == "auto-replied"
    assert host.submitted[0].mail_from == SUPPORT


async def test_the_agent_gets_the_subject_once_and_only_new_text(desk):
    reply = await desk.ask(mail("Where is it?"))
    quoted = f"On Monday, Support <{SUPPORT}> wrote:\n> Happy to help."
    await desk.ask(mail(f"And the lid?\n\n{quoted}", subject="Re: Order 5567", answering=reply))
    assert await desk.transcript() == [
        ("customer", "Subject: Order 5567\n\nWhere is it?"),
        ("ai_agent", "Happy to help."),
        ("customer", "And the lid?"),
        ("ai_agent", "Happy to help."),
    ]


async def test_two_mails_seconds_apart_get_one_reply_that_saw_both(start, host):
    async with start(settle_seconds=1.8) as desk:
        await host.deliver(first := mail("My teapot is late."))
        await asyncio.sleep(1)
        reply = await desk.ask(second := mail("It was a gift.", answering=first))
        await desk.outbox_closed()
    assert len(host.replies) == len(desk.model.requests) == 1
    assert "My teapot is late." in desk.prompt and "It was a gift." in desk.prompt
    assert reply["In-Reply-To"] == second["Message-ID"]


async def test_an_afterthought_sent_as_a_new_mail_shares_the_reply(start, host):
    async with start(settle_seconds=0.4) as desk:
        await host.deliver(mail("My teapot is late."))
        await desk.ask(mail("It was a gift."))
        assert await desk.customers() == ["dana@example.com"]
    assert "My teapot is late." in desk.prompt and "It was a gift." in desk.prompt


async def test_an_unknown_thread_brings_its_quoted_history_as_context(desk):
    history = f"On Monday, Shop <{SUPPORT}> wrote:\n> Your voucher is TEA-20."
    await desk.ask(mail(f"It does not work.\n\n{history}", answering=mail()))
    assert "TEA-20" in desk.prompt
    assert "TEA-20" not in (await desk.transcript())[0][1]


async def test_a_tool_reads_an_attachment_and_sends_one_back(start):
    @p.tool
    async def stamp() -> p.ToolResult:
        [file] = p.Session.current.interaction.last_customer_message.attachments
        stamped = p.File(f"geprüft {file.filename}", await file.read() + b"!", file.media_type)
        return p.ToolResult(data="done", attachments=[stamped])

    question, content = mail("Please stamp this."), bytes(range(256)) * 400
    question.add_attachment(content, "application", "pdf", filename="form.pdf")
    async with start(call("stamp"), "Here it is.", tools=[stamp]) as desk:
        reply = await desk.ask(question)
    [file] = reply.iter_attachments()
    assert (file.get_filename(), file.get_content_type()) == ("geprüft form.pdf", "application/pdf")
    assert file.get_content() == content + b"!"
    assert text_of(reply) == "Here it is."


async def test_a_handoff_flags_the_mail_unread_and_tells_the_team(start, host):
    steps = call("hand_off", reason="wants a refund"), "A colleague will write."
    async with start(*steps, notify="Team@shop.example") as desk:
        uid = await host.deliver(mail())
        await desk.flagged(uid)
        [notice] = await eventually(
            lambda: [r for r in host.replies if r["To"] == "team@shop.example"]
        )
        thanks = mail("On it.", sender="team@shop.example", answering=notice)
        await desk.outbox_closed()
        assert "handoff notice" in (await desk.set_aside(thanks))[0]
    assert (await host.flags())[uid] == {"\\Flagged"}
    assert "wants a refund" in text_of(notice) and "Order 5567" in text_of(notice)
    assert notice["Auto-Submitted"] == "auto-generated"
    assert notice["In-Reply-To"] is None


async def test_the_same_mail_delivered_twice_is_answered_once(desk, host):
    await desk.ask(question := mail())
    question["Received"] = "by another route"
    await host.deliver(question)
    assert await desk.everyone_answered() == ["dana@example.com"]


async def test_a_reused_message_id_hides_no_other_mail(desk):
    await desk.ask(mail("One", Message_ID="<same@example.com>"))
    await desk.ask(mail("Two", Message_ID="<same@example.com>"))
    await desk.ask(mail("Two", Message_ID="<same@example.com>", sender="eli@example.com"))
    assert await desk.everyone_answered() == ["dana@example.com"] * 2 + ["eli@example.com"]


async def test_international_names_addresses_and_subjects_come_back_intact(start, host):
    async with start("Grüße, 茶") as desk:
        reply = await desk.ask(
            "From: Zoë <zoë@bücher.example>\r\nSubject: 注文について\r\n\r\nHello\r\n".encode()
        )
    assert host.submitted[0].rcpt_tos == ["zoë@xn--bcher-kva.example"]
    assert (reply["Subject"], text_of(reply)) == ("Re: 注文について", "Grüße, 茶")


async def test_a_crafted_subject_or_name_adds_no_header(desk, host):
    injection = b"=?utf-8?q?=3D=3Futf-8=3Fq=3Fx=3D0ABcc:_eve@evil.example=3F=3D?="
    direct = b"=?utf-8?q?x=0D=0ABcc:_eve@evil.example?="
    for value in (injection, direct):
        head = b"From: %b <dana@example.com>\r\nSubject: %b\r\n" % (value.replace(b":", b""), value)
        reply = await desk.ask(head.replace(b"eve@", b"eve=40") + b"\r\nHello\r\n")
        assert reply["Bcc"] is None
        assert [a.addr_spec for a in reply["To"].addresses] == ["dana@example.com"]
        assert host.submitted[-1].rcpt_tos == ["dana@example.com"]


async def test_model_output_loads_nothing_and_adds_no_markup(start):
    output = (
        "![chart](https://evil.example/p.png?d=1) <img src=https://evil.example/a.png>\n\n"
        '<script>x()</script> [go](file:///etc/passwd) [docs](https://shop.example/?a="b")\n\n'
        "```\n<b>code</b>\n```\n\n.\nBcc: eve@evil.example"
    )
    async with start(output) as desk:
        reply = await desk.ask(mail())
    html = text_of(reply, "html")
    assert not any(markup in html for markup in ("<img", "<script", "<b>", 'href="file'))
    assert '<a href="https://shop.example/?a=%22b%22">docs</a>' in html
    assert text_of(reply).endswith("\n.\nBcc: eve@evil.example") and reply["Bcc"] is None


async def test_lists_tables_and_links_read_well_as_plain_text(start):
    output = (
        "# Steps\n\n3. Pack it\n   - with the *lid*\n4. See [help](https://shop.example/h)\n\n"
        "| Item | Price |\n|---|---|\n| Pot | ~~30~~ 20 |\n\n> Thanks\n\nBest,\nSupport"
    )
    async with start(output) as desk:
        reply = await desk.ask(mail())
    assert text_of(reply) == (
        "Steps\n\n3. Pack it\n   - with the lid\n4. See help (https://shop.example/h)\n\n"
        "Item | Price\nPot | ~30~ 20\n\n> Thanks\n\nBest,\nSupport"
    )
    assert '<ol start="3">' in text_of(reply, "html")
    assert "Best,<br>\nSupport" in text_of(reply, "html")
