"""A user's program, run in this process and configured by the environment alone."""

import asyncio
import logging
import runpy
from contextlib import asynccontextmanager, suppress

from parlant_adapters.cli.demo.mail_host import SERVER_ID
from parlant_core.testing import eventually


def email_settings(host):
    login = ("address", "password", "imap_url", "smtp_url")
    settings = {f"EMAIL_{name.upper()}": getattr(host, name) for name in login}
    return settings | {"EMAIL_TRUSTED_AUTHSERV_ID": SERVER_ID, "EMAIL_SETTLE_SECONDS": "0"}


def model_settings(url):
    return {"PARLANT_MODEL": "test", "PARLANT_MODEL_URL": url}


@asynccontextmanager
async def running_program(path, channels, caplog):
    """Yields the program's globals once that many channels are listening."""
    caplog.set_level(logging.INFO, "parlant_core")
    program = runpy.run_path(str(path))
    task = asyncio.create_task(program["main"]())
    try:
        await eventually(lambda: task.done() or caplog.text.count("is listening") >= channels, 60)
        assert not task.done(), task.result()
        yield program
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task
