"""Which MIME parts are the text that a person sees, and which are files."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class MailFile:
    filename: str
    media_type: str
    content: bytes = field(repr=False)
