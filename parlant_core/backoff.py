"""Waiting between attempts."""

import asyncio
import random
from contextlib import suppress


def delay(failures: int, *, first: float = 0.5, longest: float = 60) -> float:
    """Seconds to wait after that many failures in a row, jittered so that peers spread out."""
    return min(longest, first * 2.0 ** min(failures - 1, 30)) * random.uniform(0.75, 1)


async def wait_for(event: asyncio.Event, seconds: float | None) -> bool:
    """Whether the event was set in time."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            return await event.wait()
    return False
