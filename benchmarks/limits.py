"""Time and memory at a usual size, at ten times it, and past each limit.

    python -m benchmarks.limits

Memory is how far the process's peak rises beyond the input itself. Linux only.
"""

import asyncio
import logging
import re
import tempfile
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import httpx

import parlant_core as p
from tests.support.channels import Plain, desk

MB = 2**20
threads = map(str, count())


class Timed(Plain):
    async def send(self, reply):
        self.replied.set()
        return p.Receipt()

    async def exchange(self, text, files=()):
        self.replied, name = asyncio.Event(), next(threads)
        await self.receive(text, author=name, thread=name, attachments=files)
        await self.replied.wait()


def resident_mib(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


async def row(name, action):
    Path("/proc/self/clear_refs").write_text("5")  # Starts the peak afresh.
    before, started = resident_mib("VmRSS"), time.perf_counter()
    await action()
    seconds = time.perf_counter() - started
    print(f"| {name} | {seconds * 1000:.0f} | {resident_mib('VmHWM') - before:.0f} |", flush=True)


async def endless_post(client):
    async def body():
        for _ in range(16_000):
            yield b" " * 65_536

    # The refusal may close the connection while we are still writing.
    with suppress(httpx.WriteError, httpx.ReadError):
        assert (await client.post("/customers", content=body())).status_code == 413


async def main():
    logging.disable(logging.INFO)
    print("| Input | ms | MiB |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        async with desk(Path(folder), chat := Timed()) as (server, _):
            await chat.exchange("Warm up")
            for size in (10_000, 100_000, 10_000_000):
                text = "word " * (size // 5)
                await row(f"A message of {size:,} characters", lambda t=text: chat.exchange(t))
            for size in (5, 50, 500):
                files = [p.File("a.bin", b"x" * (size * MB))]
                await row(f"An attachment of {size} MiB", lambda f=files: chat.exchange("Hi", f))
            async with httpx.AsyncClient(base_url=server.url, trust_env=False) as client:
                await client.get("/healthz")
                await row("A chunked request of 1 GB", lambda: endless_post(client))


if __name__ == "__main__":
    asyncio.run(main())
