"""A Discord on loopback, for unmodified discord.py: REST, gateway and file host.

    async with fake_discord() as discord:
        channel = DiscordChannel(discord.token)
        ...
        question = discord.say(discord.general, discord.user("Ana"), f"{discord.mention} Hello")
        discord.texts(question["id"])      # what the bot has written in the new thread

`discord.rest` injects faults and records requests; `discord.gateway` drops sockets. For a program
in another process, run `python -m tests.discord.launch <discord.url> <program>`.
"""

from contextlib import asynccontextmanager, contextmanager
from unittest.mock import patch

import discord
import yarl
from aiohttp import web

from tests.discord.fake.gateway import Gateway
from tests.discord.fake.rest import Rest
from tests.discord.fake.world import World


@contextmanager
def pointed_at(url):
    """discord.py's addresses are process-wide, so enter this before any client connects."""
    address = yarl.URL(url)
    assert address.host == "127.0.0.1"
    gateway = address.with_scheme("ws") / "gateway"
    with (
        patch.object(discord.http.Route, "BASE", f"{url}/api/v10"),
        patch.object(discord.gateway.DiscordWebSocket, "DEFAULT_GATEWAY", gateway),
        patch.object(discord.Asset, "BASE", f"{url}/cdn"),
    ):
        yield


@asynccontextmanager
async def fake_discord(time_scale=0.05, **ids):
    """`time_scale` shortens the rate limits' windows; 1 is Discord's own pace."""
    world = World(**ids)
    world.gateway = Gateway(world)
    world.rest = Rest(world, time_scale)
    app = web.Application(client_max_size=64 * 2**20)
    app.router.add_get("/gateway", world.gateway.serve)
    world.rest.mount(app)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    world.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    try:
        with pointed_at(world.url):
            yield world
    finally:
        await runner.cleanup()
