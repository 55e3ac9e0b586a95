"""aioimaplib's protocol, with the changes that a connection lasting months needs."""

import asyncio
import re
from collections.abc import Callable
from typing import Any

from aioimaplib.aioimaplib import NONAUTH, IMAP4ClientProtocol, IncompleteRead

LOST = "LOST"
"""The result of a command whose connection closed under it."""

# The library's parser recurses once for each line that it is given at a time.
_SLICE_BYTES = 4096
# Some servers fail to announce mail that arrives while they report another change.
_CHANGE = re.compile(rb"\* \d+ (EXISTS|FETCH|EXPUNGE)", re.I)


class ImapProtocol(IMAP4ClientProtocol):  # type: ignore[misc]
    """Notices a closed socket, reports new mail at any time, and logs no secret or mail."""

    def __init__(self) -> None:
        super().__init__(asyncio.get_running_loop())
        self.greeted = asyncio.Event()
        self.greeting = b""
        self.lost = False
        self.on_data: Callable[[], None] = lambda: None
        self.on_news: Callable[[], None] = lambda: None

    async def welcome(self, command: bytes) -> None:
        self.state = NONAUTH
        self.greeting = command
        self.greeted.set()

    def send(self, line: str, scrub: str | None = None) -> None:
        self.transport.write(f"{line}\r\n".encode())

    def data_received(self, data: bytes) -> None:
        self.on_data()
        for start in range(0, len(data), _SLICE_BYTES):
            self._feed(data[start : start + _SLICE_BYTES])

    def connection_lost(self, exc: Exception | None) -> None:
        self.lost = True
        self.greeted.set()
        for command in [self.pending_sync_command, *self.pending_async_commands.values()]:
            if command is not None:
                command.close(b"", LOST)

    def _feed(self, data: bytes) -> None:
        self.incomplete_line: bytes
        self.current_command: Any
        try:
            unread = self.incomplete_line + data
            self._handle_responses(unread, self._handle_line, self.current_command)
            self.incomplete_line, self.current_command = b"", None
        except IncompleteRead as rest:
            self.incomplete_line, self.current_command = rest.data, rest.cmd

    def _untagged_response(self, line: bytes) -> Any:
        if _CHANGE.match(line):
            self.on_news()
        return super()._untagged_response(line)

    def _continuation(self, line: bytes) -> None:
        waiting = self.pending_sync_command and self.pending_sync_command.name
        if waiting == "AUTHENTICATE":
            # XOAUTH2 describes a refusal first, and gives its NO only after an empty answer.
            self.send("")
        elif waiting == "IDLE":
            # Mail that came just before IDLE began may never be announced.
            self.on_news()
        else:
            super()._continuation(line)
