"""Scenarios and hooks that test one agent on a running server."""

from __future__ import annotations

import inspect
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar, overload

from parlant_core.models.routing import ModelChoice
from parlant_core.settings import ServerSettings
from parlant_core.testing.client import Client
from parlant_core.testing.conversation import Conversation

Body: TypeAlias = Callable[[], Awaitable[None]]
Hook = TypeVar("Hook", bound=Callable[..., Any])
__tracebackhide__ = True


@dataclass(frozen=True)
class Scenario:
    suite: Suite
    body: Body
    repetitions: int


@dataclass(frozen=True)
class Hooks:
    before_all: list[Callable[[], Any]] = field(default_factory=list)
    after_all: list[Callable[[], Any]] = field(default_factory=list)
    before_each: list[Callable[[str], Any]] = field(default_factory=list)
    after_each: list[Callable[[str, bool, str | None], Any]] = field(default_factory=list)


class Suite:
    """docs/testing.md explains each setting."""

    def __init__(
        self,
        server_url: str | None = None,
        *,
        agent_id: str,
        customer_id: str | None = None,
        admin_api_key: str | None = None,
        judge: ModelChoice | None = None,
    ) -> None:
        self.server_url = server_url
        self.agent_id = agent_id
        self.customer_id = customer_id
        self.context: dict[str, Any] = {}
        """For hooks and scenarios to share what they like."""
        self.hooks = Hooks()
        self._admin_api_key = admin_api_key
        self._judge = judge

    @overload
    def scenario(self, body: Body, /) -> Callable[[], None]: ...

    @overload
    def scenario(self, /, *, repetitions: int = 1) -> Callable[[Body], Callable[[], None]]: ...

    def scenario(self, body: Body | None = None, /, *, repetitions: int = 1) -> Any:
        """Declare an async function a test. Each repetition is a test of its own."""
        if repetitions < 1:
            raise ValueError("repetitions must be at least 1")

        def declare(body: Body) -> Callable[[], None]:
            if not inspect.iscoroutinefunction(body):
                raise TypeError(f"a scenario must be an `async def` function, not {body!r}")

            # Plain pytest collects this, and must not pass it with no hooks or repetitions.
            def stand_in() -> None:
                raise RuntimeError(
                    "run scenarios with parlant-test, or with pytest -p parlant_core.testing.plugin"
                )

            vars(stand_in).update(vars(body), scenario=Scenario(self, body, repetitions))
            return stand_in

        return declare if body is None else declare(body)

    def before_all(self, hook: Hook) -> Hook:
        self.hooks.before_all.append(hook)
        return hook

    def after_all(self, hook: Hook) -> Hook:
        self.hooks.after_all.append(hook)
        return hook

    def before_each(self, hook: Hook) -> Hook:
        """The hook gets the test's name."""
        self.hooks.before_each.append(hook)
        return hook

    def after_each(self, hook: Hook) -> Hook:
        """The hook gets the test's name, whether it passed, and the error's text or None."""
        self.hooks.after_each.append(hook)
        return hook

    @asynccontextmanager
    async def session(
        self,
        *,
        agent_id: str | None = None,
        customer_id: str | None = None,
        metadata: dict[str, Any] | None = None,
    ) -> AsyncIterator[Conversation]:
        """A new session, labelled `test`, that is deleted unless the block fails."""
        settings = ServerSettings.load(admin_api_key=self._admin_api_key)
        key = settings.admin_api_key.get_secret_value() if settings.admin_api_key else None
        new_session = {
            "agent_id": agent_id or self.agent_id,
            "customer_id": customer_id or self.customer_id,
            "metadata": metadata,
            "labels": ["test"],
        }
        url = self.server_url or f"http://127.0.0.1:{settings.port}"
        async with aclosing(Client(url, key)) as client:
            conversation = Conversation(client, new_session, self._judge)
            await conversation.open()
            yield conversation
            await conversation.finish()
