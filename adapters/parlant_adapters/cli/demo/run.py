"""The demo from start to end."""

import asyncio
import logging
import secrets
import sys
import tempfile
import threading
from contextlib import suppress
from dataclasses import replace

from rich.console import Console
from rich.markup import escape

import parlant_core as p
from parlant_adapters.cli.activation import activation_command
from parlant_adapters.cli.demo import customers, shop
from parlant_adapters.cli.demo.desk import Desk, ModelTrouble
from parlant_adapters.cli.demo.mail_host import SERVER_ID, MailHost
from parlant_adapters.email import EmailChannel
from parlant_core.models import configured_model

_YOU = "You <you@example.com>"
_ENOUGH = 10_000


async def run_demo() -> bool:
    """Returns whether every mail was dealt with."""
    _log_only_trouble()
    console = Console(highlight=False)
    console.width = min(console.width, 96)
    model = configured_model()
    with tempfile.TemporaryDirectory(prefix="parlant-demo-") as folder:
        async with (
            MailHost(shop.ADDRESS, secrets.token_hex()) as host,
            p.Server(
                host="127.0.0.1",
                port=0,
                database_url=f"sqlite:///{folder}/demo.db",
                model=model or "canned",
            ) as server,
        ):
            channel = _channel(host)
            await server.add_channel(channel, agent=await shop.create_agent(server))
            await server.start()
            await server.connected(channel)
            _introduce(console, host, model)
            try:
                await _play(console, Desk(console, host, server), str(server.url))
            except ModelTrouble as trouble:
                console.print(f"\n[red]{trouble}[/] PARLANT_MODEL=canned runs the demo without it.")
                return False
            finally:
                await server.stop()
    console.print("\nTo answer a real mailbox, run this in a new folder:")
    for command in filter(None, (activation_command(), "parlant-channels init")):
        console.print(f"  {command}", style="bold", markup=False, soft_wrap=True)
    return True


def _log_only_trouble() -> None:
    for name in ("parlant_core", "parlant_adapters"):
        logging.getLogger(name).setLevel(logging.WARNING)
    # pymap goes on writing to a client that has left, and asyncio remarks on it.
    logging.getLogger("asyncio").setLevel(logging.ERROR)


def _channel(host: MailHost) -> EmailChannel:
    channel = EmailChannel(
        f"Leaf & Kettle <{host.address}>",
        host.password,
        host.imap_url,
        host.smtp_url,
        trusted_authserv_id=SERVER_ID,
        settle_seconds=0,
        max_per_thread=_ENOUGH,
        max_per_sender=_ENOUGH,
    )
    # A real inbox waits an hour for a failing model; someone watching a demo should not.
    channel.pacing = replace(channel.pacing, outage_seconds=5)
    return channel


def _introduce(console: Console, host: MailHost, model: str | None) -> None:
    console.print(f"[bold]An agent answers {host.address}[/], the inbox of a tea shop.")
    console.print(f"Mail:  {host.imap_url} and {host.smtp_url}, in this process")
    if model and model != "canned":
        console.print(f"Model: [bold]{escape(model)}")
    else:
        console.print(
            "Model: [bold]canned[/]. It picks a prepared answer or hands off, and uses no AI.\n"
            "       Set OPENAI_API_KEY, ANTHROPIC_API_KEY or PARLANT_MODEL for a real one."
        )


async def _play(console: Console, desk: Desk, url: str) -> None:
    reply = await desk.receive(customers.question(), "A question")
    await desk.receive(customers.follow_up(reply), "A follow-up that quotes the reply")
    await desk.receive(customers.out_of_office(), "An out-of-office notice")
    await desk.receive(customers.proposal(), "Something for a person")
    await desk.receive(customers.forgery(), "A forged sender")
    if sys.stdin and sys.stdin.isatty() and sys.stdout.isatty():
        console.print(f"\n[bold]The console[/] is at {url} until the demo ends.")
        console.print("These conversations are in it. Noor's needs a person: reply to it there.")
        await _let_user_write(console, desk)


async def _let_user_write(console: Console, desk: Desk) -> None:
    console.print("\n[bold]Your turn.[/] Ask about an order, a return or the opening hours.")
    reply = None
    while True:
        console.print("\n[bold cyan]Your mail[/] (Enter alone ends the demo): ", end="")
        if not (text := await _read_line()):
            return
        # After a handoff the thread is a person's, so the next mail opens a new one.
        if reply:
            mail = customers.answer(_YOU, reply, text)
        else:
            mail = customers.write(_YOU, " ".join(text.split()[:6])[:60], text)
        reply = await desk.receive(mail, "Your mail")


async def _read_line() -> str:
    """On a daemon thread, since an executor's would keep Ctrl-C waiting for Enter."""
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[str] = asyncio.Queue()

    def read() -> None:
        line = ""
        with suppress(EOFError, OSError, UnicodeError):
            line = input()
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(lines.put_nowait, line)

    threading.Thread(target=read, daemon=True).start()
    return (await lines.get()).encode(errors="replace").decode().strip()
