"""What a long-running process needs: somewhere for its log to go, and a way to be stopped."""

import asyncio
import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


def log_to_stderr() -> None:
    """Unless the program has set up logging itself."""
    for name in ("parlant_core", "parlant_adapters"):
        logger = logging.getLogger(name)
        if not logger.hasHandlers():
            handler = logging.StreamHandler()
            handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
            logger.addHandler(handler)
        if logger.level == logging.NOTSET:
            logger.setLevel(min(logging.INFO, logging.getLogger().level or logging.INFO))


@contextmanager
def set_on_signal(event: asyncio.Event) -> Iterator[None]:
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
