"""A mail provider on loopback: pymap for IMAP and aiosmtpd for SMTP. Nothing leaves the process."""

import asyncio
import ssl
from argparse import Namespace
from contextlib import AsyncExitStack, suppress
from datetime import UTC, datetime
from typing import Any, Self

from aiosmtpd.smtp import SMTP, Envelope
from proxyprotocol.sock import SocketInfoLocal
from pymap.backend.dict import Config, Login
from pymap.backend.dict.filter import FilterSet
from pymap.backend.dict.mailbox import MailboxSet
from pymap.imap import IMAPServer
from pymap.parsing.message import AppendMessage
from pymap.parsing.specials.flag import Flag
from pymap.user import UserMetadata
from pysasl import SASLAuth
from pysasl.hashing import Cleartext
from pysasl.mechanism.plain import PlainMechanism

SERVER_ID = "mx.shop.example"
"""The name on this provider's Authentication-Results headers."""


class MailHost:
    """One mailbox. Mail submitted over SMTP is kept in `submitted` and goes no further."""

    imap_url: str
    smtp_url: str

    def __init__(self, address: str, password: str) -> None:
        self.address = address
        self.password = password
        self.submitted: list[Envelope] = []
        self.folders = MailboxSet()
        self.imap_clients: dict[asyncio.Task[Any] | None, asyncio.StreamWriter] = {}
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        await self.folders.add_mailbox("Sent")
        self._imap = await self._imap_server()
        self._stack.push_async_callback(self.drop_imap_clients)
        imap = await asyncio.start_server(self.serve_imap, "127.0.0.1", 0)
        smtp = await asyncio.get_running_loop().create_server(self.smtp_session, "127.0.0.1", 0)
        self._stack.callback(imap.close)
        self._stack.callback(smtp.close)
        self.imap_url = f"imap://127.0.0.1:{imap.sockets[0].getsockname()[1]}"
        self.smtp_url = f"smtp://127.0.0.1:{smtp.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._stack.aclose()

    async def deliver(
        self, raw: bytes, folder: str = "INBOX", *, flags: str = "", at: datetime | None = None
    ) -> int:
        """Put a mail in a folder, as it stands. Returns its UID."""
        mailbox = await self.folders.get_mailbox(folder)
        marks = frozenset(Flag(flag) for flag in flags.split())
        mail = await mailbox.append(AppendMessage(raw, at or datetime.now(UTC), marks))
        # pymap's IDLE misses a change that comes while it is awake, so wake it once more.
        asyncio.get_running_loop().call_later(0.05, mailbox._updated.set)
        return mail.uid

    async def flags(self, folder: str = "INBOX") -> dict[int, set[str]]:
        mailbox = await self.folders.get_mailbox(folder)
        return {
            mail.uid: {bytes(flag).decode() for flag in mail.permanent_flags}
            async for mail in mailbox.messages()
        }

    async def drop_imap_clients(self) -> None:
        for writer in self.imap_clients.values():
            writer.transport.abort()
        await asyncio.gather(*filter(None, self.imap_clients), return_exceptions=True)

    async def serve_imap(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.current_task()
        self.imap_clients[task] = writer
        try:
            with suppress(ConnectionError, EOFError):
                await self._imap(reader, writer, SocketInfoLocal(writer))
        finally:
            del self.imap_clients[task]

    def smtp_session(self) -> SMTP:
        return SMTP(self, hostname=SERVER_ID, enable_SMTPUTF8=True)

    async def handle_DATA(self, server: SMTP, session: object, envelope: Envelope) -> str:
        self.submitted.append(envelope)
        return "250 OK"

    async def _imap_server(self) -> IMAPServer:
        config = _Config(
            Namespace(proxy_protocol=None),
            host=None,
            port=0,
            tls_enabled=False,
            ssl_context=ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER),
            hash_context=Cleartext(),
            demo_data=False,
            demo_user=self.address,
            demo_password=self.password,
        )
        config.set_cache[self.address] = self.folders, FilterSet()
        login = Login(config)
        password = config.hash_context.hash(self.password)
        await login.demo_user_identity.set(UserMetadata(config, self.address, password=password))
        return IMAPServer(login, config)


class _Config(Config):
    @property
    def greeting(self) -> bytes:
        # pymap's own greeting looks up this machine's name in DNS.
        return b"Ready"

    @property
    def tls_auth(self) -> SASLAuth:
        # The default searches every installed package for plug-ins, at each connection.
        return SASLAuth([PlainMechanism()])
