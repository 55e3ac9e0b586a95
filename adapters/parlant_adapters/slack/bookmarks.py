"""How far each thread's history has been read, so that an interrupted reading can go on."""

from decimal import Decimal

from parlant_core.channels import Inbox

_PREFIX = "read:"


class Bookmarks:
    def __init__(self, inbox: Inbox) -> None:
        self._inbox = inbox
        self._times: dict[str, Decimal] = {}

    async def load(self) -> None:
        saved = await self._inbox.cursors(_PREFIX)
        self._times = {name: Decimal(time) for name, time in saved.items()}

    def covers(self, channel: str, root: str, time: Decimal) -> bool:
        return time <= self._times.get(_name(channel, root), 0)

    async def move(self, channel: str, root: str, time: Decimal) -> None:
        await self._inbox.save_cursor(str(time), _name(channel, root))
        self._times[_name(channel, root)] = time

    async def drop_up_to(self, time: Decimal) -> None:
        for name in [name for name, read in self._times.items() if read <= time]:
            await self._inbox.save_cursor(None, name)
            del self._times[name]


def _name(channel: str, root: str) -> str:
    return f"{_PREFIX}{channel}:{root}"
