"""How the fake Slack delivers events: over a socket or by signed POST, with its deadline."""

import asyncio
import hashlib
import hmac
import json
import time
import uuid

import aiohttp
from aiohttp import web

SIGNING_SECRET = "fake-signing-secret"
ACK_SECONDS = 3


def signed(body, secret=SIGNING_SECRET, age=0):
    """The headers that Slack sends with this body."""
    timestamp = str(int(time.time() - age))
    mac = hmac.new(secret.encode(), f"v0:{timestamp}:".encode() + body, hashlib.sha256)
    return {
        "content-type": "application/json",
        "x-slack-request-timestamp": timestamp,
        "x-slack-signature": f"v0={mac.hexdigest()}",
    }


class Events:
    def __init__(self):
        self.request_url = None
        """Set it to have events POSTed. Otherwise they go to the newest socket."""
        self.sockets = []
        self.connections = 0
        self._tickets = set()
        self._transports = {}
        self._acks = {}
        self._http = aiohttp.ClientSession()

    def issue_socket_url(self, origin):
        self._tickets.add(ticket := uuid.uuid4().hex)
        return f"{origin.replace('http', 'ws', 1)}/link?ticket={ticket}"

    async def serve_socket(self, request):
        if request.query.get("ticket") not in self._tickets:
            raise web.HTTPUnauthorized
        self._tickets.remove(request.query["ticket"])
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        self.sockets.append(socket)
        self._transports[socket] = request.transport
        try:
            await socket.send_json({"type": "hello", "num_connections": len(self.sockets)})
            self.connections += 1
            async for frame in socket:
                ack = self._acks.get(frame.json()["envelope_id"])
                if ack and not ack.done():
                    ack.set_result(True)
        finally:
            self.sockets.remove(socket)
        return socket

    async def deliver(self, payload, retry=0):
        """Send a payload once. True if it is acknowledged in time."""
        try:
            async with asyncio.timeout(ACK_SECONDS):
                if self.request_url:
                    return await self._post(payload, retry)
                return bool(self.sockets) and await self._send(payload, retry)
        except (TimeoutError, ConnectionError, aiohttp.ClientError):
            return False

    async def _post(self, payload, retry):
        body = json.dumps(payload).encode()
        headers = signed(body) | ({"x-slack-retry-num": str(retry)} if retry else {})
        async with self._http.post(self.request_url, data=body, headers=headers) as response:
            return response.status == 200

    async def _send(self, payload, retry):
        id = uuid.uuid4().hex
        kind = "events_api" if "event" in payload else "interactive"
        self._acks[id] = asyncio.get_running_loop().create_future()
        envelope = {"type": kind, "envelope_id": id, "payload": payload, "retry_attempt": retry}
        try:
            await self.sockets[-1].send_json(envelope)
            return await self._acks[id]
        finally:
            del self._acks[id]

    async def disconnect(self, reason="refresh_requested"):
        """Ask the app to go, as Slack does every few hours."""
        for socket in list(self.sockets):
            await socket.send_json({"type": "disconnect", "reason": reason})

    def drop(self):
        """Cut every socket without a closing frame."""
        for socket in self.sockets:
            self._transports[socket].abort()

    async def close(self):
        self.drop()
        await self._http.close()
