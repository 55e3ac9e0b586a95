"""Background tasks that are neither lost nor left behind."""

import asyncio
import contextvars
import inspect
import logging
from collections.abc import Awaitable, Coroutine
from typing import Any, TypeVar, overload

logger = logging.getLogger(__name__)
T = TypeVar("T")


def being_cancelled() -> bool:
    """Tells our own cancellation from a CancelledError that leaked out of someone else's code."""
    task = asyncio.current_task()
    return bool(task and task.cancelling())


@overload
async def result_of(returned: Awaitable[T]) -> T: ...
@overload
async def result_of(returned: Any) -> Any: ...
async def result_of(returned: Any) -> Any:
    """For a callback that its author may have written with or without `async`."""
    return await returned if inspect.isawaitable(returned) else returned


class Tasks:
    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def start(
        self, work: Coroutine[Any, Any, T], context: contextvars.Context | None = None
    ) -> asyncio.Task[T]:
        task = asyncio.create_task(work, context=context)
        self._running.add(task)
        task.add_done_callback(self._finished)
        return task

    async def stop(self, grace_seconds: float = 0) -> None:
        """Let the tasks finish for a while, then cancel the rest."""
        if self._running and grace_seconds:
            await asyncio.wait(self._running, timeout=grace_seconds)
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            logger.error("A background task failed", exc_info=error)
