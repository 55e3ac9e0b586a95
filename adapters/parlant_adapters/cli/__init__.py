"""The `parlant-channels` command. Each command imports what it needs when it runs."""

from pathlib import Path
from typing import Annotated

import typer

from parlant_adapters.cli.channels import Kind
from parlant_adapters.cli.output import fail, run

# Tracebacks with local variables would print passwords and keys.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
outbox_app = typer.Typer()

Kinds = Annotated[list[Kind] | None, typer.Argument(show_default=False)]


@app.callback()
def main() -> None:
    """A rule-following AI agent for your email inbox, Slack or Discord."""


@app.command()
def init(channels: Kinds = None) -> None:
    """Write agent.py and .env here, for email or the channels you name. Overwrites nothing."""
    from parlant_adapters.cli.scaffolding import scaffold

    scaffold([*dict.fromkeys(channels or [Kind.EMAIL])])


@app.command()
def doctor(channels: Kinds = None) -> None:
    """Check the model, the database and each configured channel. Messages no one."""
    from parlant_adapters.cli.checking import examine

    run(examine(channels or []))


@app.command()
def preview(mail: Annotated[Path, typer.Argument(help="A saved .eml file")]) -> None:
    """Show what the agent would read of a mail, and whether it would answer."""
    from parlant_adapters.cli.previewing import show_preview

    run(show_preview(mail))


@outbox_app.callback(invoke_without_command=True)
def outbox(
    context: typer.Context,
    everything: Annotated[bool, typer.Option("--all", help="Include what was sent.")] = False,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="Entries for each state.")] = 20,
) -> None:
    """List the replies that have not gone out, or retry them."""
    if not context.invoked_subcommand:
        from parlant_adapters.cli.deliveries import show_outbox

        run(show_outbox(everything, limit))


@outbox_app.command()
def retry(keys: list[str]) -> None:
    """Send failed or parked replies again. A parked one may have arrived already."""
    from parlant_adapters.cli.deliveries import retry_all

    run(retry_all(keys))


app.add_typer(outbox_app, name="outbox")


@app.command()
def trace(
    trace_id: Annotated[str, typer.Argument(metavar="ID", help="From the log or `outbox --all`")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole report.")] = False,
) -> None:
    """Print a turn: its messages, rules, tool calls, reviews and model requests."""
    from parlant_adapters.cli.tracing import show_trace

    run(show_trace(trace_id, as_json))


@app.command()
def copy_store(source_url: str, target_url: str) -> None:
    """Copy a stopped agent's store into an empty one, such as SQLite into PostgreSQL."""
    from parlant_adapters.cli.copying import copy

    run(copy(source_url, target_url))


@app.command()
def demo() -> None:
    """Watch a shop's agent answer a mailbox on this machine. No account or key is needed."""
    try:
        from parlant_adapters.cli.demo.run import run_demo
    except ImportError:
        fail("The demo needs: pip install 'parlant-channels[demo]'")
    run(run_demo())
