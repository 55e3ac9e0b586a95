import uuid
from contextlib import asynccontextmanager

from aiohttp import web

from parlant_core.testing import ChannelContract, Driver, Fault
from tests.webhook.peer import message, webhook_peer


class WebhookDriver(Driver):
    keeps_unread = False

    def __init__(self, peer):
        self.peer = peer

    def channel(self):
        return self.peer.channel()

    async def say(self, person, text):
        sent = message(text, person), uuid.uuid4().hex
        await self.redeliver(sent)
        return sent

    async def redeliver(self, sent):
        self.peer.server_url = self.server_url
        status, _ = await self.peer.post(*sent)
        assert status == 200

    def replies(self, person):
        return [data["text"] for data in self.peer.data() if data["recipient"] == person]

    def fail_next_send(self, fault):
        status = {Fault.BUSY: 429, Fault.REFUSED: 422}.get(fault)
        self.peer.faults.append(web.Response(status=status) if status else fault)


class TestWebhook(ChannelContract):
    @asynccontextmanager
    async def driver(self):
        async with webhook_peer() as peer:
            yield WebhookDriver(peer)
        assert not peer.faults
