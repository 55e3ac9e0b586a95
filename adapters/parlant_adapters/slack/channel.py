"""The Slack channel as the core sees it."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import AbstractAsyncContextManager
from functools import cached_property
from typing import Any, Self

from pydantic import SecretStr
from slack_bolt.async_app import AsyncApp

from parlant_adapters.slack import sending
from parlant_adapters.slack.api import Api, Json
from parlant_adapters.slack.bolt import answer_http, build_app
from parlant_adapters.slack.checks import run_checks
from parlant_adapters.slack.finding import Finder
from parlant_adapters.slack.indicators import working
from parlant_adapters.slack.installation import Installation
from parlant_adapters.slack.receiver import Receiver, Standby, receiving
from parlant_adapters.slack.settings import (
    SLACK_API_URL,
    Policy,
    SlackSettings,
    check_credentials,
    parse_ids,
)
from parlant_adapters.slack.socket_mode import stay_connected
from parlant_core import SetupError
from parlant_core.adapter_kit import reveal
from parlant_core.channels import (
    Address,
    Destination,
    Finding,
    HttpRequest,
    HttpResponse,
    Inbox,
    Pacing,
    Receipt,
    Reply,
)


class SlackChannel:
    """A bot in one Slack workspace: Socket Mode with `app_token`, otherwise signed HTTP.

    `operators` are user or user-group ids. The bot answers every new post in the channels of
    `answer_all_in`. An empty allow-list allows all. With `agent_view`, each top-level DM starts
    a thread and a session; without it, a DM is one session.
    """

    max_attachment_bytes = 25 * 2**20

    def __init__(
        self,
        bot_token: str | SecretStr,
        app_token: str | SecretStr | None = None,
        signing_secret: str | SecretStr | None = None,
        api_url: str = SLACK_API_URL,
        *,
        name: str = "slack",
        operators: Iterable[str] = (),
        answer_all_in: Iterable[str] = (),
        allowed_channels: Iterable[str] = (),
        allowed_workspaces: Iterable[str] = (),
        direct_messages: bool = True,
        agent_view: bool = False,
        give_back_command: str = "!agent",
        pacing: Pacing | None = None,
    ) -> None:
        check_credentials(reveal(bot_token), reveal(app_token), reveal(signing_secret))
        self.name = name
        self.pacing = pacing or Pacing()
        self.http_path = None if reveal(app_token) else "events"
        self._app_token = SecretStr(reveal(app_token))
        self._signing_secret = SecretStr(reveal(signing_secret))
        self._api = Api(reveal(bot_token), api_url)
        self._policy = Policy(
            operators=parse_ids("operators", "user or user group", operators),
            answer_all_in=parse_ids("answer_all_in", "channel", answer_all_in),
            allowed_channels=parse_ids("allowed_channels", "channel", allowed_channels),
            allowed_workspaces=parse_ids("allowed_workspaces", "workspace", allowed_workspaces),
            direct_messages=direct_messages,
            agent_view=agent_view,
            give_back_command=give_back_command.strip(),
        )
        self._named_channels = set(self._policy.answer_all_in | self._policy.allowed_channels)
        self._finder = Finder(self._api)
        self._receiver: Receiver | None = None
        self._standby = Standby(self._api, self._policy)

    @classmethod
    def from_env(cls, **overrides: Any) -> Self:
        """Read each argument that is not given here from its SLACK_ variable."""
        settings = SlackSettings.load(bot_token=overrides.pop("bot_token", None))
        return cls(**settings.model_dump() | overrides)

    def destination(self, channel_id: str) -> Destination:
        """A channel for handoff notices. The bot must be a member."""
        ids = parse_ids("destination", "channel", channel_id)
        if len(ids) != 1:
            raise SetupError("Slack: a destination is one channel id, such as C0123ABCD.")
        self._named_channels |= ids
        return Destination(self.name, {"channel": min(ids)})

    async def listen(self, inbox: Inbox) -> None:
        async with receiving(self._api, self._policy, inbox) as receiver:

            def on_connected() -> None:
                receiver.catch_up.after_gap()
                inbox.connected()

            def on_closed() -> None:
                inbox.report("reconnecting", "Slack closed the socket")

            self._receiver = receiver
            tasks = [asyncio.create_task(receiver.catch_up.run())]
            if token := reveal(self._app_token):
                socket = stay_connected(self._api, self._app, token, on_connected, on_closed)
                tasks.append(asyncio.create_task(socket))
            else:
                tasks.append(asyncio.create_task(receiver.catch_up.arrivals.keep_collecting()))
                on_connected()
            # Not a TaskGroup, which would hide a SetupError from the core in a group.
            try:
                ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                ended.pop().result()
            finally:
                self._receiver = None
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks)

    async def handle_http(self, request: HttpRequest, inbox: Inbox) -> HttpResponse:
        return await answer_http(self._app, request, inbox)

    def split(self, markdown: str) -> Sequence[str]:
        return sending.split(markdown)

    async def send(self, reply: Reply) -> Receipt:
        return await sending.send(self._api, reply)

    async def edit(self, message_id: str, reply: Reply) -> None:
        await sending.edit(self._api, message_id, reply)

    async def delete(self, message_id: str, address: Address) -> None:
        await sending.delete(self._api, message_id, address)

    async def find_sent(self, reply: Reply) -> Receipt | None:
        me = self._receiver.me if self._receiver else await Installation.fetch(self._api)
        return await self._finder.find(me, reply)

    def typing(self, address: Address) -> AbstractAsyncContextManager[None]:
        return working(self._api, address, is_agent=self._policy.agent_view)

    async def check(self) -> Sequence[Finding]:
        # On connections of its own, so that it leaves none open and closes none in use.
        api = self._api.copy()
        try:
            return await run_checks(
                api, reveal(self._app_token), self._policy, self._named_channels
            )
        finally:
            await api.close()

    async def close(self) -> None:
        await self._api.close()

    @cached_property
    def _app(self) -> AsyncApp:
        return build_app(self._api, reveal(self._signing_secret), self._store)

    async def _store(self, payload: Json, inbox: Inbox | None) -> None:
        if self._receiver:
            await self._receiver.store(payload, has_peers=self.http_path is not None)
        elif inbox:
            await self._standby.store(payload, inbox)
        else:
            raise ConnectionError("the channel is stopping")
