"""A channel process's parts, and a proxy through which a test can break its connection."""

import asyncio
from contextlib import asynccontextmanager

import aiohttp
from aiohttp import web

import parlant_core as p
from parlant_core.testing import eventually
from tests.support.model_server import web_server


@asynccontextmanager
async def relaying(folder, url, channel, *, team=None, key=None, stall_seconds=120, **options):
    """Opening the same folder again is a restart."""
    database = f"sqlite:///{folder}/channels.db"
    async with p.RemoteServer(url, key, database, port=0, stall_seconds=stall_seconds) as remote:
        options = {"agent": "support"} | options
        destination = p.Destination(team.name, "team-room") if team else None
        await remote.add_channel(channel, handoff_to=destination, **options)
        if team:
            await remote.add_channel(team, **options)
        await remote.start()
        await remote.connected(channel)
        yield remote
        await remote.stop()


async def only_session(api):
    """The path of the server's one session, once there is one."""
    [session] = await eventually(lambda: api.read("/sessions"))
    return f"/sessions/{session['id']}"


async def in_mode(api, session, mode):
    async def reached():
        return (await api.read(session))["mode"] == mode

    await eventually(reached)


async def holds(api, session, *texts):
    async def reached():
        return await api.texts(session) == list(texts)

    await eventually(reached)


class Proxy:
    def __init__(self, target, client):
        self.target, self._client = target, client
        self.log, self.open, self.refused = [], [], 0
        self.down_with = None
        """A status with which to answer everything."""
        self.refused_method = None
        self.lose_posts = 0
        """How many posted events reach the server and get no answer."""
        self.reading = asyncio.Event()
        """While it is clear, reads of a session's log wait."""
        self.reading.set()

    async def handle(self, request):
        self.open.append(request.path)
        try:
            return await self._forward(request)
        except (aiohttp.ClientError, ConnectionError):
            self.refused += 1
            return web.Response(status=502)
        finally:
            self.open.remove(request.path)

    async def _forward(self, request):
        if self.down_with:
            self.refused += 1
            return web.Response(status=self.down_with, text=f"No route to {request.path}")
        if request.method == self.refused_method:
            return web.Response(status=503)
        call = request.method, request.path.rpartition("/")[2]
        self.log.append(call)
        if call == ("GET", "events"):
            await self.reading.wait()
        headers = {k: v for k, v in request.headers.items() if k.lower() != "host"}
        async with self._client.request(
            request.method,
            self.target + request.raw_path,
            data=await request.read(),
            headers=headers,
        ) as answer:
            body = await answer.read()
        if call == ("POST", "events") and self.lose_posts and request.transport:
            self.lose_posts -= 1
            request.transport.close()
        kept = {k: v for k, v in answer.headers.items() if k.lower() != "transfer-encoding"}
        return web.Response(status=answer.status, body=body, headers=kept)


@asynccontextmanager
async def proxy_to(target):
    async with aiohttp.ClientSession() as client:
        proxy = Proxy(target, client)
        async with web_server([web.route("*", "/{path:.*}", proxy.handle)]) as proxy.url:
            yield proxy
