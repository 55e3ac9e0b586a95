"""What a channel process costs as it follows many sessions on a remote server. Linux only.

    python -m benchmarks.feed_client [--idle 1000]

The server is a process of its own. All customers write at once, and its model answers none until
it is working on all of them, so a round ends only if the client follows them all together.
In the "long polls" rows the relay is not told that the server is ours, so it follows each session
as it does on stock Parlant.
"""

import argparse
import asyncio
import logging
import re
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from functools import cache
from pathlib import Path
from unittest.mock import patch

import parlant_core as p
from parlant_core.testing import ScriptedModel, serving

ROUNDS = 2


class Customers:
    name = "bench"

    def __init__(self) -> None:
        self._replies: dict[str, asyncio.Queue[str]] = defaultdict(asyncio.Queue)

    async def listen(self, inbox: p.Inbox) -> None:
        self._inbox = inbox
        inbox.connected()

    async def send(self, reply: p.Reply) -> p.Receipt:
        self._replies[reply.thread].put_nowait(reply.text)
        return p.Receipt()

    async def ask(self, who: int, together: int = 1) -> None:
        thread, text = str(who), f"One of {together}"
        id = f"{who} {time.monotonic()}"
        await self._inbox.accept(
            p.InboundMessage(id=id, thread=thread, author=p.Author(thread), text=text)
        )
        reply = await self._replies[thread].get()
        assert reply == "OK", reply


async def serve(folder: Path) -> None:
    barrier = cache(asyncio.Barrier)

    async def think(request: p.ModelRequest) -> str:
        await barrier(int(re.findall(r"One of (\d+)", request.text)[-1])).wait()
        return "OK"

    async with serving(folder, model=ScriptedModel(then=think), max_model_requests=1024) as server:
        await server.create_agent("Support")
        await server.start()
        print(server.url, flush=True)
        await asyncio.Event().wait()


@asynccontextmanager
async def relaying(url: str, folder: Path) -> AsyncIterator[Customers]:
    customers = Customers()
    async with p.RemoteServer(url, database_url=f"sqlite:///{folder}/channels.db") as remote:
        await remote.add_channel(customers, agent="support")
        await remote.start()
        await remote.connected(customers)
        yield customers
        await remote.stop()


def connections(url: str) -> int:
    port = f":{int(url.rpartition(':')[2]):04X}"
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    # The kernel may list a socket twice while others open and close.
    return len({row[1] for row in rows if row[2].endswith(port) and row[3] == "01"})


async def active(url: str, folder: Path, sessions: int, label: str) -> None:
    async with relaying(url, folder) as customers:
        await asyncio.gather(*map(customers.ask, range(sessions)))
        cpu, started = time.process_time(), time.monotonic()
        peak = 0
        for _ in range(ROUNDS):
            talking = asyncio.gather(*(customers.ask(who, sessions) for who in range(sessions)))
            while not talking.done():
                await asyncio.wait([talking], timeout=0.5)
                peak = max(peak, connections(url))
            talking.result()
        cpu, seconds = time.process_time() - cpu, time.monotonic() - started
    turns = sessions * ROUNDS
    print(
        f"{label}, {sessions} sessions at once: {turns / seconds:.0f} turns/s, "
        f"{cpu / turns * 1000:.1f} ms of client CPU a turn, at most {peak} connections",
        flush=True,
    )


async def idle(url: str, folder: Path, sessions: int) -> None:
    async with relaying(url, folder) as customers:
        for first in range(0, sessions, 500):
            await asyncio.gather(*map(customers.ask, range(first, min(first + 500, sessions))))
        # The pool drops its spare connections when the long poll is renewed.
        deadline = time.monotonic() + 30
        while connections(url) > 1 and time.monotonic() < deadline:
            await asyncio.sleep(1)
        cpu = time.process_time()
        await asyncio.sleep(5)
        cpu = time.process_time() - cpu
        print(f"{sessions} idle sessions: {connections(url)} connections, {cpu / 5:.1%} of a core")
    started = time.monotonic()
    async with relaying(url, folder) as customers:
        await customers.ask(0)
        seconds = time.monotonic() - started
        print(f"restart with them, to the first reply: {seconds:.2f} s")


async def measure(folder: Path, idle_sessions: int) -> None:
    server = await asyncio.create_subprocess_exec(
        sys.executable, __file__, "--serve", str(folder), stdout=asyncio.subprocess.PIPE
    )
    try:
        assert server.stdout
        url = (await server.stdout.readline()).decode().strip()
        for label in ("change feed", "long polls"):
            as_stock = patch("parlant_core.remote.client.store_of", lambda response: None)
            with as_stock if label == "long polls" else nullcontext():
                for sessions in (16, 256):
                    await active(url, folder / f"{label} {sessions}", sessions, label)
        if idle_sessions:
            await idle(url, folder / "idle", idle_sessions)
    finally:
        server.kill()
        await server.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--idle", type=int, default=1000, help="how many idle sessions")
    parser.add_argument("--serve", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    logging.getLogger("parlant_core").setLevel(logging.WARNING)
    with nullcontext() if args.serve else tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(Path(folder), args.idle) if folder else serve(args.serve))


if __name__ == "__main__":
    main()
