"""Event-to-reply time through the Slack channel, with a model that takes no time.

    python -m benchmarks.slack_channel [--messages 200]

The clock runs from just before the fake Slack sends a message's events until it receives the
reply. The fake shares the process, so its own work is counted; its rate limits are off.
"""

import argparse
import asyncio
import logging
import statistics
import tempfile
import time
from pathlib import Path

from parlant_core.testing import ScriptedModel
from tests.slack.bot import running
from tests.slack.fake_slack import fake_slack

WARM_UP = 10
SHORT = "It ships on **Friday**."
LONG = "\n".join(
    f"- Step {n}: open [the page](https://a.invalid/{n}) and `save`" for n in range(60)
)
CASES = {
    "new thread and person": (SHORT, False),
    "follow-up": (SHORT, True),
    "follow-up, 3 kB reply": (LONG, True),
}


async def measure(http: bool, answer: str, follow_up: bool, count: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        model = ScriptedModel(then=answer)
        async with (
            fake_slack(rate_limits=False) as slack,
            running(slack, Path(folder), model, http=http),
        ):
            replies: asyncio.Queue[float] = asyncio.Queue()
            slack.on_post = lambda message: replies.put_nowait(time.perf_counter())

            async def timed(message) -> tuple[dict, float]:
                started = time.perf_counter()
                sent = await message
                elapsed = await asyncio.wait_for(replies.get(), 10) - started
                # People do not write back within the same millisecond.
                await asyncio.sleep(0.02)
                return sent, elapsed * 1000

            times = []
            for turn in range(WARM_UP + count):
                slack.users[user := f"U{turn}"] = f"Customer {turn}"
                root, elapsed = await timed(slack.mention("Where is my order?", user=user))
                if follow_up:
                    _, elapsed = await timed(slack.say("And the other?", user=user, thread=root))
                times.append(elapsed)
            return times[WARM_UP:]


async def main(count: int) -> None:
    print(f"{'transport':12} {'message':24} {'median ms':>10} {'p95 ms':>8}")
    for transport, http in (("Socket Mode", False), ("HTTP", True)):
        for case, (answer, follow_up) in CASES.items():
            times = await measure(http, answer, follow_up, count)
            median, p95 = statistics.median(times), statistics.quantiles(times, n=20)[-1]
            print(f"{transport:12} {case:24} {median:10.1f} {p95:8.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--messages", type=int, default=200)
    logging.disable(logging.INFO)
    asyncio.run(main(parser.parse_args().messages))
