"""Waiting between attempts."""

import asyncio
import logging
import random
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from mapping_store import StoreError

logger = logging.getLogger(__name__)
T = TypeVar("T")


def delay(failures: int, *, first: float = 0.5, longest: float = 60) -> float:
    """Seconds to wait after that many failures in a row, jittered so that peers spread out."""
    return min(longest, first * 2.0 ** min(failures - 1, 30)) * random.uniform(0.75, 1)


async def insist(operation: Callable[[], Awaitable[T]]) -> T:
    """Repeat a store operation until the store is back."""
    failures = 0
    while True:
        try:
            return await operation()
        except StoreError as error:
            failures += 1
            logger.error("Waiting for the store: %s", error)
            await asyncio.sleep(delay(failures, longest=10))


async def wait_for(event: asyncio.Event, seconds: float | None) -> bool:
    """Whether the event was set in time."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            return await event.wait()
    return False
