"""The tests that every channel must pass. docs/custom-channels.md shows how to run them."""

from __future__ import annotations

import asyncio
import re
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from unittest import SkipTest

from parlant_core.agents.options import OutputMode
from parlant_core.channels.capabilities import Edits, FindsSent, Repeats
from parlant_core.sessions.events import EventSource
from parlant_core.sessions.store import SessionStore
from parlant_core.testing.driver import Driver, Fault
from parlant_core.testing.stage import Stage, answer_to

_SCRIPTS = "Grüße, привет, שלום, مرحبا, नमस्ते, 你好 👩🏽‍🚀"


def _staged(
    test: Callable[[ChannelContract, Stage], Awaitable[None]],
) -> Callable[[ChannelContract], None]:
    """Each test brings its own event loop and folder, so that it needs no pytest plugin."""

    async def perform(contract: ChannelContract, folder: Path) -> None:
        async with contract.driver() as driver:
            await test(contract, Stage(driver, folder, contract.patience))

    def run(self: ChannelContract) -> None:
        with tempfile.TemporaryDirectory() as folder:
            asyncio.run(perform(self, Path(folder)))

    return run


class ChannelContract:
    """Subclass it under a name that starts with `Test`, and supply `driver`."""

    patience: float = 15
    """Seconds to wait for anything that should happen."""

    def driver(self) -> AbstractAsyncContextManager[Driver]:
        """Start a fresh fake platform, and yield its driver."""
        raise NotImplementedError(f"{type(self).__name__} must define driver()")

    @_staged
    async def test_duplicates_are_dropped_and_repeated_words_are_not(self, stage: Stage) -> None:
        async with stage.running():
            first = await stage.exchange("ann", "Yes")
            await stage.driver.redeliver(first)
            await stage.say("ann", "Next")
            await stage.hears("Next")
            await stage.expect_heard(["Yes", "Next"], "a redelivered message must keep its id")
            await stage.delivered(2)
            await stage.exchange("ann", "Yes")
            answers = [*map(answer_to, ["Yes", "Next", "Yes"])]
            await stage.expect_replies("ann", answers, "each message must get one reply")

    @_staged
    async def test_a_burst_keeps_its_order_and_is_answered_once(self, stage: Stage) -> None:
        texts = [f"Thought {letter}" for letter in "ABCDEF"]
        async with stage.running():
            stage.model.may_finish.clear()
            for text in texts:
                await stage.say("ann", text)
            for text in texts:
                await stage.hears(text)
            await stage.expect_heard(texts, "messages must reach the inbox in order")
            stage.model.may_finish.set()
            await stage.delivered(1)
            await stage.expect_replies("ann", [answer_to(texts[-1])], "a burst must get one reply")

    @_staged
    async def test_people_who_write_at_once_are_kept_apart(self, stage: Stage) -> None:
        texts = {person: f"I am {person}" for person in ("ann", "bob", "cat", "dev")}
        async with stage.running():
            stage.model.may_finish.clear()
            await asyncio.gather(*(stage.say(*said) for said in texts.items()))
            for text in texts.values():
                await stage.hears(text)
            customers = {session.customer_id for session in await stage.server.list_sessions()}
            if len(customers) != len(texts):
                raise AssertionError(f"each person must have an author id, but got {customers}")
            stage.model.may_finish.set()
            await stage.delivered(len(texts))
            for person, text in texts.items():
                rule = "a reply must go to its own address"
                await stage.expect_replies(person, [answer_to(text)], rule)

    @_staged
    async def test_long_and_non_latin_text_survives_both_ways(self, stage: Stage) -> None:
        question = " ".join(f"word{n}" for n in range(stage.driver.longest_message))
        # Platforms count bytes, UTF-16 units or characters; these words differ in all three.
        words = [f"ж{n}😀" for n in range(2_000)]
        async with stage.running():
            await stage.exchange("ann", _SCRIPTS)
            await stage.expect_replies("ann", [answer_to(_SCRIPTS)], "every script must survive")
            stage.model.answer = lambda text: " ".join(words)
            await stage.exchange("bob", question[: stage.driver.longest_message].strip())
            await stage.expect_seen(
                "bob",
                lambda seen: re.findall(r"ж\d+😀", "".join(seen)) == words,
                "a long reply must arrive whole and in order, with `split` if need be",
            )

    @_staged
    async def test_a_busy_platform_delays_a_reply_and_a_refusal_fails_it(
        self, stage: Stage
    ) -> None:
        async with stage.running():
            _arrange(stage, Fault.BUSY)
            await stage.exchange("ann", "Hello")
            rule = "a temporary refusal must raise RetryLater"
            await stage.expect_replies("ann", [answer_to("Hello")], rule)
            _arrange(stage, Fault.REFUSED)
            await stage.exchange("bob", "Hello too")
            states = sorted(entry.state for entry in await stage.delivered(2))
            if states != ["failed", "sent"]:
                raise AssertionError(f"a permanent refusal must raise Rejected, but got {states}")

    @_staged
    async def test_an_uncertain_send_that_arrived_is_not_doubled(self, stage: Stage) -> None:
        async with stage.running():
            await _send_uncertainly(stage, Fault.LOST_RESPONSE)
            rule = "a send that may have arrived must not show twice"
            await stage.expect_replies("ann", [answer_to("Hello")], rule)

    @_staged
    async def test_an_uncertain_send_that_was_lost_is_not_called_sent(self, stage: Stage) -> None:
        async with stage.running():
            if await _send_uncertainly(stage, Fault.LOST_REQUEST) == "sent":
                rule = "a reply that counts as sent must have arrived"
                await stage.expect_replies("ann", [answer_to("Hello")], rule)

    @_staged
    async def test_a_restart_loses_nothing_and_repeats_nothing(self, stage: Stage) -> None:
        said = ["Before"]
        async with stage.running():
            await stage.exchange("bob", "Hello")
            [bobs] = await stage.server.list_sessions()
            first = await stage.exchange("ann", "Before")
        if stage.driver.keeps_unread:
            said.append("Meanwhile")
            await stage.say("ann", "Meanwhile")
        async with stage.running():
            # Bob has not written since, so all that this adapter knows of him is his address.
            await stage.server.container[SessionStore].post_message(
                bobs.id, "Follow-up", source=EventSource.HUMAN_AGENT, participant="Olive"
            )
            rule = "an address must work after a restart"
            await stage.expect_replies("bob", [answer_to("Hello"), "Follow-up"], rule)
            await stage.hears(said[-1])
            await stage.delivered(1 + len(said))
            await stage.driver.redeliver(first)
            said.append("After")
            await stage.exchange("ann", "After")
            await stage.expect_heard(said, "ids must be the same after a restart")
            await stage.expect_replies("ann", [*map(answer_to, said)], "replies must go on")

    @_staged
    async def test_a_streamed_draft_becomes_the_reply(self, stage: Stage) -> None:
        if not isinstance(stage.driver.channel(), Edits):
            raise SkipTest("the channel has no `edit`, so it does not stream")
        async with stage.running(OutputMode.STREAM):
            stage.model.draft = "You wrote"
            stage.model.may_finish.clear()
            await stage.say("ann", "Hello")
            await stage.expect_replies("ann", ["You wrote"], "a draft must be sent")
            stage.model.may_finish.set()
            await stage.delivered(1)
            await stage.expect_replies("ann", [answer_to("Hello")], "`edit` must replace the draft")


def _arrange(stage: Stage, fault: Fault) -> None:
    try:
        stage.driver.fail_next_send(fault)
    except NotImplementedError:
        raise SkipTest(f"the driver cannot cause Fault.{fault.name}") from None


async def _send_uncertainly(stage: Stage, fault: Fault) -> str:
    """Returns the reply's final state."""
    _arrange(stage, fault)
    await stage.exchange("ann", "Hello")
    [entry] = await stage.delivered(1)
    channel = stage.channel
    recovers = isinstance(channel, FindsSent) or (
        isinstance(channel, Repeats) and channel.max_repeats > 0
    )
    if entry.state not in (("sent",) if recovers else ("sent", "parked")):
        raise AssertionError(
            f"an unknown outcome must not raise Rejected, and the reply is {entry.state}: "
            f"{entry.error}"
        )
    return entry.state
