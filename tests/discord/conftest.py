from functools import partial

import pytest

from parlant_adapters.discord import DiscordChannel, connection, retry
from tests.discord.fake import fake_discord
from tests.discord.harness import running


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(connection, "IDENTIFY_SECONDS", 0.02)
    monkeypatch.setattr(retry, "FIRST_PAUSE_SECONDS", 0.01)


@pytest.fixture
async def discord():
    async with fake_discord() as discord:
        yield discord
    assert discord.pings == discord.previews == []


@pytest.fixture
def ana(discord):
    return discord.user("Ana")


@pytest.fixture
def start(discord, tmp_path):
    """Each use is one run of the same program, on the same database."""
    return partial(running, discord, tmp_path)


@pytest.fixture
async def bot(start):
    async with start() as bot:
        yield bot


@pytest.fixture
async def channel(discord):
    """A channel that is not listening."""
    channel = DiscordChannel(discord.token)
    yield channel
    await channel.close()
