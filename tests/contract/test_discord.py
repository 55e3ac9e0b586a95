from contextlib import asynccontextmanager

import pytest

from parlant_adapters.discord import DiscordChannel, connection
from parlant_core import Pacing
from parlant_core.testing import ChannelContract, Driver, Fault, eventually
from tests.discord.fake import fake_discord


class DiscordDriver(Driver):
    """Each person mentions the bot in a shared channel, and goes on in the thread that it opens."""

    def __init__(self, discord):
        self.discord = discord
        self.openings = {}
        self.faults = []

    def channel(self):
        return DiscordChannel(self.discord.token, pacing=Pacing(edit_seconds=0.05))

    async def say(self, person, text):
        discord = self.discord
        if opening := self.openings.get(person):
            await eventually(lambda: opening["id"] in discord.channels)
            return discord.say(opening["id"], opening["author"], text)
        text = f"{discord.mention} {text}"
        self.openings[person] = discord.say(discord.general, discord.user(person), text)
        return self.openings[person]

    async def redeliver(self, message):
        self.discord.announce(message)

    def replies(self, person):
        return self.discord.texts(self.openings[person]["id"])

    def fail_next_send(self, fault):
        rest, send = self.discord.rest, "create_message"
        arrange = {
            Fault.BUSY: lambda: rest.fail(send, 429, retry_after=0.05),
            Fault.REFUSED: lambda: rest.fail(send, 403, 50013),
            Fault.LOST_REQUEST: lambda: rest.fail(send, 503),
            Fault.LOST_RESPONSE: lambda: rest.lose_response(send),
        }
        self.faults.append(arrange[fault]())


class TestDiscord(ChannelContract):
    @pytest.fixture(autouse=True)
    def quick_logins(self, monkeypatch):
        monkeypatch.setattr(connection, "IDENTIFY_SECONDS", 0.02)

    @asynccontextmanager
    async def driver(self):
        async with fake_discord() as discord:
            yield (driver := DiscordDriver(discord))
        assert all(fault.hit.is_set() for fault in driver.faults)
