"""The hourly pruning of the store."""

import asyncio

from mapping_store import Database, pruning
from parlant_core import backoff

_EVERY_SECONDS = 3600


async def keep_house(database: Database, retention_days: float | None) -> None:
    while True:
        more = await backoff.insist(lambda: database.run(pruning.prune, retention_days))
        await asyncio.sleep(0.01 if more else _EVERY_SECONDS)
