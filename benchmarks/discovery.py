"""Recall and cost of rule discovery, through Agent.discover.

    python benchmarks/discovery.py banking77.json hwu64.json

A data file is {"name", "rules": [{"id", "condition", "signals"}], "queries": [{"kind", "text",
"expected": [rule ids]}]}. A query counts when all its expected rules are in the top ten.
"""

import argparse
import asyncio
import contextlib
import itertools
import json
import random
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import parlant_core as p

# Further rules are every pairing of a subject with a problem. Some subjects are close to the
# data sets' own topics on purpose.
SUBJECTS = """laptop, router, printer, smart speaker, headphones, television, washing machine,
coffee maker, vacuum cleaner, thermostat, doorbell camera, fitness tracker, games console,
bicycle, mattress, sofa, winter jacket, running shoes, prescription, grocery box, flight booking,
hotel room, rental car, rail pass, concert ticket, parking permit, gym membership, online course,
magazine, broadband plan, mobile contract, electricity tariff, cloud storage, web hosting,
software licence, home insurance, travel insurance, pet insurance, mortgage, car loan,
student loan, pension, savings bond, tax return, gift voucher, loyalty scheme, music subscription,
store credit, newsletter, meal plan, tablet, monitor, dishwasher, lawn mower, pushchair,
wristwatch, suitcase, electric scooter, camera lens, office chair, cruise, ferry crossing,
airport transfer, season ticket, driving lesson, dental plan, eye test, boiler service,
water meter, storage unit, domain name, photo book, flower delivery, wine club, breakdown cover"""
PROBLEMS = """wants to cancel their _|cancel my _|I no longer want the _|how do I get out of this _
wants to renew their _|renew my _|the _ runs out soon, can I extend it|keep my _ for another year
asks what a _ costs|how much is a _|what do you charge for the _|price of the _ please
wants a discount on a _|any deals on the _|can I get the _ cheaper|is there a promo code for a _
needs an invoice for their _|send the invoice for my _|I need a VAT receipt for the _|_ paperwork
wants to upgrade their _|upgrade my _|is there a better _ I can move to|I have outgrown my _
wants to downgrade their _|switch me to a basic _|my _ is more than I need|a simpler _ would do
complains about their _|I am unhappy with the _|this _ is awful|who hears complaints about a _
wants to review their _|where can I rate the _|I loved the _|can I leave feedback on my _
asks if a _ is available|do you have the _|is the _ sold out|when is the _ on offer again
needs help setting up a _|how do I start with my _|walk me through the _|first steps with a _
reports a fault with their _|my _ is not working|something is wrong with the _|the _ has failed
asks about a guarantee on a _|is my _ guaranteed|how long is the _ covered|_ warranty terms
wants to give a _ as a present|can I gift a _|the _ is for my sister|buy a _ for someone else
wants to compare kinds of _|which _ is best|how do the _ options differ|help me choose a _
asks about buying a _ for a company|_ for my whole team|business rates for a _|bulk order of _
wants to pay for a _ in instalments|can I spread the cost of the _|_ on monthly terms|finance a _
got the wrong _|this is not the _ I chose|you mixed up my _|I was given a different _
is still waiting for their _|where is my _|the _ is overdue|no sign of the _ yet
wants to pause their _|put my _ on hold|suspend the _ for a month|I need a break from the _
wants to hand their _ to someone else|sign my _ over to my son|new owner for the _|reassign the _
asks for the terms of a _|small print of the _|send the _ conditions|what did I agree to with the _
asks about a trial of a _|can I try the _ first|is there a free _ trial|demo of the _
asks about privacy and their _|what data does the _ collect|who sees my _ details|is the _ private
has an accessibility need for a _|is the _ fine if I am blind|accessible _|deaf users and the _
asks about the footprint of a _|is the _ sustainable|carbon cost of a _|how green is the _
wants to use their _ abroad|does the _ work overseas|taking my _ to Spain|_ in another country
is moving house and has a _|I am moving, what about my _|new address for the _|relocate my _
reports the death of the owner of a _|my late father had a _|bereavement and a _|I inherited a _
wants an appointment about a _|book a visit about my _|can I see someone about the _|_ consultation
wants a call about their _|phone me about the _|can someone ring about my _|_ callback
lost the documents for their _|I can't find my _ papers|resend the _ reference|copy of _ documents
asks why their _ costs more now|why did the _ go up|_ price rise|the _ used to be cheaper
found a _ cheaper elsewhere|will you match this _ price|a rival has the _ for less|_ price match
wants compensation over a _|you owe me for the _ trouble|compensate me for the _|_ goodwill claim
asks whether they qualify for a _|am I eligible for a _|who can get the _|requirements for a _
wants to share their _|can my partner use my _|add a person to the _|family access to the _
wants to customise their _|can I personalise the _|tailor the _ to me|extras for my _
has a safety worry about a _|is the _ safe|was the _ recalled|risks of the _
wants to recommend a _|_ referral bonus|refer a friend for the _|invite others to the _"""


def further_rules(count):
    """Plausible support rules; every other one has signals, as in a real rule base."""
    subjects = [subject.strip() for subject in SUBJECTS.split(",")]
    pairs = list(itertools.product(subjects, PROBLEMS.splitlines()))
    random.Random(0).shuffle(pairs)
    rules = []
    for number, (subject, problem) in enumerate(pairs[:count]):
        condition, *signals = problem.replace("_", subject).split("|")
        rules.append(
            {
                "id": f"further-{number}",
                "condition": f"The customer {condition}",
                "signals": signals if number % 2 else [],
            }
        )
    return rules


@contextlib.asynccontextmanager
async def agent_with(rules, folder):
    database_url = f"sqlite:///{folder}/benchmark.db"
    async with p.Server(model="canned", port=0, database_url=database_url) as server:
        agent = await server.create_agent(name="Support")
        for rule in rules:
            await agent.create_guideline(
                rule["condition"], "Help with it", id=rule["id"], signals=rule["signals"]
            )
        yield agent
        await server.stop()


async def timed_discovery(agent, text):
    """The ids found, and the CPU seconds spent on all threads."""
    start = time.process_time()
    rules = await agent.discover(text, limit=10)
    return {rule.id for rule in rules}, time.process_time() - start


async def report_recall(label, rules, queries):
    found = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        async with agent_with(rules, folder) as agent:
            for query in queries:
                ids, _ = await timed_discovery(agent, query["text"])
                found[query["kind"]].append(ids >= set(query["expected"]))
    figures = [f"{kind} {statistics.mean(hits):.1%}" for kind, hits in found.items()]
    print(f"{label}: {', '.join(figures)}", flush=True)


async def report_cost(count, messages):
    rules = further_rules(count)
    mail = " ".join(dict.fromkeys(messages))[:50_000]
    with tempfile.TemporaryDirectory() as folder:
        async with agent_with(rules, folder) as agent:
            _, first = await timed_discovery(agent, "Hello")
        async with agent_with(rules, folder) as agent:
            _, restart = await timed_discovery(agent, "Hello")
            searches = [(await timed_discovery(agent, text))[1] for text in messages[:300]]
            repeats = [(await timed_discovery(agent, text))[1] for text in messages[:300]]
            _, long = await timed_discovery(agent, mail)
    print(
        f"CPU at {len(rules)} rules: first build {first:.1f} s, restart {restart:.2f} s, "
        f"median search {statistics.median(searches) * 1000:.1f} ms "
        f"({statistics.median(repeats) * 1000:.1f} ms when repeated), "
        f"{len(mail) // 1000} KB mail {long * 1000:.0f} ms",
        flush=True,
    )


async def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--only", choices=["recall", "cost"])
    args = parser.parse_args()
    data_sets = [json.loads(file.read_bytes()) for file in args.files]
    if args.only != "cost":
        for data in data_sets:
            name, rules, queries = data["name"], data["rules"], data["queries"]
            await report_recall(name, rules, queries)
            bare = [{**rule, "signals": []} for rule in rules]
            await report_recall(f"{name}, no signals", bare, queries)
            crowded = rules + further_rules(2_000)
            await report_recall(f"{name}, 2,000 further rules", crowded, queries)
    if args.only != "recall":
        messages = [query["text"] for query in data_sets[0]["queries"] if query["kind"] == "single"]
        for count in (1_000, 3_000):
            await report_cost(count, messages)


if __name__ == "__main__":
    asyncio.run(main())
