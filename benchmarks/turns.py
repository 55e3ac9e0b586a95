"""The cost of each kind of turn through the REST API, with the engine in a process of its own.

    python -m benchmarks.turns

Needs the load driver and mock model in ../shared/bench. Set TEST_POSTGRES_URL for the rows on
PostgreSQL. A mock model measures overhead, not the quality of answers. Linux only.
"""

import asyncio
import os
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT.parent / "shared" / "bench"))

import bench  # noqa: E402
import drive  # noqa: E402

RULES = 100


async def serve(kind, port, model_url):
    import parlant_core as p

    @p.tool
    async def order() -> p.ToolResult:
        """The driver's messages mention an order, and the mock calls a tool that is mentioned."""
        return p.ToolResult({"status": "shipped"})

    async with p.Server(port=port, model="mock", model_url=model_url) as server:
        mode = p.OutputMode.STREAM if kind == "streamed" else p.OutputMode.BLOCK
        agent = await server.create_agent("Support", output_mode=mode)
        for n in range(RULES):
            await agent.create_guideline(
                f"The customer asks about topic-{n}",
                f"Explain the policy for topic-{n} and offer further help",
                tools=[order] if kind == "tool" and n == 0 else [],
                labels=[f"topic-{n}"] if kind == "judged" and n % 2 else [],
            )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def engine(kind, model_url, database_url):
    port = free_port()
    command = [sys.executable, "-m", "benchmarks.turns", kind, str(port), model_url]
    settings = os.environ | {"PARLANT_DATABASE_URL": database_url}
    with subprocess.Popen(command, cwd=ROOT, env=settings, stderr=subprocess.PIPE) as process:
        try:
            assert b"Serving at" in process.stderr.readline()
            url = f"http://127.0.0.1:{port}"
            load(url, 2, 2)
            yield process.pid, url
        finally:
            process.terminate()


def load(url, conversations, turns):
    result = drive.run(
        drive.Load(url, concurrency=conversations, turns=turns, topics=RULES, max_seconds=300)
    )
    assert not result["errors"], result
    return result


def row(name, engines, conversations=16, turns=10):
    """Latency from one conversation; CPU and throughput from many, spread over the engines."""
    latency = load(engines[0][1], 1, 20)["latency_ms"]["p50"]
    before, started = sum(bench.cpu_seconds(pid) for pid, _ in engines), time.monotonic()
    with ThreadPoolExecutor() as pool:
        share = conversations // len(engines)
        done = sum(r["turns"] for r in pool.map(lambda e: load(e[1], share, turns), engines))
    cpu = (sum(bench.cpu_seconds(pid) for pid, _ in engines) - before) / done * 1000
    rate = done / (time.monotonic() - started)
    print(f"| {name} | {latency:.0f} | {cpu:.1f} | {rate:.0f} |", flush=True)


def long_session(pid, url):
    with closing(drive.Client(url, 600)) as client:
        path = f"/sessions/{client.post('/sessions', {'agent_id': 'support'})['id']}/events"
        for first in range(1, 501, 100):
            before, started = bench.cpu_seconds(pid), time.monotonic()
            for turn in range(first, first + 100):
                text = f"Order {turn} is late. What about topic-{turn % RULES}?"
                posted = client.post(
                    path, {"kind": "message", "source": "customer", "message": text}
                )
                drive.wait_ready(client, path, posted, "completed")
            each = (time.monotonic() - started) * 10
            cpu = (bench.cpu_seconds(pid) - before) * 10
            if first in (1, 401):
                print(f"| Turns {first}-{first + 99} of one session | {each:.0f} | {cpu:.1f} | |")


def add_a_million_events(path):
    """Other people's history: 20,000 copies of a real session of 50 events."""
    with closing(sqlite3.connect(path)) as db, db:
        [(source,)] = db.execute("SELECT id FROM parlant_sessions WHERE next_offset = 50 LIMIT 1")
        db.execute("CREATE TEMP TABLE copies (new_id)")
        db.executemany(
            "INSERT INTO copies VALUES (?)", sorted((uuid.uuid4().hex,) for _ in range(20_000))
        )
        for table, key in (("parlant_sessions", "id"), ("parlant_events", "session_id")):
            names = [column[1] for column in db.execute(f"PRAGMA table_info({table})")]
            values = ", ".join("new_id" if name == key else f'"{name}"' for name in names)
            rows = f"SELECT {values} FROM copies CROSS JOIN {table} WHERE {key} = ?"
            db.execute(f"INSERT INTO {table} {rows}", [source])


def main():
    print("| Turn, at 100 rules | Reply, ms | CPU, ms | Turns a second |\n|---|---|---|---|")
    with ExitStack() as stack:
        home, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
        stack.enter_context(bench.started("mock_model.py", port, home))
        model = f"http://127.0.0.1:{port}/v1"
        for kind in ("plain", "tool", "judged", "streamed"):
            with engine(kind, model, f"sqlite:///{home}/{kind}.db") as running:
                row(kind.title(), [running])
                if kind == "plain":
                    long_session(*running)
        add_a_million_events(home / "plain.db")
        with engine("plain", model, f"sqlite:///{home}/plain.db") as running:
            row("Plain, beside a million other events", [running])
        if os.environ.get("TEST_POSTGRES_URL"):
            from tests.support.postgres import fresh_database

            url, workers = stack.enter_context(fresh_database()), []
            for count in ("one process", "two processes"):
                workers.append(stack.enter_context(engine("plain", model, url)))
                row(f"Plain, PostgreSQL, {count}", workers)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        asyncio.run(serve(sys.argv[1], int(sys.argv[2]), sys.argv[3]))
    else:
        main()
