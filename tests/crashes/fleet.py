"""The worker processes, restarted as a service manager would, and the harm done to them."""

import asyncio
import multiprocessing
import os
import signal
import time
from collections import Counter

from parlant_core.testing import eventually
from tests.crashes import worker
from tests.crashes.plan import ANY_MOMENT

# Importing takes seconds, so workers are forked from a process that has done only that.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["tests.crashes.worker"])

_STOP_SECONDS = 30


class Fleet:
    def __init__(self, setup, random):
        self._setup, self._plan, self._random = setup, setup.plan, random
        self._workers = []
        self.killed = 0
        self.stop_seconds = []
        """How long each SIGTERM took."""
        self.findings = []

    async def fill(self):
        """Replace the dead, and wait until their successors serve."""
        for process in [each for each in self._workers if not each.is_alive()]:
            self._bury(process)
        while len(self._workers) < self._plan.workers:
            streams = self._random.random() < self._plan.streaming_share
            process = PROCESSES.Process(target=worker.main, args=(self._setup, streams))
            await asyncio.to_thread(process.start)
            self._workers.append(process)
        await eventually(lambda: self._all_report("serving"), timeout=60)

    async def do_harm(self):
        plan, random = self._plan, self._random
        faults = [(self._kill, step) for step in plan.kills]
        for fault in [(self._freeze,)] * plan.freezes + [(self._terminate,)] * plan.terminations:
            faults.insert(random.randint(0, len(faults)), fault)
        for fault, *arguments in faults:
            await asyncio.sleep(random.uniform(0, 2 * plan.calm_seconds))
            await fault(random.choice(self._workers), *arguments)
            await self.fill()
            if plan.spares_repeats:
                await eventually(lambda: self._all_report("sent inherited mail"), timeout=120)

    def kills_by_step(self):
        steps = Counter(self._setup.journal.read("died at"))
        return steps + Counter({ANY_MOMENT: self.killed - steps.total()})

    async def wind_down(self):
        """Have the workers empty the outbox, report on the store and exit."""
        self._setup.winding_down.value = True
        await eventually(
            lambda: not any(each.is_alive() for each in self._workers),
            timeout=self._plan.patience + _STOP_SECONDS,
        )
        for process in [*self._workers]:
            self._bury(process)

    @property
    def pids(self):
        return [process.pid for process in self._workers]

    def close(self):
        for process in self._workers:
            process.kill()
            process.join()

    def _all_report(self, fact):
        assert all(each.is_alive() for each in self._workers), "a worker died while starting"
        return {*self.pids} <= {*self._setup.journal.read(fact)}

    def _bury(self, process):
        self._workers.remove(process)
        if process.exitcode == -signal.SIGKILL:
            self.killed += 1
        elif process.exitcode:
            self.findings.append(("unclean exits", process.exitcode))
        process.close()

    async def _kill(self, victim, step):
        if step != ANY_MOMENT:
            self._setup.trap.arm(step)
            deadline = time.monotonic() + self._plan.step_seconds
            await eventually(lambda: self._has_dead() or time.monotonic() > deadline, timeout=600)
            self._setup.trap.disarm()
        if not self._has_dead():
            victim.kill()
            await eventually(self._has_dead)

    def _has_dead(self):
        return not all(each.is_alive() for each in self._workers)

    async def _freeze(self, victim):
        os.kill(victim.pid, signal.SIGSTOP)
        await asyncio.sleep(self._plan.freeze_seconds)
        os.kill(victim.pid, signal.SIGCONT)

    async def _terminate(self, victim):
        started = time.monotonic()
        victim.terminate()
        await eventually(lambda: not victim.is_alive(), timeout=_STOP_SECONDS)
        self.stop_seconds.append(time.monotonic() - started)
        if victim.exitcode:
            self.findings.append(("unclean exits", victim.exitcode))
