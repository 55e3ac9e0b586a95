"""What every kind of server does between the start of its block and its end."""

import asyncio
import signal
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from types import TracebackType

from parlant_core.channels.contract import Channel
from parlant_core.channels.switchboard import Switchboard
from parlant_core.errors import SetupError

GRACE_SECONDS = 10


class Lifetime(ABC):
    _switchboard: Switchboard

    def __init__(self) -> None:
        self._resources = AsyncExitStack()
        self._stopping = asyncio.Event()
        self._fatal: SetupError | None = None
        self._starting = asyncio.Lock()
        self._started = False

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        async with self._resources:
            if error is None and not self._stopping.is_set():
                await self.start()
                with _set_on_signal(self._stopping):
                    await self._stopping.wait()
        if self._fatal and error is None:
            raise self._fatal

    async def start(self) -> None:
        """Open the port and the channels now, for a program that goes on inside the block."""
        async with self._starting:
            if not self._started:
                self._started = True
                await self._open()

    async def stop(self) -> None:
        """Shut down as soon as the block is left."""
        self._stopping.set()

    async def connected(self, channel: Channel) -> None:
        """Start if need be, and wait until a channel reports that it is listening."""
        await self.start()
        await self._switchboard.connected(channel.name, self._stopping)
        if self._fatal:
            raise self._fatal

    @abstractmethod
    async def _open(self) -> None: ...

    def _stop_with(self, error: SetupError) -> None:
        self._fatal = self._fatal or error
        self._stopping.set()


@contextmanager
def _set_on_signal(event: asyncio.Event) -> Iterator[None]:
    """Set the event on SIGINT or SIGTERM. Only the main thread can hear them."""
    loop = asyncio.get_running_loop()
    is_main = threading.current_thread() is threading.main_thread()
    earlier = {
        number: signal.signal(number, lambda *_: loop.call_soon_threadsafe(event.set))
        for number in ((signal.SIGINT, signal.SIGTERM) if is_main else ())
    }
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
