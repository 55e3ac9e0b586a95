"""The receiving side of the channel, for as long as one `listen` lasts."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from parlant_adapters.slack.api import Api, BadToken, Json, Refused
from parlant_adapters.slack.catch_up import CatchUp
from parlant_adapters.slack.checks import scope_finding
from parlant_adapters.slack.directory import Directory
from parlant_adapters.slack.installation import Installation
from parlant_adapters.slack.intake import Intake
from parlant_adapters.slack.settings import Policy
from parlant_core import SetupError
from parlant_core.channels import Inbox

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Receiver:
    me: Installation
    intake: Intake
    catch_up: CatchUp

    async def store(self, payload: Json) -> None:
        """Return when the payload may be acknowledged."""
        event = payload.get("event")
        if not isinstance(event, dict) or not self.me.is_recipient(payload):
            return
        if message := await self.intake.screen(event):
            await self.catch_up.arrivals.add(message)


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
    catch_up = CatchUp(api, policy, intake, inbox)
    try:
        await catch_up.start()
        yield Receiver(me, intake, catch_up)
    finally:
        await catch_up.arrivals.stop()
