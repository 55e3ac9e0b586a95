"""Running a server inside a test."""

from __future__ import annotations

import asyncio
import inspect
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from parlant_core.server import Server
from parlant_core.sessions.events import Event, EventKind, EventSource
from parlant_core.sessions.session import Session
from parlant_core.sessions.store import SessionStore


@asynccontextmanager
async def serving(store: Path | str, **options: Any) -> AsyncIterator[Server]:
    """A server on a free loopback port that stops with the block. `store` is a folder or a URL."""
    url = store if "://" in str(store) else f"sqlite:///{store}/parlant.db"
    defaults: dict[str, Any] = {"host": "127.0.0.1", "port": 0, "database_url": url}
    async with Server(**defaults | options) as server:
        yield server
        await server.stop()


async def eventually(condition: Callable[[], Any], timeout: float = 10) -> Any:
    """The condition's first true value. It may be async."""
    deadline = time.monotonic() + timeout
    while True:
        value = condition()
        if value := await value if inspect.isawaitable(value) else value:
            return value
        if time.monotonic() > deadline:
            raise AssertionError(f"still false after {timeout:g} seconds: {condition!r}")
        await asyncio.sleep(0.01)


async def converse(server: Server, session: Session, text: str, timeout: float = 10) -> str:
    """Say something as the customer, starting the server if need be, and return the whole reply."""
    await server.start()
    store = server.container[SessionStore]
    posted = await store.post_message(session.id, text)
    trace: list[Event] = []
    while not any(map(_is_final, trace)):
        found = await store.list_events(
            session.id,
            source=EventSource.AI_AGENT,
            trace_id=posted.trace_id,
            min_offset=trace[-1].offset + 1 if trace else 0,
            kinds=[EventKind.STATUS],
            wait_seconds=timeout,
        )
        if not found:
            raise AssertionError(f"the turn did not end within {timeout:g} seconds")
        trace += found
    said = await store.list_events(
        session.id, source=EventSource.AI_AGENT, trace_id=posted.trace_id, kinds=[EventKind.MESSAGE]
    )
    return "\n\n".join(event.data["message"] for event in said)


def _is_final(event: Event) -> bool:
    return event.data["status"] in ("ready", "cancelled", "error")
