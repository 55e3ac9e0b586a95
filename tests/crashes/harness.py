"""One run: start the platforms and the workers, do harm while customers write, then judge."""

import asyncio
import time
from collections import Counter
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from random import Random

from parlant_adapters.cli.demo.mail_host import SERVER_ID, MailHost
from parlant_core.testing import eventually
from tests.crashes import judge
from tests.crashes.customers import Customers
from tests.crashes.fleet import PROCESSES, Fleet
from tests.crashes.journal import Journal
from tests.crashes.plan import Plan
from tests.crashes.platforms import Discord, Mail, Slack
from tests.crashes.traps import Trap
from tests.crashes.worker import Setup
from tests.discord.fake import fake_discord
from tests.email.mails import PASSWORD, SUPPORT
from tests.slack.fake_slack import APP_TOKEN, BOT_TOKEN, fake_slack


@dataclass(frozen=True)
class Result:
    faults: dict[str, list]
    """The evidence for each kind of fault. Empty after a clean run."""
    messages: Counter
    kills: Counter
    repeated_emails: int
    """Further copies with the same Message-ID and text. Any other copy is a fault."""
    refunds: int
    unknown_refunds: int
    """Calls that a kill cut short, of which the model was told so."""
    approved_drafts: int
    stop_seconds: list[float]
    settle_seconds: float
    """From the last message to the last answer."""


async def run(plan, folder):
    """The workers' log is left in `folder`."""
    async with staged(plan, folder) as stage, asyncio.TaskGroup() as tasks:
        harm, customers = tasks.create_task(stage.fleet.do_harm()), stage.customers
        await customers.write_until(lambda: harm.done() and customers.written >= plan.messages)
        return await stage.finish()


@asynccontextmanager
async def staged(plan, folder):
    """Yields once every channel has answered a first message."""
    journal = Journal(folder / "journal")
    async with AsyncExitStack() as stack:
        platforms, arguments, discord_url = await _start_platforms(plan, stack)
        trap, winding_down = Trap(PROCESSES, journal), PROCESSES.RawValue("b")
        setup = Setup(plan, folder, arguments, discord_url, journal, trap, winding_down)
        fleet = Fleet(setup, Random(f"{plan.seed} fleet"))
        stack.callback(fleet.close)
        customers = Customers(plan, platforms, Random(f"{plan.seed} customers"))
        await fleet.fill()
        await eventually(lambda: {*journal.read("listening")} == {*plan.channels}, timeout=60)
        await customers.greet()
        await eventually(customers.all_answered, timeout=60)
        yield Stage(plan, platforms, fleet, customers, journal)


@dataclass(frozen=True)
class Stage:
    plan: Plan
    platforms: dict
    fleet: Fleet
    customers: Customers
    journal: Journal

    async def finish(self):
        customers, fleet, journal = self.customers, self.fleet, self.journal
        settle_seconds = await self._settle()
        await fleet.wind_down()
        reviewed = [(float(m["ts"]), m["text"]) for m in self.platforms["reviewed"].fake.posts]
        findings = [
            *customers.findings(),
            *judge.judge_tools(journal),
            *judge.judge_reviews(reviewed, journal),
            *judge.judge_store(journal),
            *fleet.findings,
        ]
        return Result(
            faults=judge.by_fault(findings),
            messages=Counter(c.channel for c in customers.conversations for _ in c.asked),
            kills=fleet.kills_by_step(),
            repeated_emails=self.platforms["email"].repeats(),
            refunds=len(journal.read("paid")),
            unknown_refunds=len({*journal.read("unknown")}),
            approved_drafts=len(dict(journal.read("approving"))),
            stop_seconds=fleet.stop_seconds,
            settle_seconds=settle_seconds,
        )

    async def _settle(self):
        """Running out of patience is no error here: the verdict names what is missing."""
        started, waited = time.monotonic(), 0
        while not self.customers.all_answered() and waited < self.plan.patience:
            await asyncio.sleep(0.1 + min(waited / 20, 1))
            waited = time.monotonic() - started
        return waited


async def _start_platforms(plan, stack):
    host = await stack.enter_async_context(MailHost(SUPPORT, PASSWORD))
    discord = await stack.enter_async_context(fake_discord())
    # The adapter rations connections once a quarter of the day's allowance is gone.
    discord.gateway.identifies_left += len(plan.kills)
    platforms = {"email": Mail(host), "discord": Discord(discord)}
    arguments = {
        "email": {
            "address": SUPPORT,
            "password": PASSWORD,
            "imap_url": host.imap_url,
            "smtp_url": host.smtp_url,
            "trusted_authserv_id": SERVER_ID,
        },
        "discord": {"token": discord.token},
    }
    for name in ("slack", "reviewed"):
        slack = await stack.enter_async_context(fake_slack(rate_limits=False))
        slack.history_lag = plan.history_lag
        platforms[name] = Slack(slack, Random(f"{plan.seed} {name}"))
        stack.push_async_callback(platforms[name].close)
        url = f"{slack.url}/api/"
        arguments[name] = {"bot_token": BOT_TOKEN, "app_token": APP_TOKEN, "api_url": url}
    return platforms, arguments, discord.url
