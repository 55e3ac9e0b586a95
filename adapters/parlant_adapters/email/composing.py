"""A reply as the bytes of a mail.

Built with the classic MIME classes: the newer API decodes encoded words in the values it is
given, which lets a crafted subject add headers.
"""

import hashlib
import re
import time
from dataclasses import dataclass, field
from email import policy
from email.charset import QP, Charset
from email.header import Header
from email.message import Message
from email.mime.application import MIMEApplication
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from email.utils import formatdate

from parlant_adapters.email.addressing import domain_of
from parlant_adapters.email.rendering import render
from parlant_adapters.email.route import Route, is_destination
from parlant_adapters.email.senders import NOTICE_ID_PREFIX, NOTICE_SUBJECT, OUR_MARK
from parlant_core import File
from parlant_core.channels import Reply

# Values are folded here, before they are set.
_WIRE = policy.compat32.clone(linesep="\r\n", max_line_length=0)
_UTF8 = Charset("utf-8")
_UTF8.body_encoding = QP
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]+")
_MEDIA_TYPE = re.compile(r"(?!multipart/|message/)[a-z0-9.+-]{1,60}/[a-z0-9.+-]{1,120}")
_PLAIN_WORDS = re.compile(r"(?!.*=\?)(?!.*\S{70})[ -~]*")


@dataclass(frozen=True)
class Outgoing:
    sender: str
    recipients: list[str]
    """The customer first."""
    ids: list[str]
    """The Message-ID, then the other id of ours by which an answer is known."""
    raw: bytes = field(repr=False)


def compose(reply: Reply, main_address: str, display_name: str) -> Outgoing:
    """Every attempt at one reply gets the same Message-ID, so receivers can drop a repeat."""
    route: Route = reply.address
    sender, copies = route.get("reply_from", main_address), route.get("cc", [])
    domain = domain_of(sender)
    is_notice = is_destination(route)
    own_id = f"{NOTICE_ID_PREFIX if is_notice else '<'}{reply.key}@{domain}>"
    anchor = f"<thread.{hashlib.sha256(reply.thread.encode()).hexdigest()[:20]}@{domain}>"
    headers = {
        "From": _mailbox(display_name, sender),
        "To": _mailbox(route.get("name", ""), route["to"]),
        "Cc": ",\n ".join(_mailbox("", address) for address in copies),
        "Subject": _text(NOTICE_SUBJECT if is_notice else _reply_subject(route["subject"])),
        "Date": formatdate(reply.first_tried_at or time.time(), usegmt=True),
        "Message-ID": own_id,
        OUR_MARK: reply.key,
    }
    if not is_notice:
        headers |= _threading(route, anchor)
    if not reply.operator:
        headers["Auto-Submitted"] = "auto-generated" if is_notice else "auto-replied"
        headers["X-Auto-Response-Suppress"] = "OOF, AutoReply"
    # Written out here because the standard generator cannot put a UTF-8 address in a header.
    head = "".join(f"{name}: {value}\n" for name, value in headers.items() if value)
    raw = head.replace("\n", "\r\n").encode() + _content(reply).as_bytes(policy=_WIRE)
    return Outgoing(sender, [route["to"], *copies], [own_id, anchor], raw)


def _reply_subject(subject: str) -> str:
    return subject if subject.lower().startswith("re:") else f"Re: {subject}".strip()


def _threading(route: Route, anchor: str) -> dict[str, str]:
    """The anchor outlives a relay that replaces Message-IDs.

    It is not the Message-ID itself, because a mail that refers to itself is threaded wrongly.
    """
    parent = route["message_id"]
    chain = dict.fromkeys(id for id in [*route["references"], anchor] if id != parent)
    return {
        "In-Reply-To": parent,
        "References": "\n ".join([*chain, parent]).strip(),
        "Thread-Index": route.get("thread_index", ""),
    }


def _text(value: str) -> str:
    value = _CONTROLS.sub(" ", value).strip()
    charset = "us-ascii" if _PLAIN_WORDS.fullmatch(value) else "utf-8"
    return Header(value, charset, header_name="Subject").encode()


def _mailbox(name: str, address: str) -> str:
    name = _CONTROLS.sub(" ", name).strip()
    if not name or "=?" in name:
        return address
    if name.isascii():
        return '"{}" <{}>'.format(re.sub(r'["\\]', r"\\\g<0>", name), address)
    return f"{Header(name, 'utf-8', header_name='From').encode()}\n <{address}>"


def _content(reply: Reply) -> Message:
    versions = []
    for subtype, text in zip(("plain", "html"), render(reply.text), strict=True):
        version = MIMEText("", subtype)
        del version["Content-Transfer-Encoding"]
        version.set_payload(text.encode(errors="replace").decode(), _UTF8)
        version.set_param("charset", "utf-8")
        versions.append(version)
    # "=_" cannot occur in quoted-printable or base64, which spares a search of every file.
    body = MIMEMultipart("alternative", f"=_text_{reply.key}", versions)
    if not reply.attachments:
        return body
    return MIMEMultipart("mixed", f"=_files_{reply.key}", [body, *map(_file, reply.attachments)])


def _file(file: File) -> Message:
    part = MIMEApplication(file.content)
    if _MEDIA_TYPE.fullmatch(media_type := file.media_type.partition(";")[0].strip().lower()):
        part.replace_header("Content-Type", media_type)
    name = _CONTROLS.sub(" ", file.filename).strip() or "attachment"
    name = name.encode()[-240:].decode(errors="ignore")
    filename = name if _PLAIN_WORDS.fullmatch(name) else ("utf-8", "", name)
    part.add_header("Content-Disposition", "attachment", filename=filename)
    return part
