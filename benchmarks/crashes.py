"""The long crash run: real workers and adapters, killed while customers write.

    python -m benchmarks.crashes                    # one worker on SQLite
    python -m benchmarks.crashes --postgres         # three, in a new database at TEST_POSTGRES_URL
    python -m benchmarks.crashes --without find-sent --messages 300 --kills 40

Exits with status 1 if it finds a fault. tests/crashes has the harness.
"""

import argparse
import asyncio
import itertools
import logging
import random
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from tests.crashes.harness import Result, run
from tests.crashes.plan import ANY_MOMENT, CHANNELS, STEPS, Plan
from tests.crashes.sabotage import SAFEGUARDS


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--messages", type=int, default=5000)
    parser.add_argument("--per-second", type=float, default=8)
    parser.add_argument("--kills", type=int, default=200, help="half at steps, half at any moment")
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS, metavar="STEP")
    parser.add_argument("--step-seconds", type=float, default=4, help="longest wait for a step")
    parser.add_argument("--freezes", type=int, default=10)
    parser.add_argument("--freeze-seconds", type=float, default=2)
    parser.add_argument("--terminations", type=int, default=10)
    parser.add_argument("--calm-seconds", type=float, default=0.7, help="mean time between faults")
    parser.add_argument("--lease-seconds", type=float, default=4)
    parser.add_argument("--hit-repeats", dest="spares_repeats", action="store_false")
    parser.add_argument("--history-lag", type=float, default=1)
    parser.add_argument("--channels", nargs="+", choices=CHANNELS, default=CHANNELS)
    parser.add_argument("--without", nargs="+", choices=SAFEGUARDS, default=())
    parser.add_argument("--patience", type=float, default=300)
    return parser.parse_args()


def kills(count: int, steps: Sequence[str], seed: int) -> tuple[str, ...]:
    shuffle = random.Random(seed).sample
    at_steps = [*itertools.islice(itertools.cycle(shuffle(steps, len(steps))), count // 2)]
    return tuple(shuffle(at_steps + [ANY_MOMENT] * (count - len(at_steps)), count))


def report(result: Result, seconds: float) -> None:
    at_steps = result.kills.total() - result.kills[ANY_MOMENT]
    figures = {
        "messages": f"{result.messages.total()} {dict(result.messages)}",
        "kills": f"{result.kills.total()}, of which {at_steps} at a step",
        "steps with no kill": [step for step in STEPS if not result.kills[step]],
        "slowest SIGTERM": f"{max(result.stop_seconds, default=0):.1f} s",
        "repeated emails (same Message-ID)": result.repeated_emails,
        "tool calls that took effect": result.refunds,
        "tool calls reported as unknown": result.unknown_refunds,
        "approved drafts": result.approved_drafts,
        "last message to last answer": f"{result.settle_seconds:.1f} s",
        "duration": f"{seconds:.0f} s",
        "faults": sum(map(len, result.faults.values())),
    }
    figures |= {
        f"  {fault}": f"{len(found)} {found[:12]}" for fault, found in result.faults.items()
    }
    for name, value in figures.items():
        print(f"{name:36} {value}")


def main() -> int:
    options = vars(arguments())
    options["kills"] = kills(options["kills"], options.pop("steps"), options["seed"])
    folder = Path(tempfile.mkdtemp(prefix="crashes-"))
    print(f"The workers' log is in {folder}", flush=True)
    logging.basicConfig(filename=folder / "platforms.log")
    with ExitStack() as stack:
        if options.pop("postgres"):
            from tests.support.postgres import fresh_database

            options |= {"database_url": stack.enter_context(fresh_database()), "workers": 3}
        started = time.monotonic()
        result = asyncio.run(run(Plan(**options), folder))
    report(result, time.monotonic() - started)
    return bool(result.faults)


if __name__ == "__main__":
    sys.exit(main())
