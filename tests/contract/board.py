"""The smallest platform that can show each fault, and a correct channel for it."""

import asyncio
from collections import deque
from dataclasses import dataclass

import parlant_core as p
from parlant_core import markdown
from parlant_core.testing import Driver, Fault

LIMIT_BYTES = 4_000


@dataclass
class Post:
    id: str
    person: str
    text: str


class BoardError(Exception):
    pass


class Board(Driver):
    """It is its own driver."""

    def __init__(self, channel_type):
        self.channel_type = channel_type
        self.feed = []
        self.shown = []
        self.faults = deque()

    def show(self, key, person, text):
        fault = self.faults.popleft() if self.faults else None
        if len(text.encode()) > LIMIT_BYTES:
            fault = Fault.REFUSED
        if fault in (None, Fault.LOST_RESPONSE):
            self.shown.append(Post(key, person, text))
        if fault:
            raise BoardError(fault)

    def channel(self):
        return self.channel_type(self)

    async def say(self, person, text):
        self.feed.append(post := Post(str(len(self.feed)), person, text))
        return post

    async def redeliver(self, post):
        self.feed.append(post)

    def replies(self, person):
        return [post.text for post in self.shown if post.person == person]

    def fail_next_send(self, fault):
        self.faults.append(fault)


class BoardChannel:
    name = "board"
    pacing = p.Pacing(edit_seconds=0.01)

    def __init__(self, board):
        self._board = board

    async def listen(self, inbox):
        position = await self._start(inbox)
        inbox.connected()
        while True:
            posts = self._board.feed[position:]
            position += len(posts)
            for post in self._ordered(posts):
                await inbox.accept(p.InboundMessage(**self._fields(post)))
            if posts:
                await inbox.save_cursor(position)
            await asyncio.sleep(0.01)

    async def send(self, reply):
        try:
            self._show(reply)
        except BoardError as error:
            self._translate(error)
        return p.Receipt(reply.key)

    def split(self, text):
        return markdown.split(text, lambda part: len(part.encode()) <= LIMIT_BYTES)

    async def find_sent(self, reply):
        return p.Receipt(reply.key) if any(x.id == reply.key for x in self._board.shown) else None

    async def edit(self, message_id, reply):
        next(post for post in self._board.shown if post.id == message_id).text = reply.text

    async def delete(self, message_id, address):
        self._board.shown = [post for post in self._board.shown if post.id != message_id]

    async def _start(self, inbox):
        return await inbox.cursor() or 0

    def _ordered(self, posts):
        return posts

    def _fields(self, post):
        where = {"thread": post.person, "address": post.person}
        return {"id": post.id, "author": p.Author(post.person), "text": post.text, **where}

    def _show(self, reply):
        self._board.show(reply.key, reply.address, reply.text)

    def _translate(self, error):
        kinds = {Fault.BUSY: p.RetryLater(0), Fault.REFUSED: p.Rejected("no")}
        raise kinds.get(error.args[0], error)
