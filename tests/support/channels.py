"""In-memory channels, written against the public contract."""

import asyncio
import itertools
from collections import deque
from contextlib import asynccontextmanager

import parlant_core as p
from parlant_core.testing import ScriptedModel, eventually, serving

_ids = itertools.count()


class Plain:
    """Has no capabilities. `failures` holds what the next sends raise, or await."""

    def __init__(self, name="chat", pacing=None):
        self.name = name
        self.pacing = pacing or p.Pacing(edit_seconds=0.01)
        self.attempts, self.sent, self.failures = [], [], deque()

    async def listen(self, inbox):
        self.inbox = inbox
        inbox.connected()
        await asyncio.Event().wait()

    async def send(self, reply):
        self.attempts.append(reply)
        failure = self.failures.popleft() if self.failures else None
        if isinstance(failure, Exception):
            raise failure
        if failure:
            await failure()
        self.sent.append(reply)
        return p.Receipt(id=reply.key, links=[f"sent-{len(self.sent)}"])

    async def receive(self, text, author="ann", thread="t1", verified=True, id=None, **fields):
        message = p.InboundMessage(
            id=id or f"m{next(_ids)}",
            thread=thread,
            author=p.Author(author, author.title(), verified),
            text=text,
            **{"address": {"to": thread}} | fields,
        )
        return await self.inbox.accept(message)

    def texts(self):
        return [reply.text for reply in self.sent]

    async def got(self, count):
        await eventually(lambda: len(self.sent) >= count)
        return self.texts()


class Flagging(Plain):
    max_repeats = 1
    max_attachment_bytes = 10

    def __init__(self, name="mail", pacing=None):
        super().__init__(name, pacing)
        self.flags = []

    async def flag(self, address, reason):
        self.flags.append((address, reason))


class Editing(Plain):
    max_attachment_bytes = 10

    def __init__(self, name="chat", pacing=None):
        super().__init__(name, pacing)
        self.visible, self.edits, self.typing_log = {}, [], []
        self.lose_next_response = False

    async def send(self, reply):
        receipt = await super().send(reply)
        self.visible[receipt.id] = reply.text
        if self.lose_next_response:
            self.lose_next_response = False
            raise ConnectionResetError
        return receipt

    async def edit(self, message_id, reply):
        if message_id not in self.visible:
            raise p.Rejected("no such message")
        self.visible[message_id] = reply.text
        self.edits.append(reply.text)

    async def delete(self, message_id, address):
        self.visible.pop(message_id, None)

    async def find_sent(self, reply):
        return p.Receipt(reply.key) if reply.key in self.visible else None

    def split(self, markdown):
        return markdown.split(" | ")

    @asynccontextmanager
    async def typing(self, address):
        self.typing_log.append("on")
        yield
        self.typing_log.append("off")

    def shown(self):
        return list(self.visible.values())


@asynccontextmanager
async def desk(
    folder, channel, *steps, then="OK", tools=(), team=None, identify=None, hooks=(), **options
):
    """Yields the server and its model, with the channel listening."""
    model = ScriptedModel(*steps, then=then, chunk_seconds=options.pop("chunk_seconds", 0))
    async with serving(folder, model=model) as server:
        server.container[p.CompassHooks].on_messages_emitted.extend(hooks)
        draft_mode = options.pop("draft_mode", False)
        agent = await server.create_agent("Support", **options)
        if tools:
            await agent.create_guideline("The customer needs something", "Do it", tools=tools)
        destination = p.Destination(team.name, "team-room") if team else None
        await server.add_channel(
            channel, agent=agent, handoff_to=destination, identify=identify, draft_mode=draft_mode
        )
        if team:
            await server.add_channel(team, agent=agent)
        await server.start()
        await server.connected(channel)
        yield server, model


async def settled(server, *states):
    """Wait until the outbox holds exactly these states, in order."""

    async def reached():
        return [entry.state for entry in await server.list_outbox()] == list(states)

    await eventually(reached)
