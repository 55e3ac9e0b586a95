"""`outbox` and `outbox retry`."""

from collections.abc import Sequence

from parlant_adapters.cli.output import quote, say
from parlant_core import Conflict, NotFound
from parlant_core.inspection import OutboxEntry, open_records

_UNSENT = ("pending", "held", "parked", "failed")
_COLOURS = {"failed": "red", "parked": "red", "held": "yellow", "sent": "green"}
_EXCERPT_CHARS = 200


async def show_outbox(everything: bool, limit: int) -> None:
    async with open_records() as records:
        states = [None] if everything else _UNSENT
        groups = [await records.list_outbox(limit, state=state) for state in states]
    entries = [entry for group in groups for entry in group]
    for entry in entries:
        _show(entry)
    if not entries:
        say("The outbox is empty." if everything else "Nothing is waiting. --all shows what went.")
    if any(len(group) == limit for group in groups):
        say(f"These are the latest {limit}{'' if everything else ' of each state'}; see --limit.")
    if any(entry.state == "held" for entry in entries):
        say("Approve held drafts in the console.")
    if any(entry.state in ("failed", "parked") for entry in entries):
        say("To send one again: parlant-channels outbox retry KEY")


async def retry_all(keys: Sequence[str]) -> bool:
    succeeded = True
    async with open_records() as records:
        for key in dict.fromkeys(keys):
            try:
                await records.retry_delivery(key)
            except (Conflict, NotFound) as error:
                say(f"{key}: {error}", err=True)
                succeeded = False
            else:
                say(f"{key} is queued, and goes out while the agent runs.")
    return succeeded


def _show(entry: OutboxEntry) -> None:
    trace = f", trace {entry.trace_id}" if entry.trace_id else ""
    about = f"{entry.key}  {entry.kind} on {entry.channel}{trace}"
    say(about, label=f"{entry.state:<10}", colour=_COLOURS.get(entry.state))
    if entry.error:
        say(entry.error, label=" " * 10)
    text = " ".join(entry.text.split())
    quote(text[:_EXCERPT_CHARS] + "..." * (len(text) > _EXCERPT_CHARS), indent=10)
    say()
