"""The fake's gateway: sessions, replay on resume, close codes and the identify allowance."""

import asyncio
import json
from contextlib import suppress

from aiohttp import WSMsgType, web

_DISPATCH, _HEARTBEAT, _IDENTIFY, _RESUME, _INVALID_SESSION, _HELLO, _ACK = 0, 1, 2, 6, 9, 10, 11
_MESSAGE_CONTENT = 1 << 15


class Gateway:
    def __init__(self, world):
        self._world = world
        self._session = None
        self._frames = []
        self._outgoing = self._socket = self._transport = None
        self.identifies = self.resumes = 0
        self.intents = None
        self.identifies_left, self.allowance_resets_in = 1000, 86_400.0
        self.ends_new_sessions = False
        self.is_open = asyncio.Event()
        """Clear it to keep new connections waiting."""
        self.is_open.set()

    @property
    def is_connected(self):
        return self._outgoing is not None

    def emit(self, event, payload):
        """Without a session the event is lost; without a socket it waits for a resume."""
        if self._session:
            frame = {"op": _DISPATCH, "t": event, "s": len(self._frames) + 1, "d": payload}
            self._frames.append(json.dumps(frame))
            if self._outgoing:
                self._outgoing.put_nowait(self._frames[-1])

    def drop(self, resumable=True):
        """Cut the connection without a close frame."""
        self._outgoing = None
        if not resumable:
            self._session = None
        self._transport.abort()

    async def close(self, code):
        await self._socket.close(code=code)

    async def serve(self, request):
        await self.is_open.wait()
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        outgoing = asyncio.Queue()
        writer = asyncio.create_task(self._write(socket, outgoing))
        outgoing.put_nowait(json.dumps({"op": _HELLO, "d": {"heartbeat_interval": 41250}}))
        try:
            async for frame in socket:
                if frame.type != WSMsgType.TEXT:
                    break
                op, data = frame.json()["op"], frame.json()["d"]
                if op == _HEARTBEAT:
                    outgoing.put_nowait(json.dumps({"op": _ACK}))
                elif op in (_IDENTIFY, _RESUME):
                    self._socket, self._transport = socket, request.transport
                    begin = self._identify if op == _IDENTIFY else self._resume
                    if code := begin(data, outgoing):
                        await socket.close(code=code)
        finally:
            writer.cancel()
            if self._outgoing is outgoing:
                self._outgoing = None
                if socket.close_code == 1000:
                    self._session = None
        return socket

    async def _write(self, socket, outgoing):
        with suppress(ConnectionError):
            while True:
                await socket.send_str(await outgoing.get())

    def _identify(self, data, outgoing):
        world = self._world
        self.identifies += 1
        self.identifies_left -= 1
        self.intents = data["intents"]
        if self.identifies_left < 0:
            world.token = "reset-by-discord"
        if data["token"] != world.token:
            return 4004
        if self.intents & _MESSAGE_CONTENT and not world.has_content_intent:
            return 4014
        if self.ends_new_sessions:
            return self._invalidate(outgoing)
        self._session, self._frames, self._outgoing = world.new_id(), [], outgoing
        ready = {
            "user": world.bot,
            "guilds": [{"id": world.server, "unavailable": True}],
            "session_id": self._session,
            "resume_gateway_url": f"{world.url.replace('http', 'ws')}/gateway",
        }
        self.emit("READY", ready)
        return self.emit("GUILD_CREATE", world.server_payload())

    def _resume(self, data, outgoing):
        if data["token"] != self._world.token:
            return 4004
        if not self._session or data["session_id"] != self._session:
            return self._invalidate(outgoing)
        self.resumes += 1
        self._outgoing = outgoing
        for frame in self._frames[data["seq"] :]:
            outgoing.put_nowait(frame)
        return self.emit("RESUMED", {})

    def _invalidate(self, outgoing):
        outgoing.put_nowait(json.dumps({"op": _INVALID_SESSION, "d": False}))
