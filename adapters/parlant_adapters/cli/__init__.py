"""The `parlant-channels` command. Each command imports what it needs when it runs."""

import typer

# Tracebacks with local variables would print passwords and keys.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def main() -> None:
    """A rule-following AI agent for your email inbox, Slack or Discord."""


@app.command()
def demo() -> None:
    """Watch a shop's agent answer a mailbox on this machine. No account or key is needed."""
    import asyncio

    from parlant_core import SetupError

    try:
        from parlant_adapters.cli.demo.run import run_demo
    except ImportError as error:
        typer.echo(f"{error}\nThe demo needs: pip install 'parlant-channels[demo]'", err=True)
        raise typer.Exit(1) from None
    try:
        succeeded = asyncio.run(run_demo())
    except SetupError as error:
        typer.echo(str(error), err=True)
        raise typer.Exit(1) from None
    except KeyboardInterrupt:
        raise typer.Exit(130) from None
    raise typer.Exit(0 if succeeded else 1)
