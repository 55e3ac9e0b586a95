import asyncio
import logging

import pytest
from typer.testing import CliRunner

from parlant_adapters.cli import app


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    logging.getLogger("dotenv").setLevel(logging.NOTSET)


@pytest.fixture
def cli():
    """Runs a command on a thread, so that this loop's servers can answer it."""

    async def run(*arguments):
        arguments = [*map(str, arguments)]
        result = await asyncio.to_thread(CliRunner().invoke, app, arguments, catch_exceptions=False)
        return result.exit_code, result.output

    return run


@pytest.fixture
def write_env(tmp_path):
    def write(settings, encoding="utf-8", newline="\n"):
        text = "".join(f"{name}={value!r}\n" for name, value in settings.items())
        (tmp_path / ".env").write_text(text, encoding, newline=newline)

    return write


@pytest.fixture
async def host():
    from tests.email.hosts import FaultyHost

    async with FaultyHost() as host:
        yield host
