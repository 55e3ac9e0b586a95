"""Time from a mail's arrival to its reply's submission, with a model that takes no time.

    python benchmarks/email_channel.py [--backlog 1000]

pymap and aiosmtpd run in a second process, so the CPU figures are the channel's and engine's own.
"""

import argparse
import asyncio
import logging
import multiprocessing
import os
import statistics
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from email import policy
from multiprocessing.connection import Connection
from pathlib import Path

from aiosmtpd.smtp import SMTP, Envelope

from parlant_adapters.cli.demo.customers import write
from parlant_adapters.cli.demo.mail_host import SERVER_ID, MailHost
from parlant_adapters.cli.demo.shop import ADDRESS
from parlant_adapters.email import EmailChannel
from parlant_core.testing import ScriptedModel, serving

PASSWORD = "benchmark"
TEXT = "My teapot has not arrived, although it left you on Monday. Could you look? " * 9
REPLY = "I am sorry about the wait.\n\n- It left us on **Monday**.\n- It is due on Friday."


class CountingHost(MailHost):
    replies: asyncio.Queue[float]

    async def handle_DATA(self, server: SMTP, session: object, envelope: Envelope) -> str:
        self.replies.put_nowait(time.time())
        return "250 OK"


async def provide(pipe: Connection) -> None:
    """Deliver mails or await replies on request, and answer with the time at which it ended."""
    async with CountingHost(ADDRESS, PASSWORD) as host:
        host.replies, sent = asyncio.Queue(), 0
        pipe.send((host.imap_url, host.smtp_url))
        while request := await asyncio.to_thread(pipe.recv):
            action, count, attachment_bytes = request
            for _ in range(count):
                if action == "await":
                    ended = await host.replies.get()
                    continue
                sent += 1
                mail = write(f"customer{sent}@example.com", f"Order {sent}", TEXT)
                if attachment_bytes:
                    mail.add_attachment(os.urandom(attachment_bytes), "image", "png", filename="a")
                await host.deliver(mail.as_bytes(policy=policy.SMTP))
                ended = time.time()
            pipe.send(ended)


def run_provider(pipe: Connection) -> None:
    asyncio.run(provide(pipe))


async def measure(pipe: Connection, folder: Path, backlog: int) -> None:
    imap_url, smtp_url = pipe.recv()

    async def ask(action: str, count: int, attachment_bytes: int = 0) -> float:
        pipe.send((action, count, attachment_bytes))
        return float(await asyncio.to_thread(pipe.recv))

    @asynccontextmanager
    async def running() -> AsyncIterator[float]:
        channel = EmailChannel(
            ADDRESS,
            PASSWORD,
            imap_url,
            smtp_url,
            trusted_authserv_id=SERVER_ID,
            settle_seconds=0,
            max_overall=backlog + 1000,
        )
        async with serving(folder, model=ScriptedModel(then=REPLY)) as server:
            await server.add_channel(channel, agent=await server.create_agent(name="Support"))
            started = time.time()
            await server.start()
            await server.connected(channel)
            yield started

    async with running():
        # Base64 makes 20 MB of 14.6.
        for label, size, rounds in (("1 KB mail", 0, 100), ("20 MB mail", 14_600_000, 5)):
            times, cpu = [], time.process_time()
            for _ in range(rounds):
                arrived = await ask("deliver", 1, size)
                times.append(await ask("await", 1) - arrived)
                await asyncio.sleep(0.05)
            cpu = (time.process_time() - cpu) / rounds
            median = statistics.median(times)
            print(f"{label}: median {median * 1e3:.0f} ms, {cpu * 1e3:.0f} ms CPU (n={rounds})")
    await ask("deliver", backlog)
    cpu = time.process_time()
    async with running() as started:
        seconds = await ask("await", backlog) - started
        cpu = (time.process_time() - cpu) / backlog
    print(f"{backlog:,} waiting mails: answered in {seconds:.1f} s, {cpu * 1e3:.0f} ms CPU each")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backlog", type=int, default=1000)
    backlog = parser.parse_args().backlog
    logging.disable(logging.WARNING)
    ours, theirs = multiprocessing.Pipe()
    provider = multiprocessing.Process(target=run_provider, args=(theirs,), daemon=True)
    provider.start()
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(ours, Path(folder), backlog))
    ours.send(None)
    provider.join()


if __name__ == "__main__":
    main()
