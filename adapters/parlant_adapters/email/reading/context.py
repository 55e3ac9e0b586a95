"""What a mail's headers say about how to read its body."""

import re
from dataclasses import dataclass
from email.message import Message

from parlant_adapters.email.reading.headers import addresses, header_text
from parlant_adapters.email.reading.lines import words_of
from parlant_adapters.email.reading.vocabulary import quoting

_TAGS = r"(?:\[[^\]]{0,40}\]\s*){0,3}\[?"
_REPLY = re.compile(rf"{_TAGS}{quoting.REPLY_PREFIXES}(?:\[\d+\])?\s?[:：]")
_FORWARD = re.compile(rf"{_TAGS}{quoting.FORWARD_PREFIXES}\s?[:：]")


@dataclass(frozen=True)
class Context:
    subject: str
    is_reply: bool
    is_forward: bool
    sender_name: frozenset[str]
    sender_address: str

    @classmethod
    def of(cls, message: Message) -> "Context":
        subject = header_text(message, "Subject").lower()
        threaded = message["In-Reply-To"] or message["References"]
        senders = addresses(message, "From")[:1]
        name, address = senders[0] if senders else ("", "")
        return cls(
            subject,
            is_reply=bool(threaded or not subject or _REPLY.match(subject)),
            is_forward=bool(_FORWARD.match(subject)),
            sender_name=frozenset(words_of(name.lower())),
            sender_address=address,
        )

    def has_subject(self, quoted_subject: str) -> bool:
        return quoted_subject.strip().lower().endswith(self.subject)

    def names_sender(self, line: str) -> bool:
        written = set(words_of(line.lower()))
        mailbox = self.sender_address.rpartition("@")[0].replace("_", ".")
        known = self.sender_name | set(words_of(mailbox))
        return bool(written) and len(written & known) >= min(2, len(written))
