"""What commands print. Mail and model text passes through here, so nothing in it takes effect."""

import re
import sys
from collections.abc import Coroutine
from typing import Any, NoReturn

import typer

# Control characters but tab and newline, line separators, and what overrides writing direction.
_ACTIVE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    """The text with each character that a terminal would act on spelled out."""
    return _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def say(text: str = "", *, label: str = "", colour: str | None = None, err: bool = False) -> None:
    """Further lines are indented past the label, so that they cannot pass for a label."""
    encoding = (sys.stderr if err else sys.stdout).encoding or "utf-8"
    text = inert(text).replace("\n", "\n" + " " * len(label))
    line = typer.style(inert(label), fg=colour, bold=True) + text if label else text
    typer.echo(line.encode(encoding, "backslashreplace").decode(encoding), err=err)


def quote(text: str, indent: int = 2) -> None:
    say("\n".join(f"{' ' * indent}| {line}".rstrip(" ") for line in inert(text).split("\n")))


def fail(message: str) -> NoReturn:
    say(message, err=True)
    raise typer.Exit(1)


def run(command: Coroutine[Any, Any, bool | None]) -> None:
    """Exit with 1 if the command returns False, or with one line if it meets a known error."""
    import asyncio

    from parlant_core import Conflict, NotFound, SetupError, StoreError

    try:
        succeeded = asyncio.run(command)
    except (Conflict, NotFound, SetupError, StoreError) as error:
        fail(str(error))
    except KeyboardInterrupt:
        raise typer.Exit(130) from None
    if succeeded is False:
        raise typer.Exit(1)
