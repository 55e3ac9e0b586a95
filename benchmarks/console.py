"""How long the console's pages take with many sessions stored.

    python -m benchmarks.console [sessions] [database URL of an empty database]

One conversation of two turns runs through a channel, and its rows are copied under new ids, names,
times and texts. One copy in 20 is with a person and one in 200 has a failed reply. The clock runs
from an HTTP request on loopback to the last byte of the page; the client shares the process.
"""

import asyncio
import html
import logging
import random
import re
import statistics
import sys
import tempfile
import time
import uuid

import httpx
from sqlalchemy import insert, select

from mapping_store import Database, sessions, tables
from parlant_core.testing import ScriptedModel, serving
from tests.support.channels import Flagging, settled

RUNS = 40
BATCH = 1000
LONG_CONVERSATION = 5000
CHANNELS = ["mail"] * 14 + ["slack"] * 5 + ["discord"]
VOCABULARY = (
    "order parcel refund invoice address delivery size colour week please thanks the my is not "
    "arrived yet could you check when it will and send a new one to us before Friday"
)
WORDS = VOCABULARY.split()
COPIED = (tables.customers, tables.sessions, tables.conversations, tables.events, tables.outbox)


def read_template(connection):
    rows = {t: [row._asdict() for row in connection.execute(select(t))] for t in COPIED}
    rows[tables.customers] = [row for row in rows[tables.customers] if row["id"] != "guest"]
    return rows


def copy(template, number, chance):
    """One session's rows by table. A higher number is older."""
    id, customer, at = uuid.uuid4().hex, f"person{number}@example.com", time.time() - 300 * number

    def words(count):
        return " ".join(chance.choices(WORDS, k=count))

    common = {"session_id": id, "customer_id": customer, "thread": id, "lane": id}
    common |= {"channel": chance.choice(CHANNELS), "created_at": at, "modified_at": at}
    for table, rows in template.items():
        for row in rows:
            row = row | {name: value for name, value in common.items() if name in row}
            if table is tables.customers:
                row |= {"id": customer, "name": f"Person {number}"}
            elif table is tables.sessions:
                row |= {"id": id, "title": words(4), "labels": ["vip"] * (number % 5000 == 7)}
                row |= {"mode": "manual" if chance.random() < 1 / 20 else "auto"}
            elif table is tables.events and row["kind"] == "message":
                row |= {"data": row["data"] | {"message": words(chance.randint(10, 120))}}
            elif table is tables.outbox:
                row |= {"key": uuid.uuid4().hex[:20]}
                row |= {"state": "failed" if chance.random() < 1 / 400 else "sent"}
                del row["id"]
            yield table, row


def add_copies(connection, template, numbers):
    chance, batch = random.Random(numbers[0]), {table: [] for table in COPIED}
    for number in numbers:
        for table, row in copy(template, number, chance):
            batch[table].append(row)
    for table, rows in batch.items():
        connection.execute(insert(table), rows)
    return [row["id"] for row in batch[tables.sessions]]


def lengthen(connection, template, id):
    turn, chance = template[tables.events], random.Random(0)
    rows = []
    for offset in range(len(turn), len(turn) * LONG_CONVERSATION // 4):
        row = turn[offset % len(turn)] | {"session_id": id, "offset": offset}
        if row["kind"] == "message":
            row["data"] = row["data"] | {"message": " ".join(chance.choices(WORDS, k=65))}
        rows.append(row | {"trace_id": f"{row['trace_id']}{offset // len(turn)}"})
    connection.execute(insert(tables.events), rows)
    sessions.write(connection, id, {"next_offset": rows[-1]["offset"] + 1})


async def fill(url, count):
    async with serving(url, model=ScriptedModel(then="OK")) as server:
        channel = Flagging()
        await server.add_channel(channel, agent=await server.create_agent("Support"))
        await server.start()
        await server.connected(channel)
        for turn in (1, 2):
            await channel.receive("Hello")
            await settled(server, *["sent"] * turn)
    database, ids = Database(url), []
    await database.open()
    template = await database.run(read_template)
    for first in range(1, count, BATCH):
        ids += await database.run(add_copies, template, range(first, min(first + BATCH, count)))
    await database.run(lengthen, template, ids[0])
    await database.close()
    return ids


async def timed(http, address):
    started = time.perf_counter()
    response = (await http.get(address)).raise_for_status()
    return (time.perf_counter() - started) * 1000, response.text


async def search_to_the_end(http, server, address):
    """The seconds that it takes, and the milliseconds that another query waits meanwhile."""
    waits = []

    async def other_work():
        while True:
            started = time.perf_counter()
            await server.get_customer("guest")
            waits.append((time.perf_counter() - started) * 1000)
            await asyncio.sleep(0.01)

    other, started = asyncio.create_task(other_work()), time.perf_counter()
    while address:
        page = (await http.get(address, headers={"X-Console": "1"})).raise_for_status().text
        more = re.search(r'href="([^"]+)" data-more', page)
        address = more and html.unescape(more[1])
    other.cancel()
    return time.perf_counter() - started, waits


async def measure(url, ids):
    middle = time.time() - 150 * len(ids)
    some = random.Random(1).choices(ids[1:], k=RUNS)
    cases = {
        "inbox": ["/console/"],
        "inbox, half-way back": [f"/console/?older={middle}_"],
        "needs a person": ["/console/?show=needs"],
        "needs a person, one channel": ["/console/?show=needs&channel=discord"],
        "one channel": ["/console/?channel=discord"],
        "search, common word": ["/console/?q=refund"],
        "search, no match, first answer": ["/console/?q=zeppelin"],
        "conversation": [f"/console/conversations/{id}" for id in some],
        f"conversation of {LONG_CONVERSATION:,} messages": [f"/console/conversations/{ids[0]}"],
        "undelivered": ["/console/deliveries"],
    }
    async with serving(url, model=ScriptedModel()) as server:
        await server.create_agent("Support")
        await server.start()
        async with httpx.AsyncClient(base_url=server.url, trust_env=False) as http:
            print(f"{'page':34} {'first ms':>9} {'median ms':>10} {'p95 ms':>8} {'CPU ms':>8}")
            for name, addresses in cases.items():
                started = time.process_time()
                times = [(await timed(http, addresses[n % len(addresses)]))[0] for n in range(RUNS)]
                median, p95 = statistics.median(times), statistics.quantiles(times[1:], n=20)[-1]
                cpu = (time.process_time() - started) * 1000 / RUNS
                print(f"{name:34} {times[0]:9.1f} {median:10.1f} {p95:8.1f} {cpu:8.1f}")
            for query in ("q=zeppelin", "label=vip"):
                seconds, waits = await search_to_the_end(http, server, f"/console/?{query}")
                print(
                    f"{query} over every session: {seconds:.2f} s; another query waits "
                    f"{statistics.median(waits):.1f} ms (median), {max(waits):.1f} ms at most"
                )


async def main(count, url):
    with tempfile.TemporaryDirectory() as name:
        url = url or f"sqlite:///{name}/parlant.db"
        print(f"Storing {count:,} sessions")
        await measure(url, await fill(url, count))


if __name__ == "__main__":
    logging.disable(logging.INFO)
    count, url = [*sys.argv[1:], None, None][:2]
    asyncio.run(main(int(count or 100_000), url))
