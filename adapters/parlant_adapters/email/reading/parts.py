"""Which MIME parts are the text that a person sees, and which are files."""

import mimetypes
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from email.message import Message

from parlant_adapters.email.reading.characters import decode, without_invisible
from parlant_adapters.email.reading.flowed import unflow
from parlant_adapters.email.reading.headers import decode_words, header_text
from parlant_adapters.email.reading.html import HtmlBudget, render

_CRYPTOGRAPHIC_SIGNATURES = {
    "application/pgp-signature",
    "application/pkcs7-signature",
    "application/x-pkcs7-signature",
}
_MEDIA_TYPE = re.compile(r"[\w.+-]{1,100}/[\w.+-]{1,100}", re.ASCII)
_MAX_FILENAME_CHARS = 200


@dataclass(frozen=True)
class MailFile:
    filename: str
    media_type: str
    content: bytes = field(repr=False)


@dataclass
class Contents:
    """The visible text of each body part and of each attached mail, and the files of them all."""

    texts: list[str] = field(default_factory=list)
    # The plain alternative of a text that came from HTML.
    plain_twins: dict[str, str] = field(default_factory=dict)
    attached_mails: list[str] = field(default_factory=list)
    files: list[MailFile] = field(default_factory=list)

    def extend(self, other: "Contents") -> None:
        self.texts += other.texts
        self.plain_twins |= other.plain_twins
        self.attached_mails += other.attached_mails
        self.files += other.files


def contents_of(part: Message, budget: HtmlBudget) -> Contents:
    media_type = media_type_of(part)
    if media_type in ("message/rfc822", "message/global") and part.is_multipart():
        return _attached_mail(part, budget)
    if not part.is_multipart():
        return _leaf(part, media_type, budget)
    found = Contents()
    members = _children(part)
    if media_type == "multipart/alternative":
        # A person in the inbox sees the HTML, and mailers copy hidden text into the plain part.
        for member in sorted(members, key=_has_html)[::-1]:
            other = contents_of(member, budget)
            if found.texts:
                if len(found.texts) == len(other.texts) == 1:
                    other.plain_twins = {found.texts[0]: other.texts[0]}
                other.texts = []
            found.extend(other)
    else:
        for member in members:
            found.extend(contents_of(member, budget))
    return found


def own_parts(part: Message) -> Iterator[Message]:
    """The parts outside attached mails: a person may well forward a bounce."""
    yield part
    if part.get_content_maintype() == "multipart":
        for member in _children(part):
            yield from own_parts(member)


def _children(part: Message) -> list[Message]:
    payload = part.get_payload() if part.is_multipart() else []
    return [member for member in payload if isinstance(member, Message)]


def media_type_of(part: Message) -> str:
    found = _MEDIA_TYPE.match(part.get_content_type())
    return found[0] if found else "text/plain"


def content_of(part: Message) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def _has_html(part: Message) -> bool:
    return any(media_type_of(member) == "text/html" for member in part.walk())


def _leaf(part: Message, media_type: str, budget: HtmlBudget) -> Contents:
    if media_type in _CRYPTOGRAPHIC_SIGNATURES:
        return Contents()
    # A multipart whose boundary never appears holds its text directly.
    is_text = media_type in ("text/plain", "text/html") or media_type.startswith("multipart/")
    if not is_text or part.get_content_disposition() == "attachment" or part.get_filename():
        return Contents(files=[_file(part.get_filename(), media_type, content_of(part))])
    text = decode(content_of(part), part.get_content_charset())
    if media_type == "text/html":
        page = render(text, budget)
        # A page with only hidden text counts as text, or its plain twin would be read instead.
        return Contents(
            texts=[page.text] if page.text or page.hides_text else [],
            files=[_file(None, kind, image) for kind, image in page.images],
        )
    text = "\n".join(without_invisible(text).splitlines())
    if str(part.get_param("format")).lower() == "flowed":
        text = unflow(text, delete_space=str(part.get_param("delsp")).lower() == "yes")
    return Contents(texts=[text] if text.strip() else [])


def _attached_mail(part: Message, budget: HtmlBudget) -> Contents:
    mail = _children(part)[0]
    if header_text(part, "Content-Transfer-Encoding").lower() == "base64" and not mail.keys():
        # MIME forbids this encoding here, so the parser left the mail as one undecoded text.
        mail["Content-Transfer-Encoding"] = "base64"
        return Contents(files=[_file(part.get_filename(), "message/rfc822", content_of(mail))])
    inner = contents_of(mail, budget)
    heading = ["---------- Forwarded message ----------"] + [
        f"{name}: {value}"
        for name in ("From", "Date", "Subject", "To")
        if (value := header_text(mail, name))
    ]
    text = "\n\n".join(["\n".join(heading), *inner.texts])
    return Contents(attached_mails=[text, *inner.attached_mails], files=inner.files)


def _file(filename: str | None, media_type: str, content: bytes) -> MailFile:
    name = re.split(r"[/\\]", decode_words(filename or ""))[-1][-_MAX_FILENAME_CHARS:]
    if not name.strip(". "):
        name = "attachment" + (mimetypes.guess_extension(media_type) or "")
    return MailFile(name, media_type, content)
