"""`copy-store`."""

from parlant_adapters.cli.output import say
from parlant_core import copy_store


async def copy(source_url: str, target_url: str) -> None:
    counts = await copy_store(source_url, target_url)
    for table, rows in counts.items():
        if rows:
            say(f"{rows:>11,}  {table}")
    say(f"Copied {sum(counts.values()):,} rows. Now set PARLANT_DATABASE_URL to the target.")
