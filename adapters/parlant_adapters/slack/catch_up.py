"""Finds the messages whose events never came: all of them in time, a live thread's at once."""

import asyncio
import logging
import time
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NoReturn

from parlant_adapters.slack.api import Api, BadToken, Json
from parlant_adapters.slack.arrivals import Arrivals
from parlant_adapters.slack.history import CLOCK_SKEW_SECONDS, THREAD_SECONDS, History, Lag
from parlant_adapters.slack.intake import Intake
from parlant_adapters.slack.messages import Message, is_from_person
from parlant_adapters.slack.progress import Progress
from parlant_adapters.slack.replay import Replay
from parlant_adapters.slack.settings import Policy, is_direct
from parlant_core import SetupError, StoreError, backoff
from parlant_core.channels import Inbox

logger = logging.getLogger(__name__)

ROUTINE_SECONDS = 600
"""Events also go missing unnoticed: at a proxy that is down, or to another process's socket."""
_FILL_SECONDS = 90
"""How long order matters more than an answer: enough to wait out a minute's rate limit."""


@dataclass
class _Gap:
    """A time without events, and the channels and threads that have been read since."""

    lag: Lag
    ended_at: float = field(default_factory=time.time)
    read: set[str] = field(default_factory=set)
    is_open: bool = True


class CatchUp:
    def __init__(
        self, api: Api, policy: Policy, intake: Intake, inbox: Inbox, progress: Progress
    ) -> None:
        self._api = api
        self._policy = policy
        self._intake = intake
        self._inbox = inbox
        self._progress = progress
        self.arrivals = Arrivals(intake, inbox, self._fill_gap_before, self.after_gap)
        self._replay = Replay(intake, inbox, self.arrivals)
        self._may_have_missed = not progress.is_first_run
        self._gap = _Gap(Lag(self._may_have_missed))
        self._due = asyncio.Event()

    def after_gap(self) -> None:
        """Report that events arrive again."""
        self._gap = _Gap(Lag(self._may_have_missed))
        self._may_have_missed = True
        self._due.set()

    async def run(self) -> NoReturn:
        await self._due.wait()
        failures = 0
        while True:
            self._due.clear()
            try:
                complete = await self._read_everything(self._gap)
            except BadToken as error:
                raise SetupError(str(error)) from None
            except Exception as error:
                logger.warning("Could not catch up on Slack: %r", error)
                complete = False
            failures = 0 if complete else failures + 1
            retry = backoff.delay(failures, first=1, longest=ROUTINE_SECONDS)
            await backoff.wait_for(self._due, ROUTINE_SECONDS if complete else retry)

    async def _read_everything(self, gap: _Gap) -> bool:
        """True if that closed the gap. What is read while history may lag is read once more."""
        self._replay.live.clear()
        started = Decimal(f"{time.time() - CLOCK_SKEW_SECONDS:.6f}")
        history = History(self._api, patience=ROUTINE_SECONDS)
        channels, listed = await self._channels(history)
        unread, too_early = set(channels), []

        async def read(channel: str, may_lag: bool) -> None:
            # After a newer gap the liveliest conversations come first again, and the rest wait.
            if self._due.is_set():
                return
            if not await self._read_channel(history, channel, channels[channel]):
                return
            if may_lag:
                too_early.append(channel)
            else:
                unread.remove(channel)
                gap.read.add(channel)

        for channel in channels:
            await read(channel, may_lag=gap.lag.remaining > 0)
        await backoff.wait_for(self._due, gap.lag.remaining)
        for channel in too_early:
            await read(channel, may_lag=False)
        if listed:
            await self._progress.move(started, unread=unread)
        gap.is_open = bool(unread) or not listed
        return not gap.is_open

    async def _read_channel(self, history: History, channel: str, roots: list[str]) -> bool:
        since = self._progress.of_channel(channel)
        try:
            if is_direct(channel):
                # Its threads may all be one conversation, which has one order.
                await self._replay.take(await history.channel(channel, since, roots), since)
                return True
            top, threads = await history.outline(channel, since, roots)
            await self._replay.take(top, since)
            for root, latest in threads.items():
                is_read = latest and latest <= self._progress.of_thread(channel, root)
                if not is_read and (entries := await history.thread(channel, root)):
                    await self._replay.take(entries, since)
                    newest = max(Decimal(entry["ts"]) for entry in entries)
                    await self._progress.move_thread(channel, root, newest)
        except BadToken:
            raise
        except Exception as error:
            logger.warning("Could not catch up on Slack channel %s: %r", channel, error)
            return False
        return True

    async def _channels(self, history: History) -> tuple[dict[str, list[str]], bool]:
        """Where to look, with our threads there, likeliest news first; and whether that is all."""
        since, active = float(self._progress.since), dict[str, list[str]]()
        recent = await self._inbox.recent_threads(time.time() - since + THREAD_SECONDS)
        for address in recent.values():
            active.setdefault(address["channel"], []).extend(filter(None, [address["thread_ts"]]))
        try:
            created, listed = await history.conversations(), True
        except BadToken:
            raise
        except Exception as error:
            logger.warning("Could not list the bot's Slack channels to catch up: %r", error)
            created, listed = {}, False
        order = [
            *(id for id, at in created.items() if at >= int(since)),
            *active,
            *self._policy.answer_all_in,
            *(id for id in created if not is_direct(id)),
            *self._progress.behind,
            *created,
        ]
        return {id: active.get(id, []) for id in order if self._policy.allows(id)}, listed

    async def _fill_gap_before(self, live: Message) -> None:
        """Store what the thread said during a gap ahead of a live message. Runs in its lane."""
        gap, thread, flat = self._gap, self._intake.thread_of(live), self._intake.is_flat(live)
        self._replay.live[thread].append(live)
        if not gap.is_open or gap.read & {live.channel, thread} or not (flat or live.is_reply):
            return
        since = self._progress.of_channel(live.channel)
        try:
            async with asyncio.timeout(_FILL_SECONDS):
                entries = await self._history_up_to(live, since, gap.lag)
            await self._replay.take(entries, since, before=live)
            # A retried event can come from inside the gap, with more that was missed behind it.
            if gap.lag.remaining and live.time < gap.ended_at:
                return
            if any(is_from_person(e) and Decimal(e["ts"]) > live.time for e in entries):
                return
        except StoreError:
            raise
        except Exception as error:
            logger.warning("Slack thread %s goes on before it has caught up: %r", thread, error)
        gap.read.add(thread)

    async def _history_up_to(self, live: Message, since: Decimal, lag: Lag) -> list[Json]:
        """History that shows the live message shows the earlier ones too."""
        history, looks = History(self._api, _FILL_SECONDS), 0
        while True:
            may_lag = lag.remaining > 0
            if self._intake.is_flat(live):
                entries = await history.channel(live.channel, since)
            else:
                entries = await history.thread(live.channel, live.root)
            if not may_lag or any(entry["ts"] == live.ts for entry in entries):
                return entries
            looks += 1
            await asyncio.sleep(min(backoff.delay(looks), lag.remaining))
