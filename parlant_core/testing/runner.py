"""Runs scenarios and their hooks on one event loop, one by one or side by side."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from parlant_core.testing.conversation import step_results
from parlant_core.testing.suite import Scenario, Suite

DEFAULT_TIMEOUT_SECONDS = 300
__tracebackhide__ = True


@dataclass(eq=False)
class Run:
    """One repetition of a scenario."""

    name: str
    scenario: Scenario
    steps: list[str] = field(default_factory=list)


class Runner:
    def __init__(self, timeout: float, at_once: int) -> None:
        self._timeout = timeout
        self._slots = asyncio.Semaphore(at_once)
        # With a factory, the loop is not made the thread's own, which other tests may be using.
        self._loop = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._preparations: dict[Suite, asyncio.Task[None]] = {}
        self._tasks: dict[Run, asyncio.Task[None]] = {}

    def start(self, run: Run) -> None:
        """From now on the run advances whenever any run is waited for."""
        if run not in self._tasks:
            self._tasks[run] = self._loop.get_loop().create_task(self._perform(run))

    def wait_for(self, run: Run) -> None:
        self.start(run)
        self._loop.run(asyncio.wait([self._tasks[run]]))
        self._tasks.pop(run).result()

    def close(self) -> None:
        with self._loop:
            self._loop.run(self._wind_up())

    async def _perform(self, run: Run) -> None:
        suite = run.scenario.suite
        if suite not in self._preparations:
            self._preparations[suite] = asyncio.create_task(self._call(suite.hooks.before_all))
        await asyncio.shield(self._preparations[suite])
        step_results.set(run.steps)
        async with self._slots:
            try:
                await self._call(suite.hooks.before_each, run.name)
                await self._call([run.scenario.body])
            except BaseException as error:
                await self._call(suite.hooks.after_each, run.name, False, str(error) or repr(error))
                raise
            await self._call(suite.hooks.after_each, run.name, True, None)

    async def _wind_up(self) -> None:
        unfinished = [*self._tasks.values(), *self._preparations.values()]
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)
        # One suite's failure to clean up must not keep the others from it.
        endings = [self._call(suite.hooks.after_all) for suite in self._preparations]
        for result in await asyncio.gather(*endings, return_exceptions=True):
            if result:
                raise result

    async def _call(self, functions: Sequence[Callable[..., Any]], *arguments: Any) -> None:
        for function in functions:
            try:
                async with asyncio.timeout(self._timeout) as limit:
                    if inspect.isawaitable(result := function(*arguments)):
                        await result
            except TimeoutError:
                if not limit.expired():
                    raise
                name = getattr(function, "__name__", function)
                raise TimeoutError(
                    f"{name} took more than {self._timeout:g} seconds; --timeout changes that"
                ) from None
