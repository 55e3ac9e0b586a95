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


async def test_kills_before_a_mail_is_handed_over_do_not_use_up_its_one_repeat(tmp_path):
    plan = Plan(messages=0, channels=("email",), kills=("email: sending",) * 3, calm_seconds=0)
    async with staged(plan, tmp_path) as stage:
        await asyncio.gather(stage.fleet.do_harm(), stage.customers.greet())
        result = await stage.finish()
    assert result.kills == {"email: sending": 3}
    assert (result.faults, result.repeated_emails) == ({}, 0)


@pytest.mark.postgres
async def test_three_workers_on_postgresql_take_over_from_each_other(tmp_path):
    with fresh_database() as url:
        shared = {"database_url": url, "workers": 3}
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
