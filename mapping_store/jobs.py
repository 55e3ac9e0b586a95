"""An operation on its way to a database thread, and its outcome on the way back."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection

from mapping_store.signals import Signal, Signals


@dataclass
class Job:
    operation: Callable[[Connection], Any]
    future: asyncio.Future[Any]
    result: Any = None
    error: BaseException | None = None
    signals: list[Signal] = field(default_factory=list)

    def run(self, connection: Connection) -> None:
        raised: list[Signal] = []
        connection.info["signals"] = raised
        self.result = self.operation(connection)
        self.signals = list(dict.fromkeys(raised))

    def report(self, listeners: Signals) -> None:
        """On the event loop, once the transaction has ended. The caller may have been cancelled."""
        if self.error:
            if not self.future.done():
                self.future.set_exception(self.error)
            return
        if not self.future.done():
            self.future.set_result(self.result)
        for raised in self.signals:
            listeners.publish(raised)
