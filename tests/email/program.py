"""examples/email_inbox.py as a process of its own."""

import asyncio
import os
import sys
from contextlib import asynccontextmanager
from pathlib import Path

from parlant_adapters.cli.demo.mail_host import SERVER_ID
from parlant_core.testing import eventually

EXAMPLE = Path(__file__).parents[2] / "examples" / "email_inbox.py"


@asynccontextmanager
async def running_example(folder, model_url, **email_settings):
    """Yields once the mailbox is being watched, and kills what is still running at the end."""
    settings = {"trusted_authserv_id": SERVER_ID, "settle_seconds": 0} | email_settings
    environment = {f"EMAIL_{name.upper()}": str(value) for name, value in settings.items()}
    environment |= {"PARLANT_PORT": "0", "PARLANT_MODEL": "test", "PARLANT_MODEL_URL": model_url}
    log = folder / "example.log"
    with log.open("w") as output:
        process = await asyncio.create_subprocess_exec(
            sys.executable,
            EXAMPLE,
            cwd=folder,
            env=os.environ | environment,
            stdout=output,
            stderr=output,
        )

    def listening():
        assert process.returncode is None, log.read_text()
        return "is listening" in log.read_text()

    try:
        await eventually(listening, timeout=60)
        yield process
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()
