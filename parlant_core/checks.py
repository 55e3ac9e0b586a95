"""Trying the server's own settings, as a channel's `check` tries the channel's."""

import asyncio
import os
import time
from contextlib import AsyncExitStack

from mapping_store import Database
from parlant_core.api.access import require_key_beyond_loopback
from parlant_core.channels.capabilities import Finding
from parlant_core.channels.inbox import oversize
from parlant_core.errors import SetupError, StoreError
from parlant_core.inspection import NoStore, open_records
from parlant_core.models.chat import ChatMessage, ModelError, ModelRequest, ToolSpec
from parlant_core.models.routing import ModelFactory, main_model
from parlant_core.settings import LogSettings, ServerSettings

__all__ = ["check_database", "check_model", "load_server_settings", "oversize"]

# A local server may have to load the model first.
_MODEL_SECONDS = 120
# It offers a tool, since some endpoints refuse every request that does.
_PROBE = ModelRequest(
    route="react",
    instructions=["Answer in one word."],
    messages=[ChatMessage("user", "Say OK.")],
    tools=[ToolSpec("wait", "Does nothing.", {"type": "object", "properties": {}})],
    max_tokens=16,
)


def load_server_settings() -> ServerSettings:
    """Raises the `SetupError` that a server would."""
    settings = ServerSettings.load()
    LogSettings.load()
    require_key_beyond_loopback(settings)
    return settings


async def check_model(settings: ServerSettings) -> list[Finding]:
    """Makes one small request."""
    fix = "PARLANT_MODEL and the provider's API key"
    if settings.model_url:
        fix = "that its server runs, and PARLANT_MODEL_URL, PARLANT_MODEL and PARLANT_MODEL_API_KEY"
    try:
        async with AsyncExitStack() as resources:
            models = await ModelFactory(resources).build(main_model(settings))
            if not models:
                return [Finding(True, "canned: no language model, only prepared answers.")]
            started = time.monotonic()
            await asyncio.wait_for(models[0].complete(_PROBE), _MODEL_SECONDS)
            seconds = time.monotonic() - started
            return [Finding(True, f"{models[0].name} answered in {seconds:.1f} s.")]
    except SetupError as error:
        return [Finding(False, str(error))]
    except ModelError as error:
        return [Finding(False, f"{str(error).rstrip('.')}. Check {fix}.")]
    except TimeoutError:
        return [Finding(False, f"No answer came in {_MODEL_SECONDS} seconds. Check {fix}.")]


async def check_database(settings: ServerSettings) -> list[Finding]:
    """Works beside a running server, and creates nothing."""
    try:
        async with open_records() as records:
            stuck = [await records.list_outbox(1, state=state) for state in ("failed", "parked")]
    except NoStore:
        return [_can_be_created(Database(settings.database_url.get_secret_value()))]
    except SetupError as error:
        return [Finding(False, str(error))]
    except StoreError as error:
        return [Finding(False, f"{str(error).strip()} (check PARLANT_DATABASE_URL)")]
    findings = [Finding(True, "The store can be read.")]
    if any(stuck):
        findings.append(Finding(False, "Some replies did not go out: parlant-channels outbox"))
    return findings


def _can_be_created(database: Database) -> Finding:
    if not database.url_file:
        return Finding(True, "Logged in to PostgreSQL. The first start creates the tables.")
    folder = database.folder
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK):
        return Finding(True, f"The first start creates the store in {folder}.")
    return Finding(False, f"{nearest} is not a folder you can write to. Set PARLANT_DATABASE_URL.")
