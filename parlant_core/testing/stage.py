"""A real server round a channel under test, with a model that says what the test dictates."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from parlant_core.agents.options import OutputMode
from parlant_core.channels.records import OutboxEntry
from parlant_core.models.chat import ModelReply, ModelRequest, OnText
from parlant_core.sessions.events import EventKind, EventSource
from parlant_core.sessions.store import SessionStore
from parlant_core.testing.driver import Driver
from parlant_core.testing.running import eventually, serving

__tracebackhide__ = True


def answer_to(text: str) -> str:
    return f"You wrote {text}"


class _Model:
    name = "contract"

    def __init__(self) -> None:
        self.said: list[str] = []
        self.draft = ""
        self.answer: Callable[[str], str] = answer_to
        self.may_finish = asyncio.Event()
        self.may_finish.set()

    async def complete(self, request: ModelRequest, on_text: OnText | None = None) -> ModelReply:
        if on_text and self.draft:
            await on_text(self.draft)
        await self.may_finish.wait()
        latest = request.messages[-1].text
        own_words = max((text for text in self.said if text in latest), key=len, default=latest)
        return ModelReply(self.answer(own_words))


class Stage:
    def __init__(self, driver: Driver, folder: Path, patience: float) -> None:
        self.driver = driver
        self.model = _Model()
        self._folder = folder
        self._patience = patience

    @asynccontextmanager
    async def running(self, output_mode: OutputMode = OutputMode.BLOCK) -> AsyncIterator[None]:
        """One run of the program. The next has a new adapter and the same database."""
        async with serving(self._folder, model=self.model) as self.server:
            agent = await self.server.create_agent("Contract", output_mode=output_mode)
            self.channel = self.driver.channel()
            await self.server.add_channel(self.channel, agent=agent)
            await self.server.start()
            self.driver.server_url = str(self.server.url)
            try:
                await asyncio.wait_for(self.server.connected(self.channel), self._patience)
            except TimeoutError:
                raise AssertionError("`listen` did not call `inbox.connected()`") from None
            try:
                yield
            finally:
                self.model.may_finish.set()

    async def say(self, person: str, text: str) -> Any:
        self.model.said.append(text)
        return await self.driver.say(person, text)

    async def exchange(self, person: str, text: str) -> Any:
        """Say something and wait until the outbox has dealt with the reply."""
        before = len(await self._replies())
        message = await self.say(person, text)
        await self.hears(text, after=before)
        await self.delivered(before + 1)
        return message

    async def hears(self, text: str, after: int = 0) -> None:
        async def stored() -> bool:
            heard = [message for session in await self.heard() for message in session]
            return len(heard) > after and any(text in message for message in heard)

        if not await self._comes_true(stored):
            raise AssertionError(
                f"the inbox did not get {_brief([text])} as a new message. "
                f"It has {[_brief(session) for session in await self.heard()]}"
            )

    async def heard(self) -> list[list[str]]:
        """The customers' stored messages, session by session."""
        store = self.server.container[SessionStore]
        logs = [
            await store.list_events(s.id, source=EventSource.CUSTOMER, kinds=[EventKind.MESSAGE])
            for s in await self.server.list_sessions()
        ]
        return [[event.data["message"] for event in log] for log in logs]

    async def expect_heard(self, texts: Sequence[str], rule: str) -> None:
        """One session holds these messages and no others."""
        heard = [log for log in await self.heard() if any(t in m for t in texts for m in log)]
        if len(heard) != 1:
            raise AssertionError(f"one person's conversation became {len(heard)} sessions")
        if not _matches(texts, heard[0]):
            raise AssertionError(f"{rule}: said {_brief(texts)}, stored {_brief(heard[0])}")

    async def delivered(self, count: int) -> list[OutboxEntry]:
        """The replies, once there are that many and each is sent or given up."""

        async def closed() -> bool:
            entries = await self._replies()
            return len(entries) >= count and all(
                entry.state not in ("draft", "pending") for entry in entries
            )

        if not await self._comes_true(closed):
            states = [(entry.state, entry.error) for entry in await self._replies()]
            raise AssertionError(f"{count} replies should be sent or given up by now: {states}")
        return await self._replies()

    async def expect_replies(self, person: str, texts: Sequence[str], rule: str) -> None:
        await self.expect_seen(person, lambda seen: _matches(texts, seen), rule)

    async def expect_seen(
        self, person: str, is_right: Callable[[Sequence[str]], bool], rule: str
    ) -> None:
        if not await self._comes_true(lambda: is_right(self.driver.replies(person))):
            errors = [entry.error for entry in await self._replies() if entry.error]
            raise AssertionError(
                f"{rule}: {person} sees {_brief(self.driver.replies(person))}"
                + (f"; the outbox says {errors}" if errors else "")
            )

    async def _replies(self) -> list[OutboxEntry]:
        return [entry for entry in await self.server.list_outbox() if entry.kind == "reply"]

    async def _comes_true(self, condition: Callable[[], Any]) -> bool:
        try:
            return bool(await eventually(condition, self._patience))
        except AssertionError:
            return False


def _matches(expected: Sequence[str], actual: Sequence[str]) -> bool:
    """An adapter may put something round a text, such as a subject line or a mention."""
    return len(expected) == len(actual) and all(
        wanted in found for wanted, found in zip(expected, actual, strict=True)
    )


def _brief(texts: Sequence[str]) -> list[str]:
    return [text if len(text) <= 120 else f"{text[:70]} … {text[-40:]}" for text in texts]
