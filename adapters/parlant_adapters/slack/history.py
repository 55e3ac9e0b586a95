"""Reads from Slack's history what was said after a given time."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal

from parlant_adapters.slack.api import Api, Json, Refused

THREAD_SECONDS = 7 * 24 * 3600
"""How far back to look for threads that may have new replies."""
CLOCK_SKEW_SECONDS = 300
LAG_SECONDS = 10
"""How long a message may take to appear in history. Slack states no limit."""
_GONE = {"channel_not_found", "not_in_channel", "thread_not_found"}
_FREE_CALLS = 20
_PAUSE_SECONDS = 2


class Lag:
    """The time in which history may still lack what was said up to now."""

    def __init__(self, applies: bool = True) -> None:
        self._over_at = time.monotonic() + LAG_SECONDS if applies else 0

    @property
    def remaining(self) -> float:
        return max(0, self._over_at - time.monotonic())


class History:
    """One pass. A long one slows down, to leave part of the rate limit to live conversations."""

    def __init__(self, api: Api, patience: float) -> None:
        self._api = api
        self._patience = patience
        self._calls: Counter[str] = Counter()

    async def conversations(self) -> dict[str, float]:
        """When each channel and DM that the bot is in was created."""
        kinds = "public_channel,private_channel,mpim,im"
        found = await self._all("users.conversations", "channels", types=kinds, exclude_archived=1)
        return {c["id"]: c.get("created") or 0 for c in found if not c.get("is_user_deleted")}

    async def channel(self, channel: str, since: Decimal, roots: Iterable[str] = ()) -> list[Json]:
        """New messages, and the whole of each thread that has one. `roots` are threads to check."""
        found, threads = await self.outline(channel, since, roots)
        for root in threads:
            found += await self.thread(channel, root)
        return found

    async def outline(
        self, channel: str, since: Decimal, roots: Iterable[str] = ()
    ) -> tuple[list[Json], dict[str, Decimal | None]]:
        """New top-level messages, and the threads that may have new replies, liveliest first.

        History leaves replies out, but tells when each thread that it lists had its last. One that
        was also sent to the channel is listed, and must wait for its place in its thread.
        """
        oldest = since - THREAD_SECONDS
        listed = await self._all(
            "conversations.history", "messages", channel=channel, oldest=str(oldest)
        )
        top = [m for m in listed if not _is_reply(m)]
        latest = sorted(((Decimal(m.get("latest_reply") or 0), m["ts"]) for m in top), reverse=True)
        threads: dict[str, Decimal | None] = {root: at for at, root in latest if at > since}
        new = [{**m, "channel": channel} for m in listed if Decimal(m["ts"]) > since]
        roots = [*roots, *(m["thread_ts"] for m in new if _is_reply(m))]
        threads |= dict.fromkeys(root for root in roots if Decimal(root) <= oldest)
        return [m for m in new if not _is_reply(m)], threads

    async def thread(self, channel: str, root: str) -> list[Json]:
        found = await self._all("conversations.replies", "messages", channel=channel, ts=root)
        return [{**message, "channel": channel} for message in found]

    async def _all(self, method: str, field: str, **arguments: str | int) -> list[Json]:
        found: list[Json] = []
        try:
            async for page in self._api.pages(method, field, patience=self._patience, **arguments):
                found += page
                self._calls[method] += 1
                if self._calls[method] > _FREE_CALLS:
                    await asyncio.sleep(_PAUSE_SECONDS)
        except Refused as error:
            if error.code not in _GONE:
                raise
        return found


def _is_reply(entry: Json) -> bool:
    return entry.get("thread_ts") not in (None, entry["ts"])
