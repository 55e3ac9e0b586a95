"""One logged-in IMAP connection. It runs one command at a time, each under a deadline."""

import asyncio
import base64
import re
from collections.abc import Callable, Sequence
from typing import Self

from aioimaplib.aioimaplib import AUTH, SELECTED, Command, FetchCommand, quoted

from parlant_adapters.email.account import Account, tls_failure
from parlant_adapters.email.endpoints import Security
from parlant_adapters.email.imap import responses
from parlant_adapters.email.imap.protocol import LOST, ImapProtocol
from parlant_adapters.email.imap.responses import Fetched, Lines, Listed
from parlant_core import SetupError

SILENCE_SECONDS = 30
_SLOWEST_UPLOAD_BYTES_PER_SECOND = 50_000
_TEMPORARY = re.compile(
    r"(?!\[AUTHENTICATIONFAILED\]).*"
    r"(\[(INUSE|LIMIT)\]|unavailable|too many|throttl|try again|temporar|system error|bandwidth)",
    re.I,
)
# Microsoft 365 accepts any valid token, and only then looks at the mailbox's permissions.
_NO_ACCESS = "authenticated but not connected"


class Refused(Exception):
    """The server answered NO or BAD, and not for a reason that will pass."""


class Connection:
    def __init__(self, account: Account) -> None:
        self._account = account
        self._protocol = ImapProtocol()
        self.validity = 0
        """The UIDVALIDITY of the selected folder."""

    @classmethod
    async def open(cls, account: Account) -> Self:
        connection = cls(account)
        try:
            await connection._connect()
            await account.log_in(f"The IMAP server {account.imap}", connection._try_login)
        except BaseException:
            connection.close()
            raise
        connection._protocol.state = AUTH
        return connection

    @property
    def is_open(self) -> bool:
        return not self._protocol.lost

    def close(self) -> None:
        self._protocol.lost = True
        if self._protocol.transport:
            self._protocol.transport.abort()

    async def can_idle(self) -> bool:
        return b"IDLE" in b" ".join(await self._command("CAPABILITY")).upper().split()

    async def folders(self) -> list[Listed]:
        return [*responses.listed(await self._command("LIST", '""', '"*"'))]

    async def create(self, folder: str) -> None:
        await self._command("CREATE", quoted(folder))
        await self._command("SUBSCRIBE", quoted(folder))

    async def select(self, folder: str) -> None:
        lines = await self._command("SELECT", quoted(folder))
        self._protocol.state = SELECTED
        self.validity = responses.status_number(lines, "UIDVALIDITY") or 0

    async def search(self, *criteria: str) -> list[int]:
        """UIDs in ascending order."""
        # A server searches only the mail that it has announced, and NOOP has it announce all.
        await self._command("NOOP")
        lines = await self._command("SEARCH", *criteria, prefix="UID")
        return sorted({int(word) for line in lines[:-1] for word in line.split() if word.isdigit()})

    async def fetch(self, uids: Sequence[int], items: str) -> dict[int, Fetched]:
        tag, wanted = self._protocol.new_tag(), ",".join(map(str, uids))
        lines = await self._run(FetchCommand(tag, wanted, f"(UID {items})", prefix="UID"))
        return {found.uid: found for found in responses.fetched(lines[:-1])}

    async def add_flag(self, uid: int, flag: str) -> None:
        await self._command("STORE", str(uid), "+FLAGS.SILENT", f"({flag})", prefix="UID")

    async def append(self, folder: str, mail: bytes, flag: str) -> None:
        self._protocol.literal_data = mail
        arguments = quoted(folder), f"({flag})", f"{{{len(mail)}}}"
        command = Command("APPEND", self._protocol.new_tag(), *arguments)
        await self._run(command, extra_seconds=len(mail) / _SLOWEST_UPLOAD_BYTES_PER_SECOND)

    async def idle(self, seconds: float, on_news: Callable[[], None]) -> None:
        """Call `on_news` whenever there may be new mail, for that long."""
        self._protocol.on_news = on_news
        ending = asyncio.get_running_loop().call_later(seconds, self._protocol.idle_done)
        try:
            await self._run(Command("IDLE", self._protocol.new_tag()), extra_seconds=seconds)
        finally:
            ending.cancel()

    async def _connect(self) -> None:
        server = self._account.imap
        tls = self._account.tls if server.security is Security.TLS else None
        try:
            async with asyncio.timeout(SILENCE_SECONDS):
                await asyncio.get_running_loop().create_connection(
                    lambda: self._protocol, server.host, server.port, ssl=tls
                )
                await self._protocol.greeted.wait()
        except OSError as error:
            raise tls_failure(server, error) or ConnectionError(
                f"Cannot reach the IMAP server {server}: {str(error) or 'no answer'}"
            ) from None
        if not self._protocol.greeting.upper().startswith(b"* OK"):
            greeting = self._protocol.greeting[:200].decode(errors="replace")
            raise ConnectionError(f"{server} did not greet as a ready IMAP server: {greeting!r}")

    async def _try_login(self, secret: str) -> str | None:
        user = self._account.username
        try:
            if self._account.oauth:
                proof = base64.b64encode(f"user={user}\1auth=Bearer {secret}\1\1".encode())
                await self._command("AUTHENTICATE", "XOAUTH2", proof.decode())
            else:
                await self._command("LOGIN", quoted(user), quoted(secret))
        except Refused as refusal:
            return str(refusal)
        return None

    async def _command(self, name: str, *arguments: str, prefix: str | None = None) -> Lines:
        return await self._run(Command(name, self._protocol.new_tag(), *arguments, prefix=prefix))

    async def _run(self, command: Command, extra_seconds: float = 0) -> Lines:
        server = f"The IMAP server {self._account.imap}"
        if not self.is_open:
            raise ConnectionError(f"{server} closed the connection")
        loop, patience = asyncio.get_running_loop(), SILENCE_SECONDS + extra_seconds
        try:
            async with asyncio.timeout(patience) as deadline:
                self._protocol.on_data = lambda: (
                    None if deadline.expired() else deadline.reschedule(loop.time() + patience)
                )
                result, lines = await self._protocol.execute(command)
        except BaseException as error:
            # The answer may still come, and would be taken for the next command's.
            self.close()
            if isinstance(error, TimeoutError):
                raise ConnectionError(f"{server} did not answer {command.name}") from None
            raise
        finally:
            self._protocol.on_data = lambda: None
        if result == "OK":
            return [*lines]
        said = lines[-1].decode(errors="replace")
        if result == LOST:
            raise ConnectionError(f"{server} closed the connection")
        if _NO_ACCESS in said:
            raise SetupError(
                f"{server} gives this login no access to the mailbox {self._account.username}: "
                f"{said} (check username (EMAIL_USERNAME), that IMAP is on for the mailbox, and "
                "that the OAuth2 app has FullAccess to it)"
            )
        if _TEMPORARY.match(said):
            raise ConnectionError(f"{server} cannot {command.name} for now: {said}")
        raise Refused(said)
