"""What a long-running process needs: somewhere for its log to go, and a way to be stopped."""

import asyncio
import json
import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from parlant_core import current
from parlant_core.settings import LogSettings


class _Formatter(logging.Formatter):
    """Adds the ids of the turn in which a line was logged."""

    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        turn, message = current.turn.get(), super().format(record)
        ids = {"trace_id": turn.tracer.trace_id, "session_id": turn.session.id} if turn else {}
        if self._as_json:
            time = datetime.fromtimestamp(record.created, UTC).isoformat()
            line = {"time": time, "level": record.levelname, "logger": record.name}
            return json.dumps(line | {"message": message} | ids)
        trace = f" [{ids['trace_id']}]" if ids else ""
        return f"{self.formatTime(record)} {record.levelname}{trace} {message}"


def log_to_stderr() -> None:
    """Unless the program has set up logging itself."""
    formatter = _Formatter(as_json=LogSettings.load().log_format == "json")
    for name in ("parlant_core", "parlant_adapters", "mapping_store"):
        logger = logging.getLogger(name)
        if not logger.hasHandlers():
            handler = logging.StreamHandler()
            handler.setFormatter(formatter)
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
