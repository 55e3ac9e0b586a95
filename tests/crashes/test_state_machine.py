"""The inbox and the outbox keep their promises under any order of events."""

import asyncio
import re
import tempfile
from collections import Counter, defaultdict
from contextlib import AsyncExitStack
from pathlib import Path

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import parlant_core as p
from parlant_core.channels import Outcome
from parlant_core.testing import ScriptedModel, eventually, serving
from tests.crashes.state_channel import FastLoop, Finding, Parking, Repeating

THREADS = st.sampled_from(["ann", "bob"])
FINAL = ("ready", "cancelled", "error")


def numbers(text):
    return [int(number) for number in re.findall(r"\bq(\d+)\b", text)]


def answer(request):
    """Two parts, of which the first names every question since the agent last spoke."""
    questions = []
    for message in request.messages:
        questions = [] if message.role == "assistant" else questions + numbers(message.text)
    return f"Answer {' '.join(f'q{number}' for number in questions)} | End of {questions[-1]}"


class Desk(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.runner = asyncio.Runner(loop_factory=FastLoop)
        self.run = self.runner.run
        self.folder = tempfile.TemporaryDirectory()
        self.stack = AsyncExitStack()
        self.channel = None
        self.calls = []
        """Everything that the inbox has stored, as calls that can be made again."""
        self.asked = defaultdict(list)
        self.left_to_a_person = set()

    @initialize(kind=st.sampled_from([Parking, Repeating, Finding]))
    def start(self, kind):
        self.channel = kind()
        self.run(self._start())

    @rule()
    def restart(self):
        self.run(self.stack.aclose())
        self.run(self._start())

    @rule(thread=THREADS, count=st.integers(1, 3))
    def customer_writes(self, thread, count):
        for _ in range(count):
            self.asked[thread].append(number := len(self.calls))
            assert self._accept(thread, thread, f"q{number}") == Outcome.STORED

    @precondition(lambda self: self.calls)
    @rule(data=st.data())
    def platform_redelivers(self, data):
        call = self.calls[data.draw(st.integers(0, len(self.calls) - 1))]
        assert self.run(call(self.channel.inbox)) == Outcome.DUPLICATE

    @precondition(lambda self: self.asked)
    @rule(data=st.data())
    def operator_takes_over(self, data):
        thread = data.draw(st.sampled_from(sorted(self.asked)))
        assert self._accept(thread, "olive", "Mine", role=p.Role.OPERATOR) == Outcome.STORED
        self.channel.with_a_person.add(thread)
        self.left_to_a_person.update(self.asked[thread])

    @precondition(lambda self: self.channel and self.channel.with_a_person)
    @rule(data=st.data())
    def operator_gives_back(self, data):
        self._give_back(data.draw(st.sampled_from(sorted(self.channel.with_a_person))))

    @rule(failures=st.lists(st.sampled_from([None, *Parking.FAILURES]), min_size=1, max_size=3))
    def next_sends_fail(self, failures):
        self.channel.failures.clear()
        self.channel.failures.extend(failures)

    @rule()
    def channel_goes_down_or_returns(self):
        self.channel.is_down = not self.channel.is_down

    @rule(seconds=st.sampled_from([0.2, 1]))
    def time_passes(self, seconds):
        self.run(asyncio.sleep(seconds))

    @invariant()
    def no_part_is_shown_too_often(self):
        counts = Counter(reply.key for reply in self.channel.shown)
        assert max(counts.values(), default=0) <= self.channel.copies

    @invariant()
    def questions_are_answered_in_order_and_at_most_once(self):
        for thread, asked in self.asked.items():
            answered = [number for text in self._texts(thread) for number in numbers(text)]
            assert answered == [number for number in asked if number in answered]

    @invariant()
    def a_second_part_follows_its_first(self):
        for texts in map(self._texts, self.asked):
            for index, text in enumerate(texts):
                if text.startswith("End"):
                    assert index and texts[index - 1].endswith(f"q{text.split()[-1]}")

    @invariant()
    def the_agent_begins_no_reply_while_a_person_has_the_thread(self):
        assert not self.channel.interruptions

    def teardown(self):
        with self.folder, self.runner:
            try:
                if self.channel:
                    self.channel.is_down = False
                    for thread in sorted(self.channel.with_a_person):
                        self._give_back(thread)
                    self.run(self._everything_is_accounted_for())
            finally:
                self.run(self.stack.aclose())

    async def _everything_is_accounted_for(self):
        async def nothing_is_owed():
            entries = await self.server.list_outbox()
            given_up = [entry for entry in entries if entry.state in ("failed", "parked")]
            texts = [reply.text for reply in self.channel.shown] + [e.text for e in given_up]
            dealt_with = {*numbers(" ".join(texts)), *self.left_to_a_person}
            return (
                all(entry.state != "pending" for entry in entries)
                and all({*asked} <= dealt_with for asked in self.asked.values())
                and sum(flag.startswith("A reply") for flag in self.channel.flags) >= len(given_up)
            )

        await eventually(nothing_is_owed)
        store = self.server.container[p.SessionStore]
        for session in await self.server.list_sessions():
            events = await store.list_events(session.id)
            written = [event for event in events if event.source == "customer"]
            stored = [number for event in written for number in numbers(event.data["message"])]
            assert stored == self.asked[session.customer_id.removeprefix("chat:")]
            ends = [e.trace_id for e in events if e.kind == "status" and e.data["status"] in FINAL]
            assert len(ends) == len({*ends})
            assert {event.trace_id for event in written} <= {*ends}

    async def _start(self):
        running = serving(Path(self.folder.name), model=ScriptedModel(then=answer))
        self.server = await self.stack.enter_async_context(running)
        await self.server.add_channel(self.channel, agent=await self.server.create_agent("Desk"))
        await self.server.start()
        await self.server.connected(self.channel)

    def _accept(self, thread, author, text, **fields):
        id, author = str(len(self.calls)), p.Author(author)
        message = p.InboundMessage(
            id=id, thread=thread, author=author, text=text, address=thread, **fields
        )
        return self._call(lambda inbox: inbox.accept(message))

    def _give_back(self, thread):
        id = str(len(self.calls))
        self.channel.with_a_person.remove(thread)
        assert self._call(lambda inbox: inbox.give_back(id, thread)) == Outcome.STORED

    def _call(self, call):
        self.calls.append(call)
        return self.run(call(self.channel.inbox))

    def _texts(self, thread):
        return [*{r.key: r.text for r in self.channel.shown if r.thread == thread}.values()]


TestDesk = Desk.TestCase
TestDesk.settings = settings(
    max_examples=10,
    stateful_step_count=25,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
