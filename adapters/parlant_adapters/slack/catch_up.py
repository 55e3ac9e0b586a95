"""Finds the messages whose events never came.

Only a finished reading of history moves the cursor. Live events never do: one that arrives says
nothing about those before it.
"""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NoReturn

from parlant_adapters.slack.api import Api, BadToken, Json
from parlant_adapters.slack.arrivals import Arrivals
from parlant_adapters.slack.bookmarks import Bookmarks
from parlant_adapters.slack.history import THREAD_SECONDS, History
from parlant_adapters.slack.intake import Intake
from parlant_adapters.slack.messages import Message, is_from_person
from parlant_adapters.slack.settings import Policy, is_direct
from parlant_core import SetupError, StoreError
from parlant_core.channels import Inbox

logger = logging.getLogger(__name__)

CLOCK_SKEW_SECONDS = 300
ROUTINE_SECONDS = 600
"""Events also go missing unnoticed: at a proxy that is down, or to another process's socket."""
HISTORY_LAG_SECONDS = 2
"""How long a message may take to appear in history."""
_FILL_SECONDS = 90
"""How long order matters more than an answer: enough to wait out a minute's rate limit."""

_Joined = defaultdict[str, dict[str, Decimal]]
"""By thread, the time of each person's first stored message."""


@dataclass
class _Gap:
    """A time without events, and the channels and threads that have been read since."""

    readable_at: float = 0
    read: set[str] = field(default_factory=set)
    is_open: bool = True

    async def wait_for_history(self) -> None:
        await asyncio.sleep(max(0, self.readable_at - time.monotonic()))


class CatchUp:
    def __init__(self, api: Api, policy: Policy, intake: Intake, inbox: Inbox) -> None:
        self._api = api
        self._policy = policy
        self._intake = intake
        self._inbox = inbox
        self.arrivals = Arrivals(intake, inbox, self._fill_gap_before, self.after_gap)
        self._cursor: Json = {}
        """All is read up to `since`, except the channels that are `behind`."""
        self._bookmarks = Bookmarks(inbox)
        self._gap = _Gap()
        self._live: defaultdict[str, list[Message]] = defaultdict(list)
        """By thread, what has arrived since the reading began, and so may be missing from it."""
        self._has_listened = False
        self._due = asyncio.Event()

    async def start(self) -> None:
        self._cursor = await self._inbox.cursor()
        if self._cursor:
            self._has_listened = True
            self._note_gap()
            await self._bookmarks.load()
        else:
            await self._save({"since": f"{time.time():.6f}", "behind": {}})
        await self.arrivals.resume()

    def after_gap(self) -> None:
        """Report that events arrive again."""
        self._note_gap()
        self._has_listened = True
        self._due.set()

    async def run(self) -> NoReturn:
        await self._due.wait()
        backoff = 1
        while True:
            self._due.clear()
            try:
                complete = await self._sweep(self._gap)
            except BadToken as error:
                raise SetupError(str(error)) from None
            except Exception as error:
                logger.warning("Could not catch up on Slack: %r", error)
                complete = False
            backoff = 1 if complete else min(backoff * 2, ROUTINE_SECONDS)
            with suppress(TimeoutError):
                async with asyncio.timeout(ROUTINE_SECONDS if complete else backoff / 2):
                    await self._due.wait()

    def _note_gap(self) -> None:
        self._gap = _Gap(time.monotonic() + HISTORY_LAG_SECONDS if self._has_listened else 0)

    async def _sweep(self, gap: _Gap) -> bool:
        self._live.clear()
        await gap.wait_for_history()
        started = Decimal(f"{time.time() - CLOCK_SKEW_SECONDS:.6f}")
        history = History(self._api, patience=ROUTINE_SECONDS)
        channels, listed = await self._channels(history)
        behind = {}
        for channel, roots in channels.items():
            since = self._since(channel)
            try:
                await self._read_channel(history, channel, since, roots)
                gap.read.add(channel)
            except BadToken:
                raise
            except Exception as error:
                logger.warning("Could not catch up on Slack channel %s: %r", channel, error)
                behind[channel] = str(since)
        if listed:
            since = max(started, Decimal(self._cursor["since"]))
            await self._save({"since": str(since), "behind": behind})
            await self._bookmarks.drop_up_to(since)
        gap.is_open = bool(behind) or not listed
        return not gap.is_open

    async def _read_channel(
        self, history: History, channel: str, since: Decimal, roots: list[str]
    ) -> None:
        if is_direct(channel):
            # Its threads may all be one conversation, which has one order.
            await self._replay(await history.channel(channel, since, roots), since)
            return
        top, threads = await history.outline(channel, since, roots)
        await self._replay(top, since)
        for root, latest in threads.items():
            if latest and self._bookmarks.covers(channel, root, latest):
                continue
            if entries := await history.thread(channel, root):
                await self._replay(entries, since)
                await self._bookmarks.move(channel, root, max(Decimal(e["ts"]) for e in entries))

    async def _channels(self, history: History) -> tuple[dict[str, list[str]], bool]:
        """Where to look, with our threads there, liveliest first; and whether that is all."""
        channels: dict[str, list[str]] = {}
        offline = time.time() - float(self._cursor["since"])
        for address in (await self._inbox.recent_threads(offline + THREAD_SECONDS)).values():
            roots = channels.setdefault(address["channel"], [])
            if address["thread_ts"]:
                roots.append(address["thread_ts"])
        others, listed = [*self._policy.answer_all_in, *self._cursor["behind"]], True
        try:
            others += await history.conversations()
        except BadToken:
            raise
        except Exception as error:
            logger.warning("Could not list the bot's Slack channels to catch up: %r", error)
            listed = False
        for channel in others:
            channels.setdefault(channel, [])
        return {id: roots for id, roots in channels.items() if self._policy.allows(id)}, listed

    async def _fill_gap_before(self, live: Message) -> None:
        """Store what the thread said during a gap ahead of a live message. Runs in its lane."""
        gap, thread, flat = self._gap, self._intake.thread_of(live), self._intake.is_flat(live)
        self._live[thread].append(live)
        if not gap.is_open or gap.read & {live.channel, thread} or not (flat or live.is_reply):
            return
        history, since = History(self._api, _FILL_SECONDS), self._since(live.channel)

        def read() -> Awaitable[list[Json]]:
            if flat:
                return history.channel(live.channel, since)
            return history.thread(live.channel, live.root)

        try:
            async with asyncio.timeout(_FILL_SECONDS):
                may_lag = time.monotonic() < gap.readable_at
                entries = await read()
                # History that shows this message shows the earlier ones too.
                if may_lag and all(entry["ts"] != live.ts for entry in entries):
                    await gap.wait_for_history()
                    may_lag, entries = False, await read()
            await self._replay(entries, since, before=live)
            # A retried event can come from inside the gap, with more that was missed behind it.
            if may_lag or any(is_from_person(e) and Decimal(e["ts"]) > live.time for e in entries):
                return
        except StoreError:
            raise
        except Exception as error:
            logger.warning("Slack thread %s goes on before it has caught up: %r", thread, error)
        gap.read.add(thread)

    async def _replay(
        self, entries: list[Json], since: Decimal, before: Message | None = None
    ) -> None:
        """Pass history to the intake, oldest first; `before` is a message whose lane is held."""
        screened = [await self._intake.screen(entry) for entry in entries]
        messages = sorted(filter(None, screened), key=lambda message: message.time)
        if not any(message.time > since for message in messages):
            return
        joined: _Joined = defaultdict(dict)
        unseen = [message for message in messages if not await self._note_stored(message, joined)]
        for message in unseen:
            if message.time <= since or (before and message.time >= before.time):
                continue
            if before:
                await self._intake.take(message, joined[self._intake.thread_of(message)])
            else:
                await self._take_in_lane(message, joined)
            await self._note_stored(message, joined)

    async def _take_in_lane(self, message: Message, joined: _Joined) -> None:
        thread = self._intake.thread_of(message)
        try:
            async with self.arrivals.lane(message):
                for live in self._live.get(thread, ()):
                    await self._note_stored(live, joined)
                await self._intake.take(message, joined[thread])
        except Exception:
            # Arrivals logs the error, keeps the message on disk and tries again.
            await self.arrivals.add(message)

    async def _note_stored(self, message: Message, joined: _Joined) -> bool:
        if stored := await self._inbox.has_seen(self._intake.id_of(message)):
            times = joined[self._intake.thread_of(message)]
            times[message.user] = min(message.time, times.get(message.user, message.time))
        return stored

    def _since(self, channel: str) -> Decimal:
        return Decimal(self._cursor["behind"].get(channel, self._cursor["since"]))

    async def _save(self, cursor: Json) -> None:
        await self._inbox.save_cursor(cursor)
        self._cursor = cursor
