"""The channels of one process: their listeners, their outbox, and what they show meanwhile."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mapping_store import Database, Topic
from parlant_core import backoff
from parlant_core.channels.binding import Binding
from parlant_core.channels.capabilities import Closes, ServesHttp, ShowsTyping
from parlant_core.channels.contract import Address
from parlant_core.channels.inbox import Identify, Inbox
from parlant_core.channels.outbox_worker import OutboxWorker
from parlant_core.channels.sender import describe
from parlant_core.errors import SetupError
from parlant_core.tasks import Tasks, being_cancelled

logger = logging.getLogger(__name__)

# A reply that comes sooner than this needs no indicator, and would only wait behind it.
_TYPING_DELAY_SECONDS = 0.3
_HEALTHY_SECONDS = 60


class Switchboard:
    def __init__(self, database: Database, on_fatal: Callable[[SetupError], None]) -> None:
        self._database = database
        self._on_fatal = on_fatal
        self.bindings: dict[str, Binding] = {}
        self.inboxes: dict[str, Inbox] = {}
        self._workers: dict[str, OutboxWorker] = {}
        self._listeners = Tasks()
        self._indicators = Tasks()

    def add(self, binding: Binding, identify: Identify | None) -> None:
        if binding.name in self.bindings:
            raise SetupError(f"two channels are named {binding.name!r}; give one another name")
        self.bindings[binding.name] = binding
        self.inboxes[binding.name] = Inbox(self._database, binding, identify)

    def http_channels(self) -> dict[str, ServesHttp]:
        channels = {name: binding.channel for name, binding in self.bindings.items()}
        return {n: c for n, c in channels.items() if isinstance(c, ServesHttp) and c.http_path}

    async def start(self) -> None:
        for binding in self.bindings.values():
            if binding.handoff_to and binding.handoff_to.channel not in self.bindings:
                missing = binding.handoff_to.channel
                raise SetupError(
                    f"handoffs from {binding.name} go to {missing}: add that channel too"
                )
        for binding in self.bindings.values():
            self._listeners.start(self._run(binding))

    async def stop(self, grace_seconds: float) -> None:
        # Sends first: some need the listener's connection.
        await asyncio.gather(*(w.drain(grace_seconds) for w in self._workers.values()))
        await self._indicators.stop(1)
        await self._listeners.stop()
        for binding in self.bindings.values():
            if isinstance(binding.channel, Closes):
                try:
                    await binding.channel.close()
                except Exception:
                    logger.exception("Channel %s did not close cleanly", binding.name)

    async def connected(self, name: str, stopping: asyncio.Event) -> None:
        waits = [asyncio.create_task(e.wait()) for e in (self.inboxes[name].is_connected, stopping)]
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()

    @contextmanager
    def typing(self, name: str, address: Address) -> Iterator[None]:
        channel = binding.channel if (binding := self.bindings.get(name)) else None
        done = asyncio.Event()
        if isinstance(channel, ShowsTyping):
            self._indicators.start(_show_typing(name, channel, address, done))
        try:
            yield
        finally:
            done.set()

    async def _run(self, binding: Binding) -> None:
        """One process both listens and sends for a channel, so its rate limits have one keeper."""
        inbox, leases = self.inboxes[binding.name], self._database.leases

        async def lead() -> None:
            inbox.report("connecting")
            self._workers[binding.name] = worker = OutboxWorker(self._database, binding)
            async with asyncio.TaskGroup() as group:
                group.create_task(worker.run())
                group.create_task(self._listen(binding))

        with self._database.signals.watch(Topic.RESYNC) as resync:
            while True:
                resync.clear()
                await backoff.insist(lambda: leases.run(f"channel:{binding.name}", lead))
                inbox.report("standby")
                await resync.wait()

    async def _listen(self, binding: Binding) -> None:
        inbox, clock, failures = self.inboxes[binding.name], asyncio.get_running_loop().time, 0
        while True:
            started = clock()
            try:
                await binding.channel.listen(inbox)
                logger.info("Channel %s has finished listening", binding.name)
                return
            except SetupError as error:
                inbox.report("stopped", str(error))
                if inbox.has_connected:
                    logger.error("Channel %s has stopped: %s", binding.name, error)
                else:
                    self._on_fatal(error)
                return
            except (Exception, asyncio.CancelledError) as error:
                if being_cancelled():
                    raise
                recovered = inbox.is_connected.is_set() or clock() - started > _HEALTHY_SECONDS
                failures = 1 if recovered else failures + 1
                inbox.report("reconnecting", describe(error))
                seconds = backoff.delay(failures)
                logger.warning(
                    "Channel %s reconnects in %.1f s: %s", binding.name, seconds, describe(error)
                )
                logger.debug("The cause:", exc_info=True)
                await asyncio.sleep(seconds)


async def _show_typing(
    name: str, channel: ShowsTyping, address: Address, done: asyncio.Event
) -> None:
    if await backoff.wait_for(done, _TYPING_DELAY_SECONDS):
        return
    try:
        async with channel.typing(address):
            await done.wait()
    except Exception as error:
        logger.info("Channel %s shows no typing indicator: %r", name, error)
