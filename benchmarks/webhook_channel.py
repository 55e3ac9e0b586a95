"""Time from a signed request to the signed reply's arrival, with a model that takes no time.

    python -m benchmarks.webhook_channel [--messages 100]

The other side runs in the same process, so its encoding, signing and verifying are in the figures.
"""

import argparse
import asyncio
import base64
import logging
import random
import statistics
import tempfile
import time

from parlant_core.testing import ScriptedModel, serving
from tests.webhook.peer import message, webhook_peer

WARM_UP = 10
SHORT = "Your order ships on **Friday**."
LONG = "\n\n".join(["Here is a step, with `code` and a [link](https://shop.example). " * 8] * 20)
LOG = "".join(f"Line {n:04}: the lamp flickered and went out.\n" for n in range(2000))
PHOTO = {"filename": "lamp.jpg", "content": base64.b64encode(random.randbytes(10**6)).decode()}


async def measure(fields: dict, reply: str, follow_up: bool, count: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        async with (
            webhook_peer() as peer,
            serving(folder, model=ScriptedModel(then=reply)) as server,
        ):
            await server.add_channel(peer.channel(), agent=await server.create_agent("Support"))
            await server.start()
            peer.server_url = server.url
            arrivals: asyncio.Queue[tuple[float, str]] = asyncio.Queue()
            peer.on_event = lambda event: arrivals.put_nowait(
                (time.perf_counter(), event["data"]["text"])
            )

            async def ask(author: str) -> float:
                await asyncio.sleep(0.02)  # Let the last turn's bookkeeping finish.
                began = time.perf_counter()
                answer = await peer.post(message(author=author, **fields))
                arrived, text = await asyncio.wait_for(arrivals.get(), 10)
                assert (answer, text) == ((200, {"outcome": "stored"}), reply.strip())
                return (arrived - began) * 1000

            samples = []
            for number in range(WARM_UP + count):
                elapsed = await ask(author := f"customer-{number}")
                samples.append(await ask(author) if follow_up else elapsed)
            return samples[WARM_UP:]


async def main(count: int) -> None:
    print(f"{'Request to reply':<44}{'median ms':>10}{'p95 ms':>10}")
    short, large = {"text": "Where is my order?"}, {"text": LOG, "attachments": [PHOTO]}
    for label, fields, reply, follow_up in [
        ("New thread and person", short, SHORT, False),
        ("Follow-up", short, SHORT, True),
        (
            f"{len(LOG) // 1000} kB and a 1 MB file, {len(LONG) // 1000} kB reply",
            large,
            LONG,
            False,
        ),
    ]:
        samples = await measure(fields, reply, follow_up, count)
        p95 = statistics.quantiles(samples, n=20)[-1]
        print(f"{label:<44}{statistics.median(samples):>10.1f}{p95:>10.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--messages", type=int, default=100)
    logging.disable(logging.INFO)
    asyncio.run(main(parser.parse_args().messages))
