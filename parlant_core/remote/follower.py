"""Keeps one mirror and its remote session in step, for as long as either has something to say."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import ExitStack

from mapping_store import mirrors, remote_turns
from mapping_store.mirrors import Link, Mirror
from parlant_core import backoff
from parlant_core.channels.switchboard import Switchboard
from parlant_core.errors import NotFound, StoreError
from parlant_core.remote import pushing
from parlant_core.remote.context import ChannelContext
from parlant_core.remote.pulling import pull
from parlant_core.remote.stock_watch import StockWatch
from parlant_core.remote.transport import Gone, Unavailable

logger = logging.getLogger(__name__)

_LONGEST_RETRY_SECONDS = 5


class Follower:
    """Signals only say when to look. What to do is always read from the store and the server."""

    def __init__(self, session_id: str, on_link: Callable[[str, Link], None]) -> None:
        self._session_id = session_id
        self._on_link = on_link
        self.changed = asyncio.Event()
        self._stale = False
        self._modes_heard: set[str | None] = set()
        self._failures = 0
        self._failing_since = 0.0
        self._indicator = ExitStack()
        self._is_typing = False

    def hear(self, mode: str | None) -> None:
        """The remote session may have news. `mode` is what the feed said, if anything."""
        self._stale = True
        self._modes_heard.add(mode)
        self.changed.set()

    async def run(self, context: ChannelContext, switchboard: Switchboard) -> None:
        """Raises NotFound once the mirror has been deleted."""
        self._context, self._switchboard = context, switchboard
        self._stock = StockWatch(context, self.changed)
        with self._indicator:
            while True:
                self.changed.clear()
                try:
                    if not await self._attempt() and not self.changed.is_set():
                        return
                except NotFound:
                    raise
                except Exception as error:
                    if not isinstance(error, Unavailable):
                        unexpected = not isinstance(error, StoreError)
                        message = "Session %s must wait: %s"
                        logger.error(message, self._session_id, error, exc_info=unexpected)
                    self._failures += 1
                    self.hear(None)
                    await asyncio.sleep(
                        backoff.delay(self._failures, longest=_LONGEST_RETRY_SECONDS)
                    )

    async def _attempt(self) -> bool:
        mirror = await self._context.database.run(mirrors.read, self._session_id)
        self._on_link(self._session_id, mirror.link)
        try:
            try:
                more = await self._advance(mirror)
            except Gone as gone:
                more = await self._follow_loss(mirror, gone)
        except Exception as error:
            await self._note_failure(mirror, error)
            raise
        self._failures = 0
        return more

    async def _advance(self, mirror: Mirror) -> bool:
        """Do the next thing that the session needs. Returns whether more may be needed."""
        session, link, context = mirror.session, mirror.link, self._context
        self._show_typing(mirror, bool(session.open_trace and link.asked))
        if mirror.withdrawn and link.to_our_server:
            await pushing.retract(context, mirror)
            return True
        if mirror.unsent:
            # A running turn is cancelled only by a post, so then there is no waiting for more.
            settles = session.due_at - time.time() if session.open_trace and not link.asked else 0
            if settles > 0:
                await backoff.wait_for(self.changed, settles)
            else:
                await pushing.forward(context, mirror)
                self._stale |= not link.to_our_server
            return True
        if not link.id:
            if session.open_trace:
                await context.database.run(mirrors.unlink, session.id)
            return bool(session.open_trace)
        if await pushing.agree_on_mode(context, mirror):
            # A server that has nothing to answer says nothing, so look.
            self._stale |= bool(session.open_trace)
            return True
        if self._stale:
            check_mode = not link.to_our_server or self._modes_heard != {link.mode}
            self._stale, self._modes_heard = False, set()
            if not await pull(context, mirror, check_mode=check_mode):
                self.hear(None)
            return True
        if not link.to_our_server:
            watched = await self._stock.wait(mirror)
            self._stale = watched
            return watched
        if session.open_trace:
            await self.changed.wait()
        return False

    async def _follow_loss(self, mirror: Mirror, gone: Gone) -> bool:
        session, link, database = mirror.session, mirror.link, self._context.database
        if link.to_our_server and link.store == gone.store:
            await database.run(mirrors.remove, session.id)
            return True
        if link.to_our_server and not (mirror.unsent or session.open_trace):
            # Another database answers at this URL, perhaps by mistake, so nothing is undone.
            return False
        logger.warning("The server has lost its session %s; the agent will start afresh", link.id)
        await database.run(mirrors.unlink, session.id)
        await asyncio.sleep(backoff.delay(1))
        return True

    async def _note_failure(self, mirror: Mirror, error: Exception) -> None:
        context = self._context
        self._show_typing(mirror, False)
        self._stock.note_outage(mirror)
        if not self._failures:
            self._failing_since = time.monotonic()
        patience = context.binding.pacing.outage_seconds
        if mirror.session.open_trace and time.monotonic() - self._failing_since >= patience:
            cause = str(error) if isinstance(error, Unavailable) else "see the channel's log"
            failure = context.failure(mirror.conversation, cause)
            await context.database.run(
                remote_turns.report_delay,
                self._session_id,
                failure.text,
                failure.handoff or cause,
                context.binding.alerts,
            )

    def _show_typing(self, mirror: Mirror, wanted: bool) -> None:
        where = mirror.conversation
        if wanted and not self._is_typing:
            self._indicator.enter_context(self._switchboard.typing(where.channel, where.address))
        elif not wanted:
            self._indicator.close()
        self._is_typing = wanted
