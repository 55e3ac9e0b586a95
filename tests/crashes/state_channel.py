"""For the state machine: a channel whose sends fail on command, and a loop with a fast clock."""

import asyncio
import selectors
from collections import deque

import parlant_core as p

_SPEED = 20


class _FastSelector(selectors.DefaultSelector):
    def select(self, timeout=None):
        return super().select(timeout and timeout / _SPEED)


class FastLoop(asyncio.SelectorEventLoop):
    """Backoffs and waits for history pass in a fraction of the time."""

    def __init__(self):
        super().__init__(_FastSelector())

    def time(self):
        return super().time() * _SPEED


class Parking:
    """Cannot tell whether a send went out, and must not repeat one."""

    name = "chat"
    copies = 1
    """How often a customer may see one part."""
    FAILURES = ("retry later", "rejected", "request lost", "response lost")

    def __init__(self):
        self.is_down = False
        self.failures = deque()
        self.shown, self.flags = [], []
        self.with_a_person = set()
        self.interruptions = []
        """Replies that began in a thread while a person had it."""

    async def listen(self, inbox):
        self.inbox = inbox
        inbox.connected()
        await asyncio.Event().wait()

    def split(self, markdown):
        return markdown.split(" | ")

    async def flag(self, address, reason):
        self.flags.append(reason)

    async def send(self, reply):
        failure = "retry later" if self.is_down else self.failures and self.failures.popleft()
        if failure == "retry later":
            raise p.RetryLater(0.5)
        if failure == "rejected":
            raise p.Rejected("never")
        if failure == "request lost":
            raise ConnectionResetError
        is_new = all(earlier.key != reply.key for earlier in self.shown)
        if is_new and reply.thread in self.with_a_person and reply.text.startswith("Answer"):
            self.interruptions.append(reply)
        self.shown.append(reply)
        if failure == "response lost":
            raise ConnectionResetError
        return p.Receipt(reply.key)


class Repeating(Parking):
    max_repeats = 1
    copies = 2


class Finding(Parking):
    async def find_sent(self, reply):
        return p.Receipt(reply.key) if any(s.key == reply.key for s in self.shown) else None
