"""Passes messages from history to the intake, so that each means what it would have live."""

from collections import defaultdict
from decimal import Decimal

from parlant_adapters.slack.api import Json
from parlant_adapters.slack.arrivals import Arrivals
from parlant_adapters.slack.intake import Intake
from parlant_adapters.slack.messages import Message
from parlant_core.channels import Inbox

_Joined = defaultdict[str, dict[str, Decimal]]
"""By thread, the time of each person's first stored message."""


class Replay:
    def __init__(self, intake: Intake, inbox: Inbox, arrivals: Arrivals) -> None:
        self._intake = intake
        self._inbox = inbox
        self._arrivals = arrivals
        self.live: defaultdict[str, list[Message]] = defaultdict(list)
        """By thread, what has arrived since the reading began, and so may be missing from it."""

    async def take(
        self, entries: list[Json], since: Decimal, before: Message | None = None
    ) -> None:
        """Store the new ones, oldest first. `before` is a live message whose lane is held."""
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
            async with self._arrivals.lane(message):
                for live in self.live.get(thread, ()):
                    await self._note_stored(live, joined)
                await self._intake.take(message, joined[thread])
        except Exception:
            # Arrivals logs the error, keeps the message on disk and tries again.
            await self._arrivals.add(message)

    async def _note_stored(self, message: Message, joined: _Joined) -> bool:
        if stored := await self._inbox.has_seen(self._intake.id_of(message)):
            times = joined[self._intake.thread_of(message)]
            times[message.user] = min(message.time, times.get(message.user, message.time))
        return stored
