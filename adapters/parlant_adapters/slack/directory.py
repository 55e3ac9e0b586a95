"""Look-ups of people, channels and user groups, remembered for a few minutes."""

import asyncio
import logging
import time
from typing import Any

from parlant_adapters.slack.api import Api, Json, Refused
from parlant_core import SetupError

logger = logging.getLogger(__name__)

_FRESH_SECONDS = 300
_LOOKUP_SECONDS = 3
_MAX_ENTRIES = 10_000


class Directory:
    def __init__(self, api: Api, operators: frozenset[str]) -> None:
        self._api = api
        self._operators = operators
        self._groups = sorted(id for id in operators if id.startswith("S"))
        self._known: dict[str, tuple[float, Any]] = {}

    async def load_operators(self) -> None:
        """Read every group once, so that a later outage cannot make an operator a customer."""
        for group in self._groups:
            try:
                answer = await self._api.read("usergroups.users.list", usergroup=group)
            except Refused as error:
                raise SetupError(f"The operator group {group} cannot be read. {error}") from None
            self._remember(group, answer["users"], _FRESH_SECONDS)

    async def is_operator(self, user: str) -> bool:
        for group in self._groups:
            if user in await self._look_up("usergroups.users.list", "usergroup", group, "users"):
                return True
        return user in self._operators

    async def user_name(self, id: str) -> str:
        user = await self._user(id)
        profile = user.get("profile") or {}
        return str(profile.get("display_name") or user.get("real_name") or user.get("name") or id)

    async def user_homes(self, id: str) -> set[str | None]:
        """The user's workspace and, on Enterprise Grid, their organisation and other workspaces."""
        user = await self._user(id)
        grid = user.get("enterprise_user") or {}
        return {user.get("team_id"), grid.get("enterprise_id"), *grid.get("teams", ())}

    async def channel_name(self, id: str) -> str:
        channel = await self._look_up("conversations.info", "channel", id, "channel")
        # Slack hides a private channel's name from non-members, and so do we.
        return id if channel.get("is_private") else str(channel.get("name") or id)

    async def _user(self, id: str) -> Json:
        user: Json = await self._look_up("users.info", "user", id, "user")
        return user

    async def _look_up(self, method: str, argument: str, id: str, field: str) -> Any:
        """The fresh value; failing that the last one; failing that an empty one."""
        expires, value = self._known.get(id, (0, {}))
        if time.monotonic() < expires:
            return value
        try:
            async with asyncio.timeout(_LOOKUP_SECONDS):
                arguments: Json = {argument: id}
                value = (await self._api.read(method, **arguments))[field] or {}
        except Exception as error:
            logger.warning("Could not look up %s in Slack: %r", id, error)
            self._remember(id, value, 30)
        else:
            self._remember(id, value, _FRESH_SECONDS)
        return value

    def _remember(self, id: str, value: Any, seconds: float) -> None:
        if len(self._known) >= _MAX_ENTRIES:
            self._known = {group: self._known[group] for group in self._groups}
        self._known[id] = (time.monotonic() + seconds, value)
