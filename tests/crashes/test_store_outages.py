"""While SQLite cannot keep a message it is not acknowledged, and no restart is needed after."""

import asyncio
import resource
from contextlib import contextmanager

import pytest

from tests.crashes.harness import staged
from tests.crashes.plan import Plan

# Room for the harness's journal, and too little for a transaction's pages.
_ROOM_BYTES = 6_000


@contextmanager
def full_disk(pid, folder):
    if not hasattr(resource, "prlimit"):
        pytest.skip("needs Linux, to limit another process's file size")
    soft, hard = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (_ROOM_BYTES, hard))
    yield
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (soft, hard))


@contextmanager
def missing_file(pid, folder):
    moved = (folder / "parlant.db").rename(folder / "elsewhere.db")
    yield
    moved.rename(folder / "parlant.db")


@pytest.mark.parametrize("outage", [full_disk, missing_file])
async def test_nothing_is_acknowledged_or_lost(outage, tmp_path):
    plan = Plan(messages=0, channels=("email", "slack", "discord"), open_conversations=6)
    async with staged(plan, tmp_path) as stage:
        customers, slack = stage.customers, stage.platforms["slack"].fake
        [pid] = stage.fleet.pids
        await customers.write_until(lambda: customers.written >= 10)
        with outage(pid, tmp_path):
            writing = asyncio.create_task(customers.write_until(lambda: customers.written >= 25))
            probe = slack.write(f"<@{slack.bot}> Are you there?")
            assert not await slack.events.deliver(slack.payloads(probe)[0])
            await writing
        assert stage.fleet.pids == [pid]
        result = await stage.finish()
    assert result.faults == {}
    assert not result.kills
