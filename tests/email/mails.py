"""Mails as customers, colleagues and providers write them."""

from email import message_from_bytes, policy
from email.message import EmailMessage
from email.utils import formatdate, make_msgid, parseaddr

from parlant_adapters.cli.demo.mail_host import SERVER_ID

SUPPORT = "support@shop.example"
PASSWORD = 'pass "word" \\ 7'
DANA = "Dana Cohen <dana@example.com>"


def mail(
    text="Where is my order?",
    *,
    sender=DANA,
    subject="Order 5567",
    to=SUPPORT,
    dmarc="pass",
    answering=None,
    html=None,
    **headers,
):
    """Keyword arguments are further headers, with _ for -. None leaves a header out."""
    domain = parseaddr(sender)[1].rpartition("@")[2]
    fields = {
        "Authentication-Results": dmarc and f"{SERVER_ID}; dmarc={dmarc} header.from={domain}",
        "From": sender,
        "To": to,
        "Subject": subject,
        "Date": formatdate(),
        "Message-ID": make_msgid(domain="mailer.example"),
    }
    if answering is not None:
        fields["In-Reply-To"] = answering["Message-ID"]
        fields["References"] = f"{answering['References'] or ''} {answering['Message-ID']}".strip()
    fields |= {name.replace("_", "-"): value for name, value in headers.items()}
    message = EmailMessage(policy.SMTP.clone(max_line_length=998))
    for name, value in fields.items():
        if value is not None:
            message[name] = value
    if html:
        message.set_content(html, subtype="html")
    else:
        message.set_content(text)
    return message


def from_colleague(text="I will take this one.", *, to=DANA, **options):
    return mail(text, sender=f"Alex <{SUPPORT}>", to=to, dmarc=None, **options)


def raw(message):
    return message if isinstance(message, bytes) else message.as_bytes()


def received(envelope):
    return message_from_bytes(envelope.original_content, policy=policy.default)


def text_of(message, subtype="plain"):
    return message.get_body((subtype,)).get_content().replace("\r\n", "\n").strip()
