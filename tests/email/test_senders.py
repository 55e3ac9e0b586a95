import pytest

import parlant_core as p
from parlant_adapters.cli.demo.mail_host import SERVER_ID
from tests.email.mails import DANA, SUPPORT, mail, raw

GROUP = "help@shop.example"
THROUGH_GROUP = {
    "to": GROUP,
    "List_Id": "<help.shop.example>",
    "List_Post": f"<mailto:{GROUP}>",
    "Precedence": "list",
    "Mailing_list": f"list {GROUP}; contact help+owners@shop.example",
}
PASS = "dmarc=pass header.from=example.com"
FASTMAIL = "phl-mx-04.messagingengine.com"
VERIFIED, UNVERIFIED, FAILED = "verified", "unverified", "failed"
VERDICTS = {
    "gmail": [
        (VERIFIED, ["mx.google.com;\r\n dmarc=pass (p=NONE; sp=NONE) header.from=Example.com"]),
        (VERIFIED, ["mx.google.com; dkim=pass header.i=@example.com header.s=k; spf=none"]),
        (VERIFIED, ['mx.google.com; spf=pass (ok) smtp.mailfrom="a=b@example.com"; dmarc=none']),
        (FAILED, ["mx.google.com; spf=pass smtp.mailfrom=example.com; dmarc=fail"]),
        (FAILED, ["mx.google.com; dmarc=fail header.from=example.com", f"mx.google.com; {PASS}"]),
        (UNVERIFIED, []),
        (UNVERIFIED, [f"mx.google.com.evil.example; {PASS}"]),
        (UNVERIFIED, ["relay.example; spf=none", f"mx.google.com; {PASS}"]),
        (UNVERIFIED, ["mx.google.com; spf=none", f"mx.google.com; {PASS}"]),
        (UNVERIFIED, ["mx.google.com; dmarc=pass header.from=evil.example"]),
        (UNVERIFIED, ["mx.google.com; dkim=pass header.d=mail.example.com"]),
        (UNVERIFIED, ["mx.google.com; dkim=pass header.d=evil.example header.i=@example.com"]),
        (UNVERIFIED, ["mx.google.com; dkim=pass header.i=@evil.example header.d=example.com"]),
        (VERIFIED, ["mx.google.com; dkim=pass header.d=example.com header.i=a@mail.example.com"]),
        (UNVERIFIED, ["mx.google.com; spf=pass smtp.helo=example.com"]),
        (UNVERIFIED, [f"mx.google.com; arc=pass (i=1; (nested) ; {PASS})"]),
        (UNVERIFIED, [f'mx.google.com; spf=pass smtp.mailfrom="x; {PASS} "@evil.example']),
        (UNVERIFIED, ['mx.google.com; spf=pass smtp.mailfrom="a@example.com"@evil.example']),
        (UNVERIFIED, [f"mx.google.com; spf=none smtp.mailfrom=x; {PASS}; dmarc=none"]),
        (UNVERIFIED, [f"mx.google.com; {PASS} (; dmarc=fail"]),
    ],
    "microsoft365": [
        (VERIFIED, ["spf=pass (IP is 192.0.2.1) smtp.mailfrom=x.example; dkim=none;" + PASS]),
        (FAILED, ["spf=fail smtp.mailfrom=x.example;dmarc=fail action=none header.from=x"]),
        (UNVERIFIED, ["spf=none;dmarc=bestguesspass header.from=example.com", PASS]),
        (UNVERIFIED, [f"evil.example; {PASS}"]),
        (VERIFIED, [f"mx.microsoft.com 1; spf=none (IP is\r\n 192.0.2.1); dkim=none;{PASS}"]),
        (FAILED, ["mx.microsoft.com 1; spf=fail;dmarc=fail action=none header.from=example.com"]),
        (UNVERIFIED, ["mx.microsoft.com 1; dkim=none header.d=none;dmarc=none", PASS]),
    ],
    "fastmail": [
        (VERIFIED, [f"{FASTMAIL}; x-ptr=pass", f"{FASTMAIL}; arc=none", f"{FASTMAIL}; {PASS}"]),
        (FAILED, [f"{FASTMAIL}; arc=none", f"{FASTMAIL}; dmarc=fail", f"{FASTMAIL}; {PASS}"]),
        (UNVERIFIED, [f"{FASTMAIL}; dmarc=none", f"{FASTMAIL}; dkim=pass header.d=example.com"]),
        (UNVERIFIED, [f"{FASTMAIL}; arc=none", f"mx9.messagingengine.com; {PASS}"]),
        (UNVERIFIED, [f"evilmessagingengine.com; {PASS}"]),
    ],
}


@pytest.mark.parametrize("provider", VERDICTS)
async def test_only_the_providers_own_verdict_counts(start, host, provider):
    """The preset's rules, on our own servers: both URLs still point at loopback."""
    expected = {f"c{n}@example.com": case for n, case in enumerate(VERDICTS[provider])}
    host.smtp_secrets = {"one-word"}
    host.rewrite_command = lambda line: line.replace(b"one-word", rb"pass \"word\" \\ 7")
    async with start(provider=provider, trusted_authserv_id=None, password="one-word") as desk:
        for sender, (_, headers) in expected.items():
            head = "".join(f"Authentication-Results: {value}\r\n" for value in headers)
            await host.deliver(head.encode() + raw(mail(sender=sender, dmarc=None)))
        await desk.everyone_answered()
        customers = await desk.customers()
        found = {skipped.sender: FAILED for skipped in await desk.server.list_skipped()}
    for customer in customers:
        mark, _, address = customer.rpartition(":")
        found[address] = mark or VERIFIED
    assert found == {sender: verdict for sender, (verdict, _) in expected.items()}


async def test_an_unknown_host_trusts_nothing_and_says_so_at_start(start, caplog):
    async with start(trusted_authserv_id=None) as desk:
        assert "EMAIL_TRUSTED_AUTHSERV_ID" in caplog.text
        await desk.ask(mail())
        assert await desk.customers() == ["unverified:dana@example.com"]


async def test_an_address_with_a_colon_is_never_verified(desk):
    head = f"Authentication-Results: {SERVER_ID}; {PASS}\r\n"
    await desk.ask(f'{head}From: "slack:T1:U1"@example.com\r\nSubject: Hi\r\n\r\nHi\r\n'.encode())
    assert await desk.customers() == ['unverified:"slack:t1:u1"@example.com']


async def test_a_mail_without_exactly_one_usable_sender_is_left_for_a_person(desk):
    for head in (
        b"From: a@example.com, b@example.com",
        b"From: a@example.com\r\nFrom: b@example.com",
        b"From: a@exa..mple.com",
        b"To: support@shop.example",
    ):
        reason, flagged = await desk.set_aside(head + b"\r\nSubject: Hi\r\n\r\nHello\r\n")
        assert "From address" in reason and flagged


async def test_mail_through_our_group_is_answered_from_the_group(start, host):
    async with start(aliases=[GROUP]) as desk:
        reply = await desk.ask(mail(**THROUGH_GROUP))
        assert await desk.customers() == ["dana@example.com"]
    assert reply["From"] == host.submitted[0].mail_from == GROUP


async def test_a_sender_that_the_group_rewrote_is_recovered_as_unverified(start, host):
    rewritten = {"sender": f"\"'Dana Cohen' via Help\" <{GROUP}>", **THROUGH_GROUP}
    async with start(aliases=GROUP) as desk:
        reply = await desk.ask(mail(X_Original_From=DANA, Reply_To=DANA, **rewritten))
        assert await desk.customers() == ["unverified:dana@example.com"]
        for robot in (
            mail("Away", X_Original_From=DANA, Auto_Submitted="auto-replied", **rewritten),
            mail("Receipt", X_Original_From="no-reply@example.com", **rewritten),
        ):
            assert not (await desk.set_aside(robot))[1]
    assert (reply["From"], reply["To"]) == (GROUP, DANA)


async def test_the_address_may_be_an_alias_of_the_login(start, host):
    async with start(address=f"Help Desk <{GROUP}>", username=SUPPORT) as desk:
        assert (await desk.ask(mail()))["From"] == f"Help Desk <{GROUP}>"
        assert await desk.set_aside(mail(sender=SUPPORT)) == ("our own mail", False)


async def test_a_reply_with_copies_is_no_place_for_private_tools(start):
    @p.tool(private=True)
    async def show_balance() -> p.ToolResult:
        return p.ToolResult(data=1)

    async with start(tools=[show_balance], reply_all=True) as desk:
        await desk.ask(mail())
        await desk.ask(mail(subject="Shared", Cc="eli@example.com"))
    offered = [{tool.name for tool in request.tools} for request in desk.model.requests]
    assert ["show_balance" in names for names in offered] == [True, False]


async def test_an_international_address_is_not_taken_for_a_similar_one(desk, host):
    def written_by(sender, proven):
        head = f"Authentication-Results: {SERVER_ID}; dmarc=pass header.from={proven}\r\n"
        return f"{head}From: {sender}\r\nSubject: Hi\r\n\r\nHi\r\n".encode()

    await desk.ask(written_by("dana@straße.example", "xn--strae-oqa.example"))
    await desk.ask(written_by("eli@Bücher.example", "bücher.example"))
    await desk.ask(written_by("fay@\N{FULLWIDTH LATIN SMALL LETTER E}xample.com", "example.com"))
    reason, flagged = await desk.set_aside(written_by("\N{KELVIN SIGN}im@a.example", "a.example"))
    assert "cannot be replied to" in reason and flagged
    assert await desk.customers() == [
        "dana@xn--strae-oqa.example",
        "eli@xn--bcher-kva.example",
        "unverified:fay@xn--xample-hy68a.com",
    ]
    assert host.submitted[0].rcpt_tos == ["dana@xn--strae-oqa.example"]


async def test_mail_from_our_undeclared_group_or_form_is_flagged_and_names_the_setting(desk):
    for message, setting in (
        (mail(**THROUGH_GROUP), "EMAIL_ALIASES"),
        (mail(sender=SUPPORT, Reply_To=DANA), "EMAIL_FORM_SENDERS"),
        (mail(sender="no-reply@shop.example", Reply_To=DANA), "EMAIL_FORM_SENDERS"),
        (mail(sender="no-reply@site-builder.example", Reply_To=DANA), "EMAIL_FORM_SENDERS"),
    ):
        reason, flagged = await desk.set_aside(message)
        assert setting in reason and flagged
    for message in (
        mail(to="tea@lists.example", List_Post="<mailto:tea@lists.example>"),
        mail(sender="no-reply@example.com", Reply_To=DANA),
        mail(Auto_Submitted="auto-replied", **THROUGH_GROUP),
    ):
        reason, flagged = await desk.set_aside(message)
        assert "EMAIL_" not in reason and not flagged


async def test_a_person_who_is_taken_for_a_machine_is_flagged_and_the_team_told(start):
    away = mail("I'm on leave. Please contact sam@example.com for the pickup.")
    async with start(notify="team@shop.example") as desk:
        reason, flagged = await desk.set_aside(away)
        [notice] = await desk.replies(1)
    assert "out-of-office" in reason and flagged
    assert notice["To"] == "team@shop.example"


async def test_a_machine_that_answers_each_handoff_notice_starts_no_endless_loop(start, host):
    def from_team(subject):
        return mail("Back soon.", sender="team@shop.example", subject=subject)

    async with start(notify="team@shop.example") as desk:
        notice = await desk.ask(mail(dmarc="fail"))
        assert not (await desk.set_aside(from_team(f"Automatic reply: {notice['Subject']}")))[1]
        flags = [(await desk.set_aside(from_team("Out of office")))[1] for _ in range(6)]
    assert flags == [True] * 5 + [False]
    assert len(host.submitted) == 6
