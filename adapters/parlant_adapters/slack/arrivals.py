"""Stores each thread's messages in order, and lets none hold up its acknowledgement.

A message that is slow to prepare, or that fails, is written to the database as it came. It is
then safe to acknowledge, and is finished in the background or after a restart. A process that
is not listening writes each message that way too, and the one that is collects it.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import NoReturn
from weakref import WeakValueDictionary

from parlant_adapters.slack.intake import Intake
from parlant_adapters.slack.messages import Message
from parlant_core import StoreError
from parlant_core.backoff import insist
from parlant_core.channels import Inbox

logger = logging.getLogger(__name__)

ACK_SECONDS = 1.5
"""Half of Slack's deadline."""
RETRY_SECONDS = (0.5, 2, 10, 60, 240)
COLLECT_SECONDS = 0.5
_WAITING = "waiting:"


async def leave_waiting(intake: Intake, inbox: Inbox, message: Message) -> None:
    await inbox.save_cursor(message.model_dump(), _WAITING + intake.id_of(message))


@dataclass
class _Job:
    task: asyncio.Task[None]
    set_aside: bool = False


class Arrivals:
    def __init__(
        self,
        intake: Intake,
        inbox: Inbox,
        fill_gap: Callable[[Message], Awaitable[None]],
        on_late: Callable[[], None],
    ) -> None:
        self._intake = intake
        self._inbox = inbox
        self._fill_gap = fill_gap
        self._on_late = on_late
        self._lanes: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._jobs: dict[str, _Job] = {}

    def lane(self, message: Message) -> asyncio.Lock:
        """Held while storing a message of that thread."""
        return self._lanes.setdefault(self._intake.thread_of(message), asyncio.Lock())

    async def add(self, message: Message) -> None:
        """Return once the message is on disk, in one form or the other."""
        job = self._start(message)
        await asyncio.wait([job.task], timeout=ACK_SECONDS)
        if not job.task.done():
            job.set_aside = True
            await leave_waiting(self._intake, self._inbox, message)
            if not job.task.done():
                return
            await self._inbox.save_cursor(None, self._name(message))
        if job.task.cancelled():
            raise ConnectionAbortedError("the channel is stopping")
        job.task.result()

    async def resume(self) -> None:
        """Take up the messages that were acknowledged but not finished."""
        waiting = map(Message.model_validate, (await self._inbox.cursors(_WAITING)).values())
        for message in sorted(waiting, key=lambda message: message.time):
            self._start(message).set_aside = True

    async def keep_collecting(self) -> NoReturn:
        while True:
            await asyncio.sleep(COLLECT_SECONDS)
            try:
                await self.resume()
            except StoreError as error:
                logger.debug("Could not look for waiting Slack messages: %s", error)

    async def stop(self) -> None:
        tasks = [job.task for job in self._jobs.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _name(self, message: Message) -> str:
        return _WAITING + self._intake.id_of(message)

    def _start(self, message: Message) -> _Job:
        name = self._name(message)
        if name not in self._jobs:
            self._jobs[name] = _Job(asyncio.create_task(self._finish(message, name)))
        return self._jobs[name]

    async def _finish(self, message: Message, name: str) -> None:
        try:
            await self._store(message)
            if self._jobs[name].set_aside:
                await self._inbox.save_cursor(None, name)
        finally:
            del self._jobs[name]

    async def _store(self, message: Message) -> None:
        for failures, pause in enumerate((*RETRY_SECONDS, None)):
            try:
                async with self.lane(message):
                    # If the store is down the message is not at fault, and keeps its place.
                    await insist(lambda: self._take(message))
                if failures:
                    # If it opened a session, the follow-ups that went ahead were taken for asides.
                    self._on_late()
                return
            except Exception as error:
                logger.exception("Could not store Slack message %s", self._intake.id_of(message))
                if pause is None:
                    await self._intake.give_up(message, error)
                else:
                    # Outside the lane, so that the thread's other messages go on.
                    await asyncio.sleep(pause)

    async def _take(self, message: Message) -> None:
        await self._fill_gap(message)
        await self._intake.take(message)
