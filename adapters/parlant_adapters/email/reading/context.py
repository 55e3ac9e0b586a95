"""What a mail's headers say about how to read its body."""

import re
from dataclasses import dataclass
from email.message import Message

from parlant_adapters.email.reading.headers import addresses, header_text, is_threaded
from parlant_adapters.email.reading.lines import words_of
from parlant_adapters.email.reading.vocabulary import quoting

_TAGS = r"(?:\[[^\]]{0,40}\]\s*){0,3}\[?"
_REPLY = re.compile(rf"{_TAGS}{quoting.REPLY_PREFIXES}(?:\[\d+\])?\s?[:：]")
_FORWARD = re.compile(rf"{_TAGS}{quoting.FORWARD_PREFIXES}\s?[:：]")
_PREFIXES = re.compile(r"^(?:\w{1,10}\s?[:：]\s*)+")
_MAX_RECIPIENTS = 5


@dataclass(frozen=True)
class Context:
    subject: str
    is_reply: bool
    is_forward: bool
    sender_name: frozenset[str]
    sender_address: str
    recipients: tuple[str, ...]

    @classmethod
    def of(cls, message: Message) -> "Context":
        subject = header_text(message, "Subject").lower()
        senders = addresses(message, "From")[:1]
        name, address = senders[0] if senders else ("", "")
        return cls(
            subject,
            is_reply=bool(is_threaded(message) or not subject or _REPLY.match(subject)),
            is_forward=bool(_FORWARD.match(subject)),
            sender_name=frozenset(words_of(name.lower())),
            sender_address=address,
            recipients=tuple(address for _, address in addresses(message, "To")[:_MAX_RECIPIENTS]),
        )

    def has_subject(self, quoted_subject: str) -> bool:
        return quoted_subject.strip().lower().endswith(self.subject)

    def shares_topic(self, quoted_subject: str) -> bool:
        topic = _PREFIXES.sub("", quoted_subject.strip().lower())
        return "".join(topic.split()) in "".join(self.subject.split())

    def names_recipient(self, text: str) -> bool:
        return any(address in text.lower() for address in self.recipients)

    def names_sender(self, line: str) -> bool:
        written = set(words_of(line.lower()))
        mailbox = self.sender_address.rpartition("@")[0].replace("_", ".")
        known = self.sender_name | set(words_of(mailbox))
        return bool(written) and len(written & known) >= min(2, len(written))
