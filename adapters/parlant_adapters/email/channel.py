"""The email channel: its settings, and its parts put together."""

import asyncio
import logging
from collections.abc import Iterable, Sequence
from email.utils import parseaddr
from functools import partial
from pathlib import Path
from typing import Any, Self

from parlant_adapters.email import checking, previewing, rereading, threads
from parlant_adapters.email.account import Account
from parlant_adapters.email.addressing import configured_addresses, deliverable, domain_of
from parlant_adapters.email.authentication import Trust
from parlant_adapters.email.composing import compose
from parlant_adapters.email.filing import Filing
from parlant_adapters.email.imap.connection import Refused
from parlant_adapters.email.imap.folder import Folder
from parlant_adapters.email.imap.lookup import find_again
from parlant_adapters.email.oauth import OAuth2
from parlant_adapters.email.route import Route, is_destination
from parlant_adapters.email.senders import SenderPolicy
from parlant_adapters.email.settings import arguments_from_env
from parlant_adapters.email.smtp import Submitter
from parlant_adapters.email.triage import SetAside
from parlant_adapters.email.watcher import Watcher
from parlant_core import SetupError
from parlant_core.channels import (
    Address,
    Destination,
    Finding,
    InboundMessage,
    Inbox,
    Pacing,
    Receipt,
    Rejected,
    Reply,
    RetryLater,
)

logger = logging.getLogger(__name__)


class EmailChannel:
    """Answers a mailbox that people may share. docs/email.md explains each setting."""

    writing_guide = (
        "You are writing the body of an email. Open with a greeting, answer everything in this one "
        "mail and close with a short sign-off. Write no subject line and no placeholders."
    )
    max_repeats = 1
    marks_point_of_no_return = True
    # Within the usual 25 MB limit once encoded.
    max_attachment_bytes = 18_000_000

    def __init__(
        self,
        address: str,
        password: str | None = None,
        imap_url: str | None = None,
        smtp_url: str | None = None,
        username: str | None = None,
        trusted_authserv_id: str | None = None,
        settle_seconds: float = 5,
        *,
        name: str = "email",
        provider: str | None = None,
        oauth: OAuth2 | None = None,
        ca_file: str | Path | None = None,
        display_name: str | None = None,
        aliases: str | Iterable[str] = (),
        form_senders: str | Iterable[str] = (),
        always_answer: str | Iterable[str] = (),
        reply_all: bool = False,
        folder: str = "INBOX",
        sent_folder: str | None = None,
        save_sent: bool | None = None,
        poll_seconds: float = 30,
        max_mail_bytes: int = 40 * 2**20,
        max_per_thread: int = 20,
        max_per_sender: int = 60,
        max_overall: int = 2_000,
    ) -> None:
        _require_positive(
            poll_seconds=poll_seconds,
            max_mail_bytes=max_mail_bytes,
            max_per_thread=max_per_thread,
            max_per_sender=max_per_sender,
            max_overall=max_overall,
        )
        if not settle_seconds >= 0:
            raise SetupError("settle_seconds (EMAIL_SETTLE_SECONDS) must be 0 or more.")
        self.name = name
        self.address = _one_address(address, "address (EMAIL_ADDRESS)")
        self.account = Account.resolve(
            username=(username or self.address).strip(),
            password=password,
            oauth=oauth,
            provider=provider,
            imap_url=imap_url,
            smtp_url=smtp_url,
            ca_file=ca_file,
        )
        self.pacing = Pacing(
            settle_seconds=settle_seconds,
            outage_seconds=3_600,
            per_thread=max_per_thread,
            per_sender=max_per_sender,
            overall=max_overall,
            # Microsoft 365 allows a mailbox three SMTP connections.
            calls_at_once=3,
        )
        preset = self.account.provider
        self.save_sent = not (preset and preset.files_sent_mail) if save_sent is None else save_sent
        server_id = (trusted_authserv_id or "").strip(" ;").lower()
        public = (self.address, *configured_addresses(aliases, "aliases (EMAIL_ALIASES)"))
        senders = partial(configured_addresses, domains=True)
        self._policy = SenderPolicy(
            public_addresses=public,
            own_addresses=frozenset(filter(None, [*public, deliverable(self.account.username)])),
            trust=Trust(server_id) if server_id else preset.trust if preset else None,
            form_senders=senders(form_senders, "form_senders (EMAIL_FORM_SENDERS)"),
            always_answer=senders(always_answer, "always_answer (EMAIL_ALWAYS_ANSWER)"),
            reply_all=reply_all,
        )
        self._display_name = parseaddr(address)[0] if display_name is None else display_name
        self._received = Folder(self.account, folder or "INBOX", "folder (EMAIL_FOLDER)")
        self._sent = Folder(self.account, sent_folder, "sent_folder (EMAIL_SENT_FOLDER)")
        self._submitter = Submitter(self.account, domain_of(self.address))
        self._filing = Filing(self._sent)
        self._watcher = Watcher(
            self._received,
            self._sent,
            self._policy,
            poll_seconds=poll_seconds,
            max_bytes=max_mail_bytes,
        )
        self._max_mail_bytes = max_mail_bytes
        self._introduced = False

    @classmethod
    def from_env(cls, **overrides: Any) -> Self:
        """Read the EMAIL_* variables, from the environment or `.env`."""
        return cls(**arguments_from_env(overrides))

    def __repr__(self) -> str:
        return f"EmailChannel({self.address!r}, name={self.name!r})"

    def destination(self, address: str) -> Destination:
        """An address for handoff notices: `add_channel(..., handoff_to=...)`."""
        return Destination(self.name, Route(to=_one_address(address, "The handoff destination")))

    async def listen(self, inbox: Inbox) -> None:
        try:
            await self._introduce()
            await self._watcher.run(inbox)
        except SetupError as error:
            if not self._watcher.has_connected:
                raise
            # Providers refuse good logins during their own outages, so keep trying.
            logger.error("Mail to %s is not being read. %s", self.address, error)
            raise ConnectionError(str(error)) from None

    async def send(self, reply: Reply) -> Receipt:
        build = partial(compose, reply, self.address, self._display_name)
        mail = await asyncio.to_thread(build) if reply.attachments else build()
        colleagues = self._watcher.colleagues
        sent_ended = colleagues.cursor if colleagues else None
        yield_to_colleagues = partial(self._yield_to_colleagues, reply)
        await self._submitter.submit(mail, yield_to_colleagues, reply.point_of_no_return)
        if is_destination(reply.address):
            return Receipt(mail.ids[0])
        self._watcher.threads.answered(reply.address)
        if self.save_sent:
            self._filing.file(mail, sent_ended)
        return Receipt(mail.ids[0], threads.links(mail.recipients[0], mail.ids))

    async def flag(self, address: Address, reason: str) -> None:
        """Set \\Flagged, which mail programs show as a star or a flag. The mail stays unread."""
        route: Route = address
        if not (location := route.get("location")):
            raise Rejected("a handoff notice has no mail to flag")
        async with self._received.selected() as imap:
            uids = [location["uid"]]
            if imap.validity != location["validity"]:
                uids = await find_again(imap, location["fingerprint"], route.get("message_id", ""))
            if not uids:
                raise Rejected(f"the mail is no longer in {self._received.name}")
            try:
                await imap.add_flag(uids[-1], "\\Flagged")
            except Refused as refusal:
                raise Rejected(f"the server would not flag the mail: {refusal}") from None

    async def reread(self, address: Address, inbox: Inbox) -> InboundMessage:
        """A skipped mail as a message. If it failed authentication, its sender is unverified."""
        letter, received = await rereading.reread(
            self._received, address, self._policy, self._max_mail_bytes
        )
        return await self._watcher.message(inbox, letter, received)

    async def preview(self, raw: bytes) -> InboundMessage | SetAside:
        """What would become of this mail if it opened a conversation. Connects to nothing."""
        return await previewing.preview(raw, self._policy, self._max_mail_bytes)

    async def check(self) -> Sequence[Finding]:
        folders = self._received.name, self._sent.name
        findings = await checking.check_imap(self.account, *folders, self._policy.trust)
        return [*findings, await checking.check_smtp(self.account, self._submitter)]

    async def close(self) -> None:
        await self._filing.close()
        self._received.close()
        self._sent.close()

    async def _introduce(self) -> None:
        """Say at start-up what would otherwise show only with the first customer."""
        if self._introduced:
            return
        if not self._policy.trust:
            logger.warning(checking.NO_TRUST.format(host=self.account.imap.host))
        try:
            await self._submitter.try_login()
        except ConnectionError as error:
            logger.warning("%s. Replies will wait for it.", error)
        self._introduced = True

    async def _yield_to_colleagues(self, reply: Reply) -> None:
        if reply.operator or is_destination(reply.address):
            return
        if not (colleagues := self._watcher.colleagues):
            raise RetryLater(reason="Sent cannot be read, so a colleague may have answered")
        if await colleagues.just_took_over(reply.address, reply.thread):
            raise RetryLater(0, "a colleague has just written in this thread")


def _one_address(text: str, setting: str) -> str:
    found = configured_addresses([text], setting)
    if not found:
        raise SetupError(f"{setting} is empty; it must be an email address.")
    return found[0]


def _require_positive(**settings: float) -> None:
    for name, value in settings.items():
        if not value > 0:
            raise SetupError(f"{name} (EMAIL_{name.upper()}) must be more than 0.")
