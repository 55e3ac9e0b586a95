import pytest

from parlant_adapters.email import is_automated
from parlant_adapters.email.reading import automation_of, parse

OWN = ["Help@shop.example"]
GROUP = {
    "From": "'Ann Lee' via Help <help@shop.example>",
    "Sender": "help@shop.example",
    "Return_Path": "<help+bncABC@shop.example>",
    "Precedence": "list",
    "List_ID": "<help.shop.example>",
    "List_Unsubscribe": "<mailto:manage+1+unsubscribe@groups.example>",
    "Mailing_list": "list help@shop.example; contact help+owners@shop.example",
    "X_Google_Group_Id": "1",
}


@pytest.mark.parametrize(
    ("headers", "reason"),
    [
        ({"Auto_Submitted": "Auto-Replied (vacation)"}, "Auto-Submitted"),
        ({"X_Autoreply": "yes"}, "automatic reply"),
        ({"Precedence": "Bulk"}, "bulk"),
        ({"X_Auto_Response_Suppress": "All"}, "Suppress"),
        ({"Return_Path": "<>"}, "no return address"),
        ({"Content_Type": "multipart/report; boundary=b"}, "report"),
        ({"From": "MAILER-DAEMON"}, "robot"),
        ({"From": "Mail Delivery System <root>"}, "robot"),
        ({"From": "Shop <orders-no_reply+1@example.com>"}, "robot"),
        ({"From": "Mail Delivery System <mx@example.com>"}, "robot"),
        ({"Subject": "Automatic reply: Teapot"}, "automatic reply"),
        ({"Subject": "Out of Office Re: Teapot"}, "automatic reply"),
        ({"Subject": "Out of office until May", "In_Reply_To": "<a@b>"}, "automatic reply"),
        ({"Subject": "=?utf-8?q?R=C3=A9ponse_automatique_:_Th=C3=A9?="}, "automatic reply"),
        ({"Subject": "自動応答: Teapot"}, "automatic reply"),
        ({"Subject": "Undeliverable: Teapot"}, "bounce"),
        ({"body": "This is an automatically generated\nmessage."}, "first words"),
        ({"List_Id": "Tea <tea.lists.example>"}, "list"),
        ({"List_Id": "<self-help.shop.example>"}, "list"),
        ({"List_Unsubscribe": "<https://news.example/stop?to=help@shop.example>"}, "newsletter"),
        ({**GROUP, "Auto_Submitted": "auto-replied"}, "Auto-Submitted"),
        ({**GROUP, "Subject": "Automatic reply: Teapot"}, "automatic reply"),
        ({**GROUP, "X_Original_Sender": "noreply@example.com"}, "robot"),
    ],
)
def test_machine_mail_is_named_with_a_reason(mail, headers, reason):
    headers = {"body": "Received.", **headers}
    assert reason in automation_of(parse(mail(**headers)), own_addresses=OWN).reason


@pytest.mark.parametrize(
    "headers",
    [
        {"Auto_Submitted": "no"},
        {"X_Auto_Response_Suppress": "DR, OOF, AutoReply"},
        {"Return_Path": "<bounces+1@relay.example>"},
        {"From": "Bruno Reply <bruno.reply@example.com>"},
        {"Subject": "Out of office chairs?"},
        {"Subject": "Out of office - please hold my parcel"},
        {"Subject": "Delivery failed"},
        {"Subject": "Undelivered parcel"},
        {"Subject": "Undeliverable: order 5521", "body": "Why was it marked so?"},
        {"Subject": "Out of office", "body": "Hold my parcel until May."},
        {"body": "This is an automated message, is all I ever get. I want a human."},
        {"Subject": "Re: Automatic reply: Teapot"},
        {"body": "I am out of the office until Monday, so please deliver on Tuesday."},
        {"body": "Why did I get this?\n\n> This is an automated message."},
        {
            "media_type": "multipart/mixed; boundary=b",
            "body": "--b\n\nWhy?\n--b\nContent-Type: message/rfc822\n\n"
            "Content-Type: multipart/report\nAuto-Submitted: auto-replied\n\nFailed\n--b--",
        },
    ],
)
def test_a_persons_mail_is_not_automated(mail, headers):
    assert is_automated(mail(**headers)) is False


@pytest.mark.parametrize(
    ("headers", "is_guess"),
    [
        ({"Auto_Submitted": "auto-replied", "Subject": "Automatic reply: Teapot"}, False),
        ({"From": "no-reply@example.com"}, False),
        ({"From": "alerts@example.com", "Return_Path": "<>"}, False),
        ({"List_Unsubscribe": "<https://a.example>", "List_Unsubscribe_Post": "One-Click"}, False),
        ({"List_Id": "<tea.lists.example>", "References": "<a@b>", "To": "t@a.example"}, False),
        ({"Precedence": "bulk"}, False),
        ({"Subject": "Out of office (team day)"}, True),
        ({"Subject": "Returned mail: order 5521"}, True),
        ({"body": "I'm on leave. Please contact sam@example.com for the pickup."}, True),
        ({"From": "Fay B Lane <fbl@example.com>"}, True),
        ({"X_Auto_Response_Suppress": "All"}, True),
        ({"List_Unsubscribe": "<https://crm.example/1>"}, True),
        ({"List_Id": "<buyers.example.com>", "In_Reply_To": "<a@b>"}, True),
        ({**GROUP, "Precedence": "bulk"}, True),
    ],
)
def test_whatever_a_persons_mail_can_show_too_is_only_a_guess(mail, headers, is_guess):
    message = parse(mail(**{"body": "Received.", "To": OWN[0], **headers}))
    assert automation_of(message, own_addresses=OWN).is_guess is is_guess


def test_a_group_is_a_list_unless_it_is_our_own_address(mail):
    message = parse(mail(**GROUP))
    assert automation_of(message, own_addresses=OWN) is None
    assert "list" in automation_of(message, own_addresses=["sales@shop.example"]).reason


@pytest.mark.parametrize(
    "body",
    [
        "Hello,\n\nThank you for your email. I am out of the office until 10 May. For urgent\n"
        "matters please contact bo@example.com.\n\nRegards,\nAnn",
        "Ich bin bis zum 10. Mai nicht im Büro. Ihre E-Mail wird nicht weitergeleitet.",
        "Ann Lee is no longer with Example. This mailbox is not monitored.",
        "Hi Shop,\n\nThanks for getting in touch! This is an automatic confirmation.",
        "The following message to <bo@example.com> was undeliverable.",
        "Reporting-MTA: dns; mx.example.com\nAction: failed",
    ],
)
@pytest.mark.parametrize("media_type", ["text/plain; charset=utf-8", "text/html; charset=utf-8"])
def test_a_notice_without_telltale_headers_is_known_by_its_wording(mail, body, media_type):
    content = f"<pre>{body.replace('<', '&lt;')}</pre>" if "html" in media_type else body
    assert is_automated(mail(content, media_type)) is True


@pytest.mark.parametrize(
    "body",
    [
        "I am on holiday until the 10th and need the tent urgently.",
        "I'm away until Friday, so there is no rush. If it's urgent you can call me.",
        "I am on leave with no access to email. The blue one is fine.",
        "Our admin is no longer with the company and we have no access to the dashboard.",
        "Ich bin bis Montag im Urlaub, bitte erst nach meiner Rückkehr anrufen.",
        "This is an automated reply, isn't it? I want a real person.",
        "This is an automated message I keep getting from you.",
        "Your message could not be delivered is all that your chat says. Why?",
        "My email to sales@shop.example was rejected.",
    ],
)
def test_a_person_who_sounds_like_a_notice_is_answered(mail, body):
    assert is_automated(mail(body)) is False


@pytest.mark.parametrize(
    ("sender", "body", "automated"),
    [
        ("postmaster@example.com", "Can we add five seats?", False),
        ("postmaster@example.com", "Add five seats.\n\nThanks,\nAnn", False),
        ("postmaster@example.com", "No such user: bo@example.com. Need help?", True),
        ("postmaster@example.com", "Your message was held.\n\nRegards,\nIT", True),
        ("edmarch@example.com", "Add five seats.", False),
        ("dmarc-reports@example.com", "See the file.", True),
    ],
)
def test_a_person_may_write_from_an_address_like_a_robots(mail, sender, body, automated):
    assert is_automated(mail(body, From=sender)) is automated
