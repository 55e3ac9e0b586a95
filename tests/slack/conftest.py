from functools import partial

import pytest

from tests.slack.bot import running
from tests.slack.fake_slack import fake_slack


@pytest.fixture
async def slack():
    async with fake_slack() as slack:
        yield slack
    assert not slack.pings
    assert not slack.unfurls
    assert not slack.early_calls


@pytest.fixture
def run(slack, tmp_path):
    """Starts the bot. A second call is a restart on the same database."""
    return partial(running, slack, tmp_path)


@pytest.fixture
async def channel(slack):
    """A channel with no server round it."""
    channel = slack.channel()
    yield channel
    await channel.close()
