"""Short runs of the crash harness. benchmarks/crashes.py has the long ones."""

import asyncio

import pytest

from tests.crashes.harness import run, staged
from tests.crashes.plan import ANY_MOMENT, Plan
from tests.support.postgres import fresh_database

KILLS = (
    "discord: stored",
    "tool: took effect",
    "slack: sent",
    "turn: committed",
    "email: sent",
    "draft: approved",
    "model: streaming",
    ANY_MOMENT,
)
BRISK = {"per_second": 15, "open_conversations": 12, "calm_seconds": 0.1, "streaming_share": 1}


async def test_kills_along_a_messages_way_lose_and_repeat_nothing(tmp_path):
    plan = Plan(messages=60, kills=KILLS, freezes=1, freeze_seconds=0.5, **BRISK)
    result = await run(plan, tmp_path)
    assert result.faults == {}
    assert result.kills.total() >= len(KILLS)
    assert result.unknown_refunds and result.repeated_emails and result.approved_drafts


@pytest.mark.parametrize(
    ("step", "repeats", "faults"), [("sending", 0, []), ("sent", 1, ["parked"])]
)
async def test_only_a_mail_twice_cut_off_in_its_handover_is_parked(step, repeats, faults, tmp_path):
    kills = (f"email: {step}",) * 2
    plan = Plan(messages=0, channels=("email",), kills=kills, calm_seconds=0, spares_repeats=False)
    async with staged(plan, tmp_path) as stage:
        await asyncio.gather(stage.fleet.do_harm(), stage.customers.greet())
        result = await stage.finish()
    assert result.kills == {f"email: {step}": 2}
    assert (result.repeated_emails, [*result.faults]) == (repeats, faults)


@pytest.mark.postgres
async def test_three_workers_on_postgresql_take_over_from_each_other(tmp_path):
    with fresh_database() as url:
        shared = {"database_url": url, "workers": 3, "lease_seconds": 4}
        plan = Plan(messages=100, kills=KILLS, freezes=1, terminations=1, **shared, **BRISK)
        result = await run(plan, tmp_path)
    assert result.faults == {}
    assert result.kills.total() >= len(KILLS)


async def test_sigterm_under_load_exits_cleanly_and_cuts_no_tool_or_mail_short(tmp_path):
    plan = Plan(messages=60, terminations=3, **BRISK | {"per_second": 30, "calm_seconds": 0.5})
    result = await run(plan, tmp_path)
    assert result.faults == {}
    assert len(result.stop_seconds) == 3
    assert result.refunds
    assert (result.kills.total(), result.unknown_refunds, result.repeated_emails) == (0, 0, 0)
