import pytest

from parlant_adapters.email import is_automated
from parlant_adapters.email.reading import automation_reason, parse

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
    assert reason in automation_reason(parse(mail(**headers)), own_addresses=OWN)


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


def test_a_group_is_a_list_unless_it_is_our_own_address(mail):
    message = parse(mail(**GROUP))
    assert automation_reason(message, own_addresses=OWN) is None
    assert "list" in automation_reason(message, own_addresses=["sales@shop.example"])
