"""How far each channel has been read. Discord's ids grow with time, so an id is a position."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta
from typing import TypedDict

from discord.utils import time_snowflake

from parlant_adapters.discord.places import Place
from parlant_core.channels import Inbox

_DM_MEMORY = timedelta(days=30)
_DM_LOOK_BACK = timedelta(days=7)


class Mark(TypedDict):
    """The arguments that make a storing call move a cursor."""

    cursor: str
    cursor_name: str


class Cursors:
    """Three kinds are saved.

    `start` is the first run: nothing older is answered. `servers` is a floor under every server
    channel, so one that never had a conversation needs no cursor. `channel:<id>` and `dm:<id>`
    move with each stored message.
    """

    def __init__(self, inbox: Inbox, saved: dict[str, int]) -> None:
        self._inbox = inbox
        self._positions = saved

    @classmethod
    async def load(cls, inbox: Inbox) -> Cursors:
        saved = {name: int(value) for name, value in (await inbox.cursors()).items()}
        if "start" not in saved:
            saved["start"] = _ago(timedelta())
            await inbox.save_cursor(str(saved["start"]), "start")
        return cls(inbox, saved)

    def floor(self, place: Place) -> int:
        start = self._positions["start"]
        if not place.guild:
            return start
        joined = place.guild.me and place.guild.me.joined_at
        return max(self._positions.get("servers", start), time_snowflake(joined) if joined else 0)

    def position(self, place: Place) -> int:
        return max(self.floor(place), self._positions.get(_name(place), 0))

    def mark(self, place: Place, id: int) -> Mark:
        return Mark(cursor=str(max(id, self.position(place))), cursor_name=_name(place))

    def passed(self, place: Place, id: int) -> None:
        self._positions[_name(place)] = max(id, self.position(place))

    def recent_dms(self) -> list[int]:
        since = _ago(_DM_MEMORY)
        return [
            int(name.removeprefix("dm:"))
            for name, position in self._positions.items()
            if name.startswith("dm:") and position > since
        ]

    async def remember_dm(self, place: Place) -> None:
        """Discord does not list a bot's DMs, so note one before anything can go wrong in it."""
        if _name(place) not in self._positions:
            mark = self.mark(place, _ago(_DM_LOOK_BACK))
            await self._inbox.save_cursor(mark["cursor"], mark["cursor_name"])
            self.passed(place, int(mark["cursor"]))

    async def raise_floor(self, floor: int) -> None:
        if floor <= self._positions.get("servers", self._positions["start"]):
            return
        await self._inbox.save_cursor(str(floor), "servers")
        self._positions["servers"] = floor
        for name in [name for name in self._positions if name.startswith("channel:")]:
            if self._positions[name] <= floor:
                del self._positions[name]
                await self._inbox.save_cursor(None, name)


def _name(place: Place) -> str:
    return f"{'channel' if place.guild else 'dm'}:{place.id}"


def _ago(span: timedelta) -> int:
    return time_snowflake(datetime.now(UTC) - span, high=True)
