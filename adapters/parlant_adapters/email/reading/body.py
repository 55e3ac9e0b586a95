"""A mail's new text, its quoted history and its files."""

from dataclasses import dataclass
from email.message import Message

from selectolax.lexbor import LexborHTMLParser

from parlant_adapters.email.reading.headers import decode_words
from parlant_adapters.email.reading.mime import decode
from parlant_adapters.email.reading.parts import MailFile


@dataclass(frozen=True)
class Body:
    new_text: str
    quoted: str
    files: tuple[MailFile, ...]


def read_body(message: Message) -> Body:
    """Split a parsed mail. Raises `UnreadableMail` for a body past the limits."""
    text, files = "", []
    for part in message.walk():
        content = part.get_payload(decode=True)
        if not isinstance(content, bytes):
            continue
        if name := part.get_filename():
            files.append(MailFile(decode_words(name), part.get_content_type(), content))
        elif not text and part.get_content_maintype() == "text":
            text = decode(content, part.get_content_charset())
            if part.get_content_subtype() == "html":
                text = LexborHTMLParser(text).text(separator="\n")
    lines = text.splitlines()
    quoted = [line for line in lines if line.startswith(">") or line.endswith("wrote:")]
    new = [line for line in lines if not (line.startswith(">") or line.endswith("wrote:"))]
    return Body("\n".join(new).strip() or text.strip(), "\n".join(quoted), tuple(files))
