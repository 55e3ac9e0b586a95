"""Work that only one process may do at a time: a session's turn, or a channel."""

from collections.abc import Callable, Coroutine
from typing import Any, Protocol, TypeAlias

Work: TypeAlias = Callable[[], Coroutine[Any, Any, None]]


class Leases(Protocol):
    async def run(self, name: str, work: Work) -> None:
        """Do the work unless another process holds the name, and abandon it if the lease lapses.

        `Topic.RESYNC` says when to try again.
        """

    def are_valid(self) -> bool:
        """Ask just before doing what the database cannot undo."""


class SoleProcess:
    """A SQLite file has one process, which so holds every lease."""

    async def run(self, name: str, work: Work) -> None:
        await work()

    def are_valid(self) -> bool:
        return True
