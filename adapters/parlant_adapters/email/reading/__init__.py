"""Reading a mail: what its sender newly wrote, and whether a machine sent it. No network."""

from parlant_adapters.email.reading.automation import Automation, automation_of
from parlant_adapters.email.reading.body import Body, read_body
from parlant_adapters.email.reading.headers import addresses, header_text
from parlant_adapters.email.reading.mime import UnreadableMail, parse
from parlant_adapters.email.reading.parts import MailFile

__all__ = [
    "Automation",
    "Body",
    "MailFile",
    "UnreadableMail",
    "addresses",
    "automation_of",
    "header_text",
    "is_automated",
    "new_text",
    "parse",
    "read_body",
]


def new_text(raw: bytes) -> str:
    """What the sender newly wrote. Raises `UnreadableMail` for a mail past the limits."""
    return read_body(parse(raw)).new_text


def is_automated(raw: bytes) -> bool:
    """Whether a machine sent the mail. Raises `UnreadableMail` for a mail past the limits."""
    return automation_of(parse(raw)) is not None
