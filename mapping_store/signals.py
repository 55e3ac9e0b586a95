"""Wake-ups. An operation raises one, and listeners hear it once the transaction is durable."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum
from typing import TypeAlias

from sqlalchemy import Connection


class Topic(Enum):
    EVENTS = "a session's log changed; the key is the session id"
    TURN = "a session's open trace changed; the key is the session id"
    OUTBOX = "a lane has work; the key is the channel and the lane, joined by a newline"
    CANCEL = "a turn can no longer commit; the key is the session id and the trace id, likewise"
    RESYNC = "signals may have been missed, or a process has died: look for work"
    TIMERS = "a timer was set"


Signal: TypeAlias = tuple[Topic, str]


def signal(connection: Connection, topic: Topic, key: str = "") -> None:
    connection.info["signals"].append((topic, key))


class Signals:
    def __init__(self) -> None:
        self._subscribers: dict[Topic, list[Callable[[str], None]]] = defaultdict(list)
        self._watchers: dict[Signal, set[asyncio.Event]] = {}

    def subscribe(self, topic: Topic, callback: Callable[[str], None]) -> None:
        self._subscribers[topic].append(callback)

    def unsubscribe(self, topic: Topic, callback: Callable[[str], None]) -> None:
        self._subscribers[topic].remove(callback)

    @contextmanager
    def watch(self, topic: Topic, key: str = "") -> Iterator[asyncio.Event]:
        """An event that is set on each signal. Watch first and read afterwards to miss none."""
        event = asyncio.Event()
        watchers = self._watchers.setdefault((topic, key), set())
        watchers.add(event)
        try:
            yield event
        finally:
            watchers.remove(event)
            if not watchers:
                del self._watchers[topic, key]

    def publish(self, raised: Signal) -> None:
        for callback in self._subscribers[raised[0]]:
            callback(raised[1])
        for event in self._watchers.get(raised, ()):
            event.set()

    def wake_watchers(self) -> None:
        for watchers in self._watchers.values():
            for event in watchers:
                event.set()
