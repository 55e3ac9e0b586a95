"""Patience with Discord and the database."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

from parlant_core import backoff

logger = logging.getLogger(__name__)

T = TypeVar("T")

FIRST_PAUSE_SECONDS = 0.25


async def persist(what: str, attempt: Callable[[], Awaitable[T]]) -> T:
    """Call until it succeeds."""
    failures = 0
    while True:
        try:
            return await attempt()
        except Exception as error:
            failures += 1
            pause = backoff.delay(failures, first=FIRST_PAUSE_SECONDS)
            logger.warning("Could not %s (%r); trying again in %.1f s", what, error, pause)
        await asyncio.sleep(pause)
