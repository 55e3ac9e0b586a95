"""The mails that the demo's customers write, as their provider would deliver them."""

import textwrap
from email.message import EmailMessage
from email.utils import formatdate, make_msgid, parseaddr

from parlant_adapters.cli.demo.mail_host import SERVER_ID
from parlant_adapters.cli.demo.shop import ADDRESS

DANA = "Dana <dana@example.com>"


def write(sender: str, subject: str, text: str, *, genuine: bool = True) -> EmailMessage:
    domain = parseaddr(sender)[1].rpartition("@")[2]
    verdict = "pass" if genuine else "fail"
    mail = EmailMessage()
    mail["Authentication-Results"] = f"{SERVER_ID}; dmarc={verdict} header.from={domain}"
    mail["From"] = sender
    mail["To"] = ADDRESS
    mail["Subject"] = subject
    mail["Date"] = formatdate(localtime=True)
    mail["Message-ID"] = make_msgid(domain=domain)
    mail.set_content(text)
    return mail


def answer(sender: str, earlier: EmailMessage, text: str) -> EmailMessage:
    """A reply that quotes the earlier mail, as mail programs do."""
    quote = textwrap.indent(text_of(earlier), "> ", lambda line: True)
    body = f"{text}\n\nOn {earlier['Date']}, {earlier['From']} wrote:\n{quote}"
    mail = write(sender, str(earlier["Subject"]), body)
    mail["In-Reply-To"] = earlier["Message-ID"]
    mail["References"] = f"{earlier['References'] or ''} {earlier['Message-ID']}".strip()
    return mail


def text_of(mail: EmailMessage) -> str:
    part = mail.get_body(("plain",))
    return str(part.get_content()).replace("\r\n", "\n").strip() if part else ""


def question() -> EmailMessage:
    return write(DANA, "Order 5567", "Hi, where is my order 5567? It has not arrived yet.")


def follow_up(reply: EmailMessage | None) -> EmailMessage:
    text = "Thanks! Can I return it if it is too small?\n\n-- \nDana\nSent from the train"
    return answer(DANA, reply or question(), text)


def out_of_office() -> EmailMessage:
    mail = write("Sam <sam@example.org>", "Out of office", "I am away until Monday.")
    mail["Auto-Submitted"] = "auto-replied"
    return mail


def proposal() -> EmailMessage:
    text = "We run twelve cafés and would like to discuss wholesale terms."
    return write("Noor <noor@example.net>", "Wholesale", text)


def forgery() -> EmailMessage:
    return write(DANA, "New address", "Send my order to my new address.", genuine=False)
