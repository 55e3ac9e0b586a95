"""Puts a mailbox in front of an agent on another server: ours, or stock Parlant 3.

Set PARLANT_REMOTE_URL, EMAIL_ADDRESS and EMAIL_PASSWORD: see docs/remote.md.
"""

import asyncio

import parlant_core as p
from parlant_adapters.email import EmailChannel


async def main() -> None:
    async with p.RemoteServer() as remote:
        await remote.add_channel(EmailChannel.from_env(), agent="support")


asyncio.run(main())
