"""The other side of a webhook channel, signing and verifying with the standard's own library."""

import base64
import io
import json
import uuid
from collections import deque
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

import aiohttp
from aiohttp import web
from standardwebhooks import Webhook, WebhookVerificationError

from parlant_adapters.webhook import WebhookChannel
from parlant_core.testing import Fault
from tests.support.model_server import web_server

SECRET = "whsec_" + base64.b64encode(b"the secret that both sides share").decode()
OTHER_SECRET = "whsec_" + base64.b64encode(b"a secret that only one side has").decode()


def message(text="Hello", author="ann", **fields):
    data = {"thread": f"chat-{author}", "author": {"id": author}, "text": text}
    return {"type": "message.created", "data": data | fields}


def signed(body, id="m1", secret=SECRET, age=0):
    at = datetime.now(UTC) - timedelta(seconds=age)
    return {
        "webhook-id": id,
        "webhook-timestamp": str(int(at.timestamp())),
        "webhook-signature": Webhook(secret).sign(id, at, body),
    }


class Peer:
    def __init__(self, http):
        self.http = http
        self.url = self.server_url = None
        self.secret = SECRET
        self.attempts = []
        """The path, headers and body of every request."""
        self.events = {}
        """The accepted events, by webhook-id."""
        self.faults = deque()
        """For the next requests: a response to give, or a lost request or response."""
        self.on_event = lambda event: None

    def channel(self, **options):
        return WebhookChannel(**{"secret": SECRET, "reply_url": f"{self.url}/hook"} | options)

    def data(self, type="reply.created"):
        return [event["data"] for event in self.events.values() if event["type"] == type]

    async def post(self, event, id=None):
        body = event if isinstance(event, bytes) else json.dumps(event).encode()
        return await self.post_raw(body, signed(body, id or uuid.uuid4().hex))

    async def post_raw(self, body, headers):
        url = f"{self.server_url}/channels/webhook/events"
        async with self.http.post(url, data=io.BytesIO(body), headers=headers) as response:
            return response.status, await response.json()

    async def receive(self, request):
        body, headers = await request.read(), dict(request.headers)
        self.attempts.append((request.path, headers, body))
        fault = self.faults.popleft() if self.faults else None
        if isinstance(fault, web.Response):
            return fault
        try:
            event = Webhook(self.secret).verify(body, headers)
        except WebhookVerificationError:
            return web.Response(status=401)
        if fault != Fault.LOST_REQUEST:
            self.events.setdefault(headers["webhook-id"], event)
            self.on_event(event)
        if fault:
            request.transport.abort()
        return web.Response(status=204)


@asynccontextmanager
async def webhook_peer():
    async with aiohttp.ClientSession() as http:
        peer = Peer(http)
        async with web_server([web.route("*", "/{path:.*}", peer.receive)]) as peer.url:
            yield peer
