"""`doctor`."""

import asyncio
import logging
from collections.abc import Awaitable, Sequence

from parlant_adapters.cli import variables
from parlant_adapters.cli.channels import Kind
from parlant_adapters.cli.output import say
from parlant_core import Finding, SetupError
from parlant_core.checks import check_database, check_model, load_server_settings

_CHANNEL_SECONDS = 90
_NO_CHANNEL = "No channel's settings were found. To write them: parlant-channels init"


async def examine(kinds: Sequence[Kind]) -> bool:
    """Checks run side by side, and are printed in a fixed order."""
    # It would remark on a bad line each time that a group of settings is read.
    logging.getLogger("dotenv").setLevel(logging.ERROR)
    written, settings = variables.written(), load_server_settings()
    kinds = kinds or [kind for kind in Kind if written.keys() & kind.variables]
    checks = {"Model": check_model(settings), "Database": check_database(settings)}
    checks |= {kind.capitalize(): _check(kind, written) for kind in dict.fromkeys(kinds)}
    tasks = {title: asyncio.create_task(_guarded(check)) for title, check in checks.items()}
    problems = 0
    for title, task in tasks.items():
        problems += _show(title, await task)
    if slips := [Finding(False, text) for text in variables.unreadable_lines()]:
        problems += _show("Settings", slips)
    say()
    for note in (*variables.surprises(), *([] if kinds else [_NO_CHANNEL])):
        say(note, label="Note: ", colour="yellow")
    say(f"{problems} to fix." if problems else "All checks passed.")
    return not problems


async def _check(kind: Kind, written: dict[str, str]) -> list[Finding]:
    channel = kind.load().from_env()
    try:
        if team := written.get(kind.handoff_variable or ""):
            # The channel then checks its access to the place.
            channel.destination(team)
        return list(await asyncio.wait_for(channel.check(), _CHANNEL_SECONDS))
    except TimeoutError:
        raise SetupError(f"No answer came in {_CHANNEL_SECONDS} s. Check the network.") from None
    finally:
        await channel.close()


async def _guarded(check: Awaitable[list[Finding]]) -> list[Finding]:
    """One check's failure must not hide the others' results."""
    try:
        return await check
    except SetupError as error:
        return [Finding(False, str(error))]
    except Exception as error:
        return [Finding(False, f"The check broke off: {type(error).__name__}: {error}")]


def _show(title: str, findings: Sequence[Finding]) -> int:
    say(label=title)
    for finding in findings:
        label, colour = ("  ok    ", "green") if finding.ok else ("  FAIL  ", "red")
        say(finding.text, label=label, colour=colour)
    return sum(not finding.ok for finding in findings)
