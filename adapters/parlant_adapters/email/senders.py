"""Who wrote a mail, and whether the agent may answer them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from email.message import Message

from parlant_adapters.email import providers
from parlant_adapters.email.addressing import deliverable, domain_of, matches, references
from parlant_adapters.email.authentication import Trust, Verdict, authenticate
from parlant_adapters.email.reading import Automation, addresses, automation_of, header_text

OUR_MARK = "X-Parlant-Reply"
"""On every mail that we send. Unlike a Message-ID, relays leave it alone."""

NOTICE_ID_PREFIX = "<parlant-notice."
NOTICE_SUBJECT = "A conversation needs a person"

_MAX_COPIES = 20
_POSTING_ADDRESS = re.compile(r"<mailto:([^>?\s]{1,320})")


class NoAnswer(Exception):
    """The mail is set aside, for the reason in the message."""

    def __init__(self, reason: str, *, needs_person: bool = False) -> None:
        super().__init__(reason)
        self.needs_person = needs_person


class InDoubt(NoAnswer):
    """The mail may be a machine's, but must not go unseen if it is a person's."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason, needs_person=True)


@dataclass(frozen=True)
class Sender:
    address: str
    name: str
    verified: bool


@dataclass(frozen=True, kw_only=True)
class SenderPolicy:
    public_addresses: tuple[str, ...]
    """The main address, then its aliases: those that a reply may come from."""
    own_addresses: frozenset[str]
    trust: Trust | None
    form_senders: tuple[str, ...]
    always_answer: tuple[str, ...]
    reply_all: bool
    overruled: bool = False
    """A person wants an answer, even to a machine's mail or one that failed authentication."""

    def sender_of(self, message: Message) -> Sender:
        """The person to answer. Raises `NoAnswer` if there is none."""
        authors = addresses(message, "From")
        name, written = authors[0] if authors else ("", "")
        address = deliverable(written) or written
        from_form = matches(address, self.form_senders) and self._outsider(message, "Reply-To")
        relayed = from_form or (address in self.own_addresses and self._behind_group(message))
        if address in self.own_addresses and (OUR_MARK in message or not relayed):
            hint = "" if OUR_MARK in message else self._missing_setting(message, address)
            raise InDoubt(f"our own mail{hint}") if hint else NoAnswer("our own mail")
        excepted = from_form or matches(relayed.address if relayed else address, self.always_answer)
        if not (excepted or self.overruled) and (automation := self.automation(message)):
            hint = self._missing_setting(message, address)
            in_doubt = (hint or automation.is_guess) and not _answers_notice(message)
            raise (InDoubt if in_doubt else NoAnswer)(automation.reason + hint)
        if _answers_notice(message):
            raise InDoubt("it answers a handoff notice, not a customer")
        if len(authors) != 1 or len(message.get_all("From", [])) != 1:
            problem = "more than one From address" if authors else "no From address"
            raise NoAnswer(f"the mail has {problem}", needs_person=True)
        if not deliverable(address):
            raise NoAnswer("the From address cannot be replied to", needs_person=True)
        verdict = authenticate(message, address, self.trust)
        if verdict is Verdict.FAILED and not self.overruled:
            raise NoAnswer("the sender failed authentication (dmarc=fail)", needs_person=True)
        # A colon could make the address pass for a customer id of another channel.
        return relayed or Sender(address, name, verdict is Verdict.VERIFIED and ":" not in address)

    def automation(self, message: Message) -> Automation | None:
        return automation_of(message, own_addresses=self.own_addresses)

    def is_on_our_domain(self, address: str) -> bool:
        """Never true of a provider's own domain, such as gmail.com, where anyone has an address."""
        ours = domain_of(address) in map(domain_of, self.own_addresses)
        return ours and not providers.of_address(address)

    def only_copies_us(self, message: Message) -> bool:
        named = {deliverable(address) for _, address in addresses(message, "To")}
        return bool(named) and self.own_addresses.isdisjoint(named)

    def came_from_outside(self, message: Message) -> bool:
        """Gmail shows in Sent whatever arrives under one of the account's own addresses."""
        verdict = authenticate(message, self.public_addresses[0], self.trust)
        return verdict is Verdict.FAILED or self._behind_group(message) is not None

    def reply_from(self, message: Message) -> str:
        """The one of our addresses that the customer wrote to."""
        for name in ("To", "Cc", "From", "X-Original-To", "Delivered-To"):
            for _, address in addresses(message, name):
                if (ours := deliverable(address)) in self.public_addresses:
                    return str(ours)
        return self.public_addresses[0]

    def copies(self, message: Message, sender: Sender) -> list[str]:
        """Who else gets the reply. An unverified sender cannot have us write to others."""
        if not (self.reply_all and sender.verified):
            return []
        return [a for a in self.recipients(message) if a != sender.address][:_MAX_COPIES]

    def recipients(self, message: Message, headers: Iterable[str] = ("To", "Cc")) -> list[str]:
        """Everyone in those headers but ourselves."""
        found = [deliverable(a) for name in headers for _, a in addresses(message, name)]
        return [a for a in dict.fromkeys(found) if a and a not in self.own_addresses]

    def _missing_setting(self, message: Message, sender: str) -> str:
        """A hint for skipped mail that a group or a contact form may have passed on."""
        domains = ["@" + domain_of(address) for address in self.public_addresses]
        for group in _POSTING_ADDRESS.findall(header_text(message, "List-Post").lower())[:1]:
            declared = self.own_addresses | {group}
            if matches(group, domains) and not automation_of(message, own_addresses=declared):
                return f"; if customers write to {group}, add it to aliases (EMAIL_ALIASES)"
            return ""
        person = self._outsider(message, "Reply-To")
        if person and (matches(sender, domains) or _writes_for(message, sender, person)):
            return f"; if {sender} is a contact form, add it to form_senders (EMAIL_FORM_SENDERS)"
        return ""

    def _behind_group(self, message: Message) -> Sender | None:
        """The author of a mail whose From a group has replaced with its own address."""
        names = ["X-Original-From", "X-Original-Sender"]
        if "List-Id" in message or "List-Post" in message:
            names.append("Reply-To")
        return next(filter(None, (self._outsider(message, name) for name in names)), None)

    def _outsider(self, message: Message, header: str) -> Sender | None:
        for name, written in addresses(message, header):
            if (address := deliverable(written)) and address not in self.own_addresses:
                return Sender(address, name, verified=False)
        return None


def _answers_notice(message: Message) -> bool:
    return NOTICE_SUBJECT in header_text(message, "Subject") or any(
        id.startswith(NOTICE_ID_PREFIX) for id in references(message)
    )


def _writes_for(message: Message, sender: str, person: Sender) -> bool:
    """A hosted form opens a thread for somebody elsewhere; a firm's robot names the firm."""
    shorter, longer = sorted((f".{domain_of(a)}" for a in (sender, person.address)), key=len)
    return not (longer.endswith(shorter) or references(message) or "List-Unsubscribe" in message)
