"""Watching a session on stock Parlant, which has no server-wide feed and may drop a turn."""

from __future__ import annotations

import asyncio
import logging
import math
import random
import time

from mapping_store import remote_turns
from mapping_store.mirrors import Mirror
from parlant_core import backoff
from parlant_core.remote import pushing
from parlant_core.remote.client import POLL_SECONDS
from parlant_core.remote.context import ChannelContext

logger = logging.getLogger(__name__)

WATCHED_SECONDS = 30 * 86_400
_LIVELY_SECONDS = 120


class StockWatch:
    def __init__(self, context: ChannelContext, changed: asyncio.Event) -> None:
        self._context = context
        self._changed = changed
        self._expecting_since = time.time()
        self._interrupted: str | None = None

    def note_outage(self, mirror: Mirror) -> None:
        self._expecting_since = time.time()
        self._interrupted = mirror.session.open_trace

    async def wait(self, mirror: Mirror) -> bool:
        """Wait until either side may have news. False if the session is too old to watch."""
        idle = time.time() - mirror.session.modified_at
        if mirror.session.open_trace:
            left = self._context.stall_seconds - min(idle, time.time() - self._expecting_since)
            await (self._poll(mirror, left) if left > 0 else self._end_stall(mirror))
        elif idle < _LIVELY_SECONDS:
            await self._poll(mirror, POLL_SECONDS)
        elif idle < WATCHED_SECONDS:
            await backoff.wait_for(self._changed, min(idle / 20, 3600) * random.uniform(0.5, 1))
        else:
            return False
        return True

    async def _poll(self, mirror: Mirror, seconds: float) -> None:
        client, link = self._context.client, mirror.link
        assert link.id
        if not client.may_poll:
            await backoff.wait_for(self._changed, 1)
            return
        wait = math.ceil(min(seconds, POLL_SECONDS))
        poll = asyncio.create_task(client.events(link.id, link.read, wait))
        poll.add_done_callback(lambda done: done.cancelled() or done.exception())
        woken = asyncio.create_task(self._changed.wait())
        try:
            await asyncio.wait((poll, woken), return_when=asyncio.FIRST_COMPLETED)
            if poll.done():
                poll.result()
        finally:
            poll.cancel()
            woken.cancel()

    async def _end_stall(self, mirror: Mirror) -> None:
        """Ask again only after an outage: otherwise a slow tool may be running, and run twice."""
        context, link = self._context, mirror.link
        assert link.id
        if self._interrupted == mirror.session.open_trace:
            self._expecting_since, self._interrupted = time.time(), None
            await pushing.ensure_customer(context, mirror)
            await context.client.request_turn(link.id)
            return
        reason = f"the server was silent for {context.stall_seconds:g} seconds"
        logger.warning("Giving up on a turn of the server's session %s: %s", link.id, reason)
        failure = context.failure(mirror.conversation, reason)
        await context.database.run(remote_turns.give_up, mirror, failure, context.binding.alerts)
