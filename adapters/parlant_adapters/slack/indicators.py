"""Signs of life: a status while the agent works, a tick for a command. None may fail a turn."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from parlant_adapters.slack.api import Api
from parlant_core.channels import Address

logger = logging.getLogger(__name__)

_CALL_SECONDS = 5


async def confirm(api: Api, channel: str, ts: str) -> None:
    name = "white_check_mark"
    if not await _try(api, "reactions.add", channel=channel, timestamp=ts, name=name):
        logger.warning("Could not tick a command in Slack; does the app have reactions:write?")


@asynccontextmanager
async def working(api: Api, address: Address, *, is_agent: bool) -> AsyncIterator[None]:
    finished = asyncio.Event()
    # Not cancelled at the end: a call cut short could still land, and stay for good.
    task = asyncio.create_task(_show_until(finished, api, address, is_agent))
    try:
        yield
    finally:
        finished.set()
        await task


async def _show_until(finished: asyncio.Event, api: Api, address: Address, is_agent: bool) -> None:
    """A status, which only agent apps can set and only in a thread; otherwise a reaction."""
    channel, thread_ts = address["channel"], address.get("thread_ts")

    async def set_status(status: str) -> bool:
        method = "agents.sessions.setStatus"
        return await _try(api, method, channel_id=channel, thread_ts=thread_ts, status=status)

    if is_agent and thread_ts and await set_status("processing"):
        await finished.wait()
        await set_status("active")
    elif ts := address.get("ts"):
        await _try(api, "reactions.add", channel=channel, timestamp=ts, name="eyes")
        await finished.wait()
        await _try(api, "reactions.remove", channel=channel, timestamp=ts, name="eyes")


async def _try(api: Api, method: str, **arguments: str) -> bool:
    try:
        async with asyncio.timeout(_CALL_SECONDS):
            await api.write(method, **arguments)
    except Exception as error:
        logger.debug("%s failed: %r", method, error)
        return False
    return True
