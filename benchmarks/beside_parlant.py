"""Both engines under one driver and one mock model, and the table that compares them.

    python -m benchmarks.beside_parlant [RULES ...]

Needs ../shared/bench. Each engine is installed with pip, as its users would, in an environment of
its own. Parlant needs about half an hour at 1,000 rules. Linux only.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
BENCH = ROOT.parent / "shared" / "bench"

INSTALL = {
    "parlant": ["--requirement", BENCH / "peer-requirements.txt"],
    "ours": ["--constraint", ROOT / "constraints.txt", ROOT],
}
OPTIONS = {"parlant": ["--no-pacing"], "ours": []}
FIRST, BUSY, SLOW_MODEL, CROWD = "1:1:0", "16:10:0", "1:5:200:300", "64:3:0"
STEPS = {10: [FIRST, BUSY], 100: [FIRST, BUSY, SLOW_MODEL, CROWD], 1000: [FIRST, BUSY]}
STARTS = {10: 3, 100: 5, 1000: 1}
THROUGHPUT = "Turns a second, 64 conversations"


def install(engine, folder):
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin" / "pip", "install", "--quiet", *INSTALL[engine]], check=True)
    return folder / "bin" / "python"


def run(python, engine, rules, steps):
    """The driver's lines by step. They are also echoed, as the record behind the table."""
    command = [python, BENCH / "bench.py", "--engine", engine, *OPTIONS[engine]]
    command += ["--guidelines", str(rules), "--max-seconds", "3600", "--steps", *steps]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    print(f"{engine}, {rules} rules\n{output}", file=sys.stderr, flush=True)
    start, *results, _ = map(json.loads, output.splitlines())
    for result in results:
        assert not result["errors"], result
        assert engine != "ours" or result["per_turn"]["rule_missing"] == 0, result
    return {"start": start} | {result["step"]: result for result in results}


def measure(python, engine, rules):
    starts = [run(python, engine, rules, [FIRST]) for _ in range(STARTS[rules] - 1)]
    full = run(python, engine, rules, STEPS[rules])
    starts.append(full)
    figures = {
        "Model requests, first turn": full[FIRST]["per_turn"]["chat_requests"],
        "Prompt characters, first turn": full[FIRST]["per_turn"]["prompt_chars"],
        "CPU per turn over 160 turns, ms": full[BUSY]["per_turn"]["cpu_s"] * 1000,
        "Start to first reply, s": statistics.median(
            each["start"]["startup_s"] + each[FIRST]["seconds"] for each in starts
        ),
        "Memory after the first reply, MiB": statistics.median(
            each[FIRST]["rss_mib"] for each in starts
        ),
    }
    if CROWD in full:
        figures[THROUGHPUT] = full[CROWD]["turns_per_s"]
        figures["Median reply with a 200 ms model, ms"] = full[SLOW_MODEL]["latency_ms"]["p50"]
    return figures


def main(rule_counts):
    with tempfile.TemporaryDirectory() as folder:
        pythons = {engine: install(engine, Path(folder, engine)) for engine in INSTALL}
        print("| Measure | Rules | Parlant | Ours | Gain |\n|---|---|---|---|---|")
        for rules in rule_counts:
            theirs, ours = (measure(pythons[engine], engine, rules) for engine in INSTALL)
            for name in ours:
                ratio = theirs[name] / ours[name]
                gain = 1 / ratio if name == THROUGHPUT else ratio
                row = f"{name} | {rules:,} | {theirs[name]:,.1f} | {ours[name]:,.1f}"
                print(f"| {row} | {gain:.2f}x |", flush=True)


if __name__ == "__main__":
    counts = [int(count) for count in sys.argv[1:]] or list(STEPS)
    if not set(counts) <= STEPS.keys():
        sys.exit(f"The rule counts are {', '.join(map(str, STEPS))}.")
    main(counts)
