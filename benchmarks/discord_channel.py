"""Time from a Discord gateway event to the reply's arrival, with a model that takes no time.

    python -m benchmarks.discord_channel [--messages 200]

The fake Discord runs in the same process, so its work is in the figures. Its rate limits are off.
"""

import argparse
import asyncio
import logging
import statistics
import tempfile
import time
from pathlib import Path

from parlant_core.testing import ScriptedModel
from tests.discord.fake import fake_discord
from tests.discord.harness import running

WARM_UP = 10
SHORT = "Your order ships on **Friday**."
LONG = "\n\n".join(["Here is a step, with `code` and a [link](https://shop.example). " * 8] * 20)
TURNS_PER_CONVERSATION = 10


async def measure(place: str, reply: str, count: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        async with (
            fake_discord(time_scale=0) as discord,
            running(discord, Path(folder), ScriptedModel(then=reply)) as bot,
        ):
            arrivals: asyncio.Queue[float] = asyncio.Queue()
            discord.on_post = lambda message: arrivals.put_nowait(time.perf_counter())
            parts = len(bot.channel.split(reply))

            async def ask(channel: str, user: dict, text: str) -> tuple[str, float]:
                await asyncio.sleep(0.02)  # Let the last turn's bookkeeping finish.
                began = time.perf_counter()
                message = discord.say(channel, user, text)
                times = [await arrivals.get() for _ in range(parts)]
                return message["id"], (times[-1] - began) * 1000

            samples = []
            while len(samples) < count + WARM_UP:
                user = discord.user("Customer")
                opening = discord.dm(user) if place == "dm" else discord.general
                thread, elapsed = await ask(opening, user, f"{discord.mention} Where is my order?")
                if place == "mention":
                    samples.append(elapsed)
                    continue
                for _ in range(TURNS_PER_CONVERSATION):
                    channel = opening if place == "dm" else thread
                    samples.append((await ask(channel, user, "And the other one?"))[1])
            return samples[WARM_UP:]


async def main(count: int) -> None:
    print(f"{'Event to last part of the reply':<44}{'median ms':>10}{'p95 ms':>10}")
    for label, place, reply in [
        ("Mention, opening a thread", "mention", SHORT),
        ("Follow-up in a thread", "thread", SHORT),
        ("Direct message", "dm", SHORT),
        (f"Follow-up, {len(LONG):,}-character reply", "thread", LONG),
    ]:
        samples = await measure(place, reply, count)
        p95 = statistics.quantiles(samples, n=20)[-1]
        print(f"{label:<44}{statistics.median(samples):>10.1f}{p95:>10.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--messages", type=int, default=200)
    logging.disable(logging.INFO)
    asyncio.run(main(parser.parse_args().messages))
