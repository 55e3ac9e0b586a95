"""Patience with Discord and the database."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

logger = logging.getLogger(__name__)

T = TypeVar("T")

FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 60


async def persist(what: str, attempt: Callable[[], Awaitable[T]]) -> T:
    """Call until it succeeds."""
    pause = FIRST_PAUSE_SECONDS
    while True:
        try:
            return await attempt()
        except Exception as error:
            logger.warning("Could not %s (%r); trying again in %.1f s", what, error, pause)
        await asyncio.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
