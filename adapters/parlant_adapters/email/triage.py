"""A downloaded mail becomes a letter for the agent, or a reason to set it aside."""

import asyncio
import hashlib
import logging
import re
from dataclasses import dataclass
from email.message import Message

from parlant_adapters.email import threads
from parlant_adapters.email.addressing import message_id, references
from parlant_adapters.email.imap.backlog import Backlog
from parlant_adapters.email.imap.feed import Mail
from parlant_adapters.email.imap.lookup import body_offset, fingerprint, read_header
from parlant_adapters.email.reading import (
    Body,
    UnreadableMail,
    addresses,
    header_text,
    parse,
    read_body,
)
from parlant_adapters.email.route import Location, Route
from parlant_adapters.email.senders import InDoubt, NoAnswer, Sender, SenderPolicy
from parlant_core import File
from parlant_core.channels import Author, InboundMessage

logger = logging.getLogger(__name__)

# Below this, reading a mail takes less time than handing it to a thread.
_OFF_LOOP_BYTES = 16_000
_MAX_SUBJECT_CHARS = 500
_MAX_NAME_CHARS = 100
_MAX_REPLY_TO = 5
_MAX_OTHERS = 20
_THREAD_INDEX = re.compile(r"[A-Za-z0-9+/]{28,800}={0,2}")


@dataclass(frozen=True)
class Letter:
    id: str
    route: Route
    sender: Sender
    body: Body
    reply_to: list[str]
    """Where a colleague's mail program would send an answer."""
    others: list[str]
    """The recipients besides us and the sender."""
    only_copies_us: bool

    @property
    def author(self) -> Author:
        address = self.sender.address
        return Author(address, self.route["name"], self.sender.verified, customer_id=address)

    def as_message(
        self, thread: str, *, first: bool, needs_person: str | None = None
    ) -> InboundMessage:
        """The `first` mail of a session brings its subject and quoted history along."""
        route, body = self.route, self.body
        text = body.new_text
        if route["subject"] and (first or not (text or body.files)):
            text = f"Subject: {route['subject']}\n\n{text}".strip()
        links = threads.links(self.sender.address, threads.ids_of(route))
        for address in self.reply_to:
            links += threads.detours(address, [route["message_id"]])
        return InboundMessage(
            id=self.id,
            thread=thread,
            author=self.author,
            text=text,
            address=route,
            attachments=[File(f.filename, f.content, f.media_type) for f in body.files],
            public=bool(route["cc"]),
            title=route["subject"] or None,
            context=body.quoted if first else "",
            links=links,
            needs_person=needs_person,
        )


@dataclass(frozen=True)
class SetAside:
    id: str
    route: Route
    reason: str
    needs_person: bool
    in_doubt: bool = False
    """It needs a person only in case it is not a machine's."""


async def triage(
    mail: Mail, policy: SenderPolicy, backlog: Backlog, max_bytes: int
) -> Letter | SetAside:
    if len(mail.raw) < _OFF_LOOP_BYTES:
        return _triage(mail, policy, backlog, max_bytes)
    return await asyncio.to_thread(_triage, mail, policy, backlog, max_bytes)


def _mail_id(mail: Mail, header: Message) -> str:
    """Sender, Message-ID and body together, since senders reuse ids and forge them."""
    senders = [address for _, address in addresses(header, "From")]
    identity = hashlib.sha256(ascii([senders, message_id(header) or fingerprint(header)]).encode())
    identity.update(memoryview(mail.raw)[body_offset(mail.raw) :])
    return identity.hexdigest()[:32]


def _triage(
    mail: Mail, policy: SenderPolicy, backlog: Backlog, max_bytes: int
) -> Letter | SetAside:
    header = read_header(mail.raw)
    id = f"uid {mail.cursor.validity} {mail.cursor.uid}"
    location = Location(
        validity=mail.cursor.validity, uid=mail.cursor.uid, fingerprint=fingerprint(header)
    )
    route = Route(to="", location=location)
    try:
        id = _mail_id(mail, header) if header.keys() else id
        route["to"] = next((address for _, address in addresses(header, "From")), "")[:320]
        route["subject"] = header_text(header, "Subject")[:_MAX_SUBJECT_CHARS]
        route["message_id"] = message_id(header)
        if backlog.holds(header, mail.received, mail.cursor.renumbered):
            raise NoAnswer("it arrived before the agent's first start")
        if "\\deleted" in mail.flags:
            raise NoAnswer("a colleague has deleted it")
        if not mail.raw:
            raise NoAnswer("the server would not hand the mail over", needs_person=True)
        message = parse(mail.raw) if mail.whole else header
        sender = policy.sender_of(message)
        if not mail.whole:
            too_big = f"the mail has {mail.size:,} bytes; the limit is {max_bytes:,}"
            raise NoAnswer(too_big, needs_person=True)
        _address_reply(route, message, sender, policy)
        body = read_body(message)
        if not (body.new_text or body.files or route["subject"]):
            raise NoAnswer("the mail has no subject, text or attachment", needs_person=True)
        reply_to = policy.recipients(message, ["Reply-To"])[:_MAX_REPLY_TO]
        others = [a for a in policy.recipients(message) if a != sender.address][:_MAX_OTHERS]
        return Letter(id, route, sender, body, reply_to, others, policy.only_copies_us(message))
    except NoAnswer as reason:
        return SetAside(id, route, str(reason), reason.needs_person, isinstance(reason, InDoubt))
    except UnreadableMail as reason:
        return SetAside(id, route, str(reason), needs_person=True)
    except Exception as error:
        logger.exception("Could not read the mail with UID %s", mail.cursor.uid)
        reason_text = f"the mail could not be read ({type(error).__name__})"
        return SetAside(id, route, reason_text, needs_person=True)


def _address_reply(route: Route, message: Message, sender: Sender, policy: SenderPolicy) -> None:
    route["to"] = sender.address
    route["name"] = sender.name[:_MAX_NAME_CHARS]
    route["cc"] = policy.copies(message, sender)
    route["reply_from"] = policy.reply_from(message)
    route["references"] = references(message)
    if index := _THREAD_INDEX.fullmatch("".join(header_text(message, "Thread-Index").split())):
        route["thread_index"] = index[0]
