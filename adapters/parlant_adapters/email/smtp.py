"""Submitting a mail, and saying for each failure whether it may have been sent."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from functools import partial

import aiosmtplib
from aiosmtplib import SMTP, SMTPException, SMTPResponseException

from parlant_adapters.email.account import Account, tls_failure
from parlant_adapters.email.composing import Outgoing
from parlant_adapters.email.endpoints import Security
from parlant_core import SetupError
from parlant_core.adapter_kit import is_loopback
from parlant_core.channels import Rejected, RetryLater

logger = logging.getLogger(__name__)

# Well inside the core's limit on a send, past which the outcome would count as unknown.
_PREPARE_SECONDS = 25
_AUTHENTICATION_REQUIRED = 530
# Gmail and Microsoft 365 give their daily limits a permanent code.
_DAILY_LIMIT = re.compile(r"^5\.4\.5 |SubmissionQuotaExceeded")

_Check = Callable[[], Awaitable[None]]


class Submitter:
    def __init__(self, account: Account, domain: str) -> None:
        self._account = account
        self._domain = domain
        self._server = f"The SMTP server {account.smtp}"

    async def try_login(self) -> None:
        """Raises `SetupError`, or `ConnectionError` for a failure that may pass."""
        with closing(self._client()) as client:
            await self._connect(client)
            with suppress(SMTPException, OSError):
                await client.quit(timeout=1)

    async def submit(self, mail: Outgoing, before_offer: _Check, before_data: _Check) -> None:
        """Either check may raise `RetryLater`. Until the second returns, nothing is sent."""
        with closing(self._client()) as client:
            try:
                async with asyncio.timeout(_PREPARE_SECONDS):
                    await self._connect(client)
                    await before_offer()
                    await self._offer(client, mail)
            except (RetryLater, Rejected):
                raise
            except SMTPResponseException as refusal:
                raise self._meaning(refusal) from None
            except Exception as error:
                if isinstance(error, SetupError):
                    logger.error("Replies cannot be sent. %s", error)
                raise RetryLater(reason=str(error) or f"{self._server} is too slow") from None
            await before_data()
            try:
                await client.data(mail.raw, timeout=60)
            except aiosmtplib.SMTPDataError as refusal:
                raise self._meaning(refusal) from None
            # No wait for the answer: until this returns, a crash would have the mail sent again.
            with suppress(SMTPException):
                if client.protocol:
                    client.protocol.write(b"QUIT\r\n")

    def _client(self) -> SMTP:
        server = self._account.smtp
        return SMTP(
            hostname=server.host,
            port=server.port,
            use_tls=server.security is Security.TLS,
            start_tls=False,
            local_hostname=self._domain,
            timeout=_PREPARE_SECONDS,
            tls_context=self._account.tls if server.security is Security.TLS else None,
        )

    async def _connect(self, client: SMTP) -> None:
        server = self._account.smtp
        try:
            await client.connect()
            await client.ehlo()
            if server.security is not Security.TLS and client.supports_extension("starttls"):
                await client.starttls(tls_context=self._account.tls)
                await client.ehlo()
            elif server.security is Security.STARTTLS:
                raise SetupError(
                    f"{self._server} does not offer STARTTLS, so the password was not sent. "
                    f"Try smtps://{server.host} as smtp_url (EMAIL_SMTP_URL)."
                )
            if client.supports_extension("auth"):
                await self._account.log_in(self._server, partial(self._authenticate, client))
            elif not is_loopback(server.host):
                raise SetupError(
                    f"{self._server} offers no login. Set smtp_url (EMAIL_SMTP_URL) to your "
                    "provider's submission server, on port 465 or 587."
                )
        except (SMTPException, OSError) as error:
            raise tls_failure(server, error) or ConnectionError(
                f"{self._server} is not available: {error}"
            ) from None

    async def _authenticate(self, client: SMTP, secret: str) -> str | None:
        log_in = client.auth_xoauth2 if self._account.oauth else client.login
        try:
            await log_in(self._account.username, secret)
        except aiosmtplib.SMTPAuthenticationError as refusal:
            if refusal.code < 500:
                raise
            return f"{refusal.code} {refusal.message}"
        return None

    async def _offer(self, client: SMTP, mail: Outgoing) -> None:
        customer, *copies = mail.recipients
        options = [f"SIZE={len(mail.raw)}"] if client.supports_extension("size") else []
        if not "".join([mail.sender, *mail.recipients]).isascii():
            if not client.supports_extension("smtputf8"):
                raise Rejected(f"{self._server} cannot send to non-ASCII addresses (no SMTPUTF8)")
            options.append("SMTPUTF8")
        await client.mail(mail.sender, options=options, encoding="utf-8")
        await client.rcpt(customer, encoding="utf-8")
        for address in copies:
            try:
                await client.rcpt(address, encoding="utf-8")
            except aiosmtplib.SMTPRecipientRefused as refusal:
                logger.warning("%s refused the copy to %s: %s", self._server, address, refusal)

    def _meaning(self, refusal: SMTPResponseException) -> RetryLater | Rejected:
        said = f"{self._server} answered {refusal.code} {refusal.message}"
        if _DAILY_LIMIT.search(refusal.message):
            return RetryLater(900, said)
        if refusal.code < 500 or refusal.code == _AUTHENTICATION_REQUIRED:
            return RetryLater(reason=said)
        return Rejected(said)
