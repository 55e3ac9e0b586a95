"""The receiving side of the channel, in the process that listens and in those that do not."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from parlant_adapters.slack.api import Api, BadToken, Json, Refused
from parlant_adapters.slack.arrivals import leave_waiting
from parlant_adapters.slack.catch_up import CatchUp
from parlant_adapters.slack.checks import scope_finding
from parlant_adapters.slack.directory import Directory
from parlant_adapters.slack.installation import Installation
from parlant_adapters.slack.intake import Intake
from parlant_adapters.slack.messages import Message
from parlant_adapters.slack.progress import Progress
from parlant_adapters.slack.settings import Policy
from parlant_core import SetupError
from parlant_core.channels import Inbox

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Receiver:
    me: Installation
    intake: Intake
    catch_up: CatchUp

    async def store(self, payload: Json, *, has_peers: bool) -> None:
        """Return when the payload may be acknowledged."""
        if message := await _message_in(payload, self.me, self.intake):
            if has_peers:
                # What another process took a moment ago may be earlier in the same thread.
                await self.catch_up.arrivals.resume()
            await self.catch_up.arrivals.add(message)


class Standby:
    """Leaves messages for the listening process, which alone can keep a thread in order."""

    def __init__(self, api: Api, policy: Policy) -> None:
        self._api = api
        self._policy = policy
        self._me: Installation | None = None

    async def store(self, payload: Json, inbox: Inbox) -> None:
        me = self._me = self._me or await Installation.fetch(self._api)
        directory = Directory(self._api, self._policy.operators)
        intake = Intake(self._api, me, self._policy, directory, inbox)
        if message := await _message_in(payload, me, intake):
            await leave_waiting(intake, inbox, message)


async def _message_in(payload: Json, me: Installation, intake: Intake) -> Message | None:
    event = payload.get("event")
    if isinstance(event, dict) and me.is_recipient(payload):
        return await intake.screen(event)
    return None


@asynccontextmanager
async def receiving(api: Api, policy: Policy, inbox: Inbox) -> AsyncIterator[Receiver]:
    try:
        me = await Installation.fetch(api)
    except (BadToken, Refused) as error:
        raise SetupError(str(error)) from None
    if "chat:write" in me.missing_scopes:
        raise SetupError(scope_finding(me).text)
    if me.missing_scopes:
        logger.warning("%s", scope_finding(me).text)
    directory = Directory(api, policy.operators)
    await directory.load_operators()
    intake = Intake(api, me, policy, directory, inbox)
    catch_up = CatchUp(api, policy, intake, inbox, await Progress.load(inbox))
    try:
        await catch_up.arrivals.resume()
        yield Receiver(me, intake, catch_up)
    finally:
        await catch_up.arrivals.stop()
