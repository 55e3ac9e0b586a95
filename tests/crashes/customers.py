"""People who write at their own pace, whether or not anyone answers."""

import asyncio
import itertools
from dataclasses import dataclass, field

from tests.crashes import wording
from tests.crashes.judge import judge_thread

_KINDS = {"plain": 6, "long": 2, "refund": 2}
_BURST_SHARE = 0.15
_LONGEST = 10


@dataclass
class Conversation:
    number: int
    channel: str
    thread: object
    length: int
    asked: list[str] = field(default_factory=list)


class Customers:
    def __init__(self, plan, platforms, random):
        self._plan, self._platforms, self._random = plan, platforms, random
        self._channels = itertools.cycle(plan.channels)
        self.conversations = []
        self.written = 0
        self._open = [self._begin() for _ in range(plan.open_conversations)]

    async def greet(self):
        """One message on each channel."""
        for conversation in self._open[: len(self._plan.channels)]:
            await self._write(conversation, "plain")

    async def write_until(self, is_enough):
        random, latest = self._random, self._open[0]
        while not is_enough():
            await asyncio.sleep(random.expovariate(self._plan.per_second))
            if latest not in self._open or random.random() > _BURST_SHARE:
                latest = random.choice(self._open)
            if latest.thread.can_write:
                await self._write(latest, *random.choices([*_KINDS], [*_KINDS.values()]))

    def all_answered(self):
        return all(fault != "lost" for fault, _ in self.findings())

    def findings(self):
        for conversation in self.conversations:
            for fault, evidence in judge_thread(conversation.asked, conversation.thread.texts()):
                yield fault, f"{conversation.channel} c{conversation.number}: {evidence}"

    def _begin(self):
        number, channel = len(self.conversations), next(self._channels)
        thread, length = self._platforms[channel].open(number), self._random.randint(2, _LONGEST)
        self.conversations.append(Conversation(number, channel, thread, length))
        return self.conversations[-1]

    async def _write(self, conversation, kind):
        question = wording.question(conversation.number, len(conversation.asked), kind)
        conversation.asked.append(question)
        self.written += 1
        await conversation.thread.write(f"Please see to {question} for me.")
        if len(conversation.asked) == conversation.length:
            self._open[self._open.index(conversation)] = self._begin()
