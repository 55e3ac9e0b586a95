"""The demo's pymap and aiosmtpd, with logins, TLS and faults that a test can turn on."""

import asyncio
import base64
import ssl

from aiosmtpd.smtp import SMTP, AuthResult

from parlant_adapters.cli.demo.mail_host import SERVER_ID, MailHost
from tests.email.mails import PASSWORD, SUPPORT, raw, received


class FaultyHost(MailHost):
    def __init__(self, address=SUPPORT):
        super().__init__(address, PASSWORD)
        self.imap_commands = []
        self.rewrite_command = lambda line: line
        self.rewrite_response = lambda data: data
        self.smtp_tls = None
        self.smtp_logins = []
        self.smtp_secrets = {PASSWORD}
        self.smtp_open = asyncio.Event()
        self.smtp_open.set()
        self.smtp_greeted = 0
        self.rcpt_answers = []
        self.data_answers = []
        """None keeps the mail and hangs up without a word."""

    @property
    def replies(self):
        return [received(envelope) for envelope in self.submitted]

    async def deliver(self, message, folder="INBOX", **options):
        return await super().deliver(raw(message), folder, **options)

    async def renumber(self, messages, folder="INBOX"):
        """Replace a folder by one with a new UIDVALIDITY, as a migration does."""
        await self.folders.rename_mailbox(folder, f"Old{id(messages)}")
        if folder != "INBOX":
            await self.folders.add_mailbox(folder)
        uids = [await self.deliver(message, folder) for message in messages]
        await self.drop_imap_clients()
        return uids

    async def serve_imap(self, reader, writer):
        readline, write = reader.readline, writer.write

        async def read_command():
            line = await readline()
            self.imap_commands.append(line)
            return self.rewrite_command(line)

        reader.readline = read_command
        writer.write = lambda data: write(self.rewrite_response(bytes(data)))
        await super().serve_imap(reader, writer)

    def smtp_session(self):
        return SMTP(
            self,
            hostname=SERVER_ID,
            enable_SMTPUTF8=True,
            tls_context=self.smtp_tls,
            auth_require_tls=False,
            authenticator=self._check_password,
        )

    def _check_password(self, server, session, envelope, mechanism, login):
        return self._admit(server, login.password.decode())

    async def auth_XOAUTH2(self, server, arguments):
        proof = base64.b64decode(arguments[1]).decode()
        return self._admit(server, proof.partition("Bearer ")[2].strip("\1"))

    def _admit(self, server, secret):
        encrypted = server.transport.get_extra_info("ssl_object") is not None
        self.smtp_logins.append((secret, encrypted))
        return AuthResult(success=secret in self.smtp_secrets, handled=False)

    async def handle_EHLO(self, server, session, envelope, hostname, responses):
        session.host_name = hostname
        self.smtp_greeted += 1
        await self.smtp_open.wait()
        return responses

    async def handle_RCPT(self, server, session, envelope, address, options):
        answer = self.rcpt_answers.pop(0) if self.rcpt_answers else "250 OK"
        if answer.startswith("250"):
            envelope.rcpt_tos.append(address)
        return answer

    async def handle_DATA(self, server, session, envelope):
        answer = self.data_answers.pop(0) if self.data_answers else "250 OK"
        if answer is None or answer.startswith("250"):
            self.submitted.append(envelope)
        if answer is None:
            server.transport.abort()
        return answer or "250 Too late"


def server_tls(authority, name="127.0.0.1"):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(name).configure_cert(context)
    return context
