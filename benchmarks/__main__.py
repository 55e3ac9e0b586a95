"""Runs the benchmarks one after another: all but the long ones, or those that are named."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

INTENTS = Path(__file__).parents[2] / "shared" / "data" / "intents"
LONG = {"beside_parlant", "crashes"}


def command_line_start():
    command, seconds = [Path(sys.executable).with_name("parlant-channels"), "--help"], []
    for _ in range(5):
        started = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        seconds.append(time.perf_counter() - started)
    print(f"parlant-channels --help: {statistics.median(seconds):.2f} s")


names = sorted({path.stem for path in Path(__file__).parent.glob("[a-z]*.py")} - LONG)
for name in sys.argv[1:] or [*names, "command_line"]:
    print(f"\n## {name}", flush=True)
    if name == "command_line":
        command_line_start()
    else:
        data = sorted(INTENTS.glob("*.json")) if name == "discovery" else []
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *data], check=True)
