from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from tests.email.hosts import FaultyHost
from tests.slack.fake_slack import fake_slack
from tests.slack.fake_workspace import TEAM
from tests.support.model_server import model_server
from tests.support.programs import email_settings, model_settings, running_program

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
async def host():
    async with FaultyHost() as host:
        yield host


@pytest.fixture
async def slack():
    async with fake_slack() as slack:
        yield slack


@pytest.fixture
def example(host, slack, tmp_path, monkeypatch, caplog):
    @asynccontextmanager
    async def run(name, model, channels):
        monkeypatch.chdir(tmp_path)
        async with model_server(model) as url:
            settings = email_settings(host) | slack.env | model_settings(url)
            settings |= {"PARLANT_PORT": "0", "SLACK_HANDOFF_CHANNEL": TEAM}
            for variable, value in settings.items():
                monkeypatch.setenv(variable, value)
            async with running_program(EXAMPLES / name, channels, caplog) as program:
                yield program

    return run
