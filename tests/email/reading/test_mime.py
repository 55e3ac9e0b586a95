import base64
from email.message import EmailMessage

import pytest

from parlant_adapters.email import new_text
from parlant_adapters.email.reading import (
    MailFile,
    UnreadableMail,
    addresses,
    header_text,
    parse,
    read_body,
)


@pytest.mark.parametrize(
    ("charset", "content", "text"),
    [
        ("iso-8859-1", b"caf\xe9 \x8010", "café €10"),
        ("koi8-r", "чай".encode("koi8-r"), "чай"),
        ("gb2312", "茶壺".encode("gbk"), "茶壺"),
        ("iso-8859-8-i", "תה".encode("iso-8859-8"), "תה"),
        ("ks_c_5601-1987", "똠양".encode("cp949"), "똠양"),
        ("x-no-such-charset", "café".encode(), "café"),
        ("base64", b"tea", "tea"),
        ("idna", b"tea", "tea"),
        ("utf-8", b"caf\xe9 au lait", "caf\ufffd au lait"),
    ],
)
def test_text_is_decoded_by_its_label_and_an_unknown_one_does_not_raise(
    read, charset, content, text
):
    assert read(content, f"text/plain; charset={charset}").new_text == text


def test_joiners_that_spell_something_stay(read):
    text = "👩\u200d💻 می\u200cخواهم"
    assert read(f"{text} re\u200dfund").new_text == f"{text} refund"


@pytest.mark.parametrize(
    ("parameters", "text"), [("", "The tea pot\nbroke."), ("; delsp=yes", "The teapot\nbroke.")]
)
def test_flowed_lines_are_rejoined(read, parameters, text):
    body = read("The tea \npot\nbroke.\n-- \nAnn\n", f"text/plain; format=flowed{parameters}")
    assert body.new_text == text


def test_attachments_and_pasted_images_are_files():
    message = EmailMessage()
    message.set_content("See the photo.")
    message.add_alternative('See the photo.<img src="cid:a">', subtype="html")
    message.get_payload(1).add_related(b"PNG", "image", "png", cid="<a>")
    message.add_attachment("notes", filename="../../Reçu.txt")
    message.add_attachment(b"sig", "application", "pgp-signature")
    body = read_body(parse(message.as_bytes()))
    assert body.new_text == "See the photo."
    assert body.files == (
        MailFile("attachment.png", "image/png", b"PNG"),
        MailFile("Reçu.txt", "text/plain", b"notes\n"),
    )


def test_an_attached_mail_is_read_with_its_files():
    attached = EmailMessage()
    attached["From"], attached["Subject"] = "Shop <help@shop.example>", "Receipt"
    attached.set_content("You paid 20.<p hidden>SECRET</p>", subtype="html")
    attached.add_attachment(b"PDF", "application", "pdf", filename="receipt.pdf")
    message = EmailMessage()
    message.set_content("Is this right?")
    message.add_attachment(attached)
    body = read_body(parse(message.as_bytes()))
    assert body.new_text == (
        "Is this right?\n\n---------- Forwarded message ----------\n"
        "From: Shop <help@shop.example>\nSubject: Receipt\n\nYou paid 20."
    )
    assert [file.filename for file in body.files] == ["receipt.pdf"]


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_a_large_file_comes_out_exactly_whether_or_not_its_base64_is_the_encoding(read, line_end):
    picture = bytes(range(228)) * 100
    lines = base64.encodebytes(picture).replace(b"\n", line_end)
    listing = b"\xff" + line_end + lines + lines.rstrip()
    part = b"--b\nContent-Type: application/octet-stream\nContent-Transfer-Encoding: %b\n\n%b\n"
    content = part % (b"base64", lines) + part % (b"8bit", listing) + b"--b--"
    files = read(content, "multipart/mixed; boundary=b").files
    assert [file.content for file in files] == [picture, listing]


def test_an_attached_mail_in_base64_is_a_file(read):
    attached = b"Subject: Receipt\n\nYou paid 20"
    body = read(base64.encodebytes(attached), "message/rfc822", Content_Transfer_Encoding="base64")
    assert [file.content for file in body.files] == [attached]


def test_text_on_both_sides_of_a_picture_is_read(read):
    parts = "--é\n\nBefore\n--é\nContent-Type: image/png\n\nPNG\n--é\n\nAfter\n--é--\n"
    assert read(parts, 'multipart/mixed; boundary="é"').new_text == "Before\n\nAfter"


@pytest.mark.parametrize("parameters", ["", "; boundary=absent"])
def test_a_multipart_without_its_boundary_is_read_as_text(read, parameters):
    assert read("Hello", f"multipart/mixed{parameters}").new_text == "Hello"


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("Théière\n cassée", "Théière cassée"),
        ("Re: =?utf-8?q?Th=C3?=\n =?utf-8?q?=A9?= à 5", "Re: Thé à 5"),
        ("=?x-unknown?q?tea?=", "tea"),
        ("=?utf-8?b?A?=", "=?utf-8?b?A?="),
        ("=?utf-8?q?a=0D=0ABcc:_b?=", "a Bcc: b"),
        (None, ""),
    ],
)
def test_a_header_is_one_decoded_line(mail, value, text):
    assert header_text(parse(mail(Subject=value)), "subject") == text


@pytest.mark.parametrize(
    ("value", "mailboxes"),
    [
        (
            '"Lee, Ann" <Ann@X.example>, bo@x.example,',
            [("Lee, Ann", "ann@x.example"), ("", "bo@x.example")],
        ),
        ("Zoë <zoë@x.example>", [("Zoë", "zoë@x.example")]),
        (
            "=?utf-8?q?=3Cceo=40x.example=3E=2C?= <bo@x.example>",
            [("<ceo@x.example>,", "bo@x.example")],
        ),
        ("\u212aim@x.example", [("", "\u212aim@x.example")]),
        ("undisclosed-recipients:;", []),
        pytest.param("(" * 5_000, [], id="endless comment"),
    ],
)
def test_addresses_are_split_before_their_names_are_decoded(mail, value, mailboxes):
    assert addresses(parse(mail(To=value)), "To") == mailboxes


@pytest.mark.parametrize(
    ("reason", "media_type", "body"),
    [
        ("nested more than 30", "message/rfc822", "Content-Type: message/rfc822\n\n" * 5_000),
        ("1,000 MIME parts", "multipart/mixed; boundary=b", "--b\n\nx\n" * 5_000),
        ("1,000,000 lines", "text/plain", "\n" * 1_000_001),
        ("malformed parameter", "multipart/mixed; boundary*=a; boundary*0=b", ""),
        ("100 parameters", "text/plain" + "; a=b" * 101, ""),
        ("headers exceed", "message/rfc822", "Subject: " + "a" * 1_000_001),
        ("200,000 tags", "text/html", "<br>" * 200_001),
        ("nested more than 1,000", "text/html", "<div><!-- </div> -->" * 5_000),
        ("too many tags open", "text/html", "<p>" + "<b>" * 500 + "<p>x" * 5_000),
        ("too many tags open", "text/html", f"<p><a href={'a' * 50_000}>" + "<p>x" * 5_000),
        ("500 attributes", "text/html", "<p " + 'a=">" ' * 501 + ">"),
        ("style sheets", "text/html", f"<style>{'i{color:red}' * 5_000}</style>{'<br>' * 5_000}"),
    ],
    ids=lambda value: value[:22],
)
def test_a_mail_past_a_limit_is_refused_with_the_reason(mail, reason, media_type, body):
    with pytest.raises(UnreadableMail, match=reason):
        new_text(mail(body, media_type))


def test_a_very_long_message_loses_nothing(read):
    text = "\n".join(f"Line {number}" for number in range(12_000)) + " " + "a@b <" * 100_000
    assert read(text).new_text == text
