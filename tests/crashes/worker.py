"""The program under test: one agent on every channel of the plan."""

import asyncio
import logging
import multiprocessing
import os
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import parlant_core as p
import parlant_core.api.app  # The server imports these late; here every fork shares the cost.
import parlant_core.api.listener
from parlant_adapters.discord import DiscordChannel
from parlant_adapters.email import EmailChannel
from parlant_adapters.slack import SlackChannel
from tests.crashes.agent import ForgetfulModel, refund_tool
from tests.crashes.journal import Journal
from tests.crashes.plan import Plan
from tests.crashes.reviewer import review_drafts
from tests.crashes.sabotage import SAFEGUARDS
from tests.crashes.traps import Trap
from tests.discord.fake import pointed_at

_CHAT_PACING = p.Pacing(edit_seconds=0.15)
_EVERYTHING = 10**9
_tasks = set()


@dataclass(frozen=True)
class Setup:
    plan: Plan
    folder: Path
    arguments: dict[str, dict]
    """For each channel's constructor."""
    discord_url: str
    journal: Journal
    trap: Trap
    winding_down: object


def main(setup, streams):
    os.setsid()  # As a service has: Linux shares out the CPU by session.
    os.chdir(setup.folder)
    line = "%(asctime)s %(process)d %(levelname)s %(name)s %(message)s"
    logging.basicConfig(filename="workers.log", format=line, level=logging.INFO)
    for name in setup.plan.without:
        SAFEGUARDS[name]()
    with pointed_at(setup.discord_url):
        asyncio.run(_serve(setup, streams))


async def _serve(setup, streams):
    plan, trap, journal = setup.plan, setup.trap, setup.journal
    async with p.Server(
        host="127.0.0.1",
        port=0,
        database_url=plan.database_url or f"sqlite:///{setup.folder}/parlant.db",
        model=ForgetfulModel(trap, journal),
        lease_seconds=plan.lease_seconds,
    ) as server:
        hooks = server.container[p.CompassHooks]
        hooks.on_tool_calls_completed.append(trap.hook("tool: recorded"))
        hooks.on_messages_emitted.append(trap.hook("turn: committed"))
        mode = p.OutputMode.STREAM if streams else p.OutputMode.BLOCK
        agent = await server.create_agent("Support", output_mode=mode)
        await agent.create_guideline(
            "Asked for a refund", "Pay", tools=[refund_tool(trap, journal)]
        )
        channels = [_channel(name, setup.arguments[name]) for name in plan.channels]
        for channel in channels:
            trap.lay_in(channel)
            await server.add_channel(channel, agent=agent, draft_mode=channel.name == "reviewed")
            _start(_report_listening(server, channel, journal))
        _start(_do_chores(server, setup))


def _channel(name, arguments):
    if name == "email":
        return EmailChannel(**arguments, settle_seconds=0.1, max_overall=_EVERYTHING)
    kind = DiscordChannel if name == "discord" else SlackChannel
    return kind(**arguments, name=name, pacing=_CHAT_PACING)


async def _report_listening(server, channel, journal):
    await server.connected(channel)
    journal.write("listening", channel.name)


async def _report_inherited_mail(server, journal):
    inherited = None
    while inherited != set():
        with suppress(p.StoreError):
            entries = await server.list_outbox(state="pending")
            unsent = {entry.key for entry in entries if entry.channel == "email"}
            inherited = unsent & (inherited or unsent)
        await asyncio.sleep(0.1)
    journal.write("sent inherited mail", os.getpid())


async def _do_chores(server, setup):
    while not server.url:
        await asyncio.sleep(0.01)
    setup.journal.write("serving", os.getpid())
    _start(_report_inherited_mail(server, setup.journal))
    deadline = None
    while True:
        await asyncio.sleep(0.25)
        assert multiprocessing.parent_process().is_alive(), "the harness has gone"
        if "reviewed" in setup.plan.channels:
            with suppress(p.StoreError):
                await review_drafts(server, setup.trap, setup.journal)
        if setup.winding_down.value:
            deadline = deadline or time.monotonic() + setup.plan.patience
            states = Counter(entry.state for entry in await server.list_outbox(_EVERYTHING))
            if not states.keys() & {"draft", "held", "pending"} or time.monotonic() > deadline:
                break
    states["handed off"] = sum(each.mode == "manual" for each in await server.list_sessions())
    states["skipped"] = len(await server.list_skipped(_EVERYTHING))
    setup.journal.write("store", states)
    await server.stop()


def _start(chore):
    _tasks.add(task := asyncio.create_task(chore))
    task.add_done_callback(_exit_on_failure)


def _exit_on_failure(task):
    if not task.cancelled() and (error := task.exception()):
        logging.error("The harness's chores failed", exc_info=error)
        os._exit(1)
