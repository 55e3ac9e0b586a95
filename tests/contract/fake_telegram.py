"""The three Bot API methods that the Telegram example calls, on loopback."""

import asyncio
import itertools
from collections import defaultdict, deque
from contextlib import asynccontextmanager, suppress

from aiohttp import web

from parlant_core.testing import Fault
from tests.support.model_server import web_server

TOKEN = "1234:fake-bot-token"


class FakeTelegram:
    def __init__(self):
        self.url = None
        self.unconfirmed = []
        self.sent = []
        self.faults = deque()
        self._update_ids = itertools.count(500)
        # Message ids are unique only within a chat.
        self._message_ids = defaultdict(lambda: itertools.count(1))
        self._arrived = asyncio.Event()

    def write(self, user_id, name="Ann", chat=None, **content):
        chat = chat or {"id": user_id, "type": "private"}
        sender = {"id": user_id, "is_bot": False, "first_name": name}
        message = {"message_id": next(self._message_ids[chat["id"]]), "from": sender, "chat": chat}
        self.offer(message | content)
        return message | content

    def offer(self, message, kind="message"):
        self.unconfirmed.append({"update_id": next(self._update_ids), kind: message})
        self._arrived.set()

    def texts(self, chat_id):
        return [message["text"] for message in self.sent if message["chat_id"] == chat_id]

    async def serve(self, request):
        if request.match_info["token"] != TOKEN:
            return _error(401, "Unauthorized")
        match request.match_info["method"]:
            case "getMe":
                return _result({"id": 1234, "is_bot": True, "first_name": "Guide"})
            case "getUpdates":
                return _result(await self._updates(**await request.json()))
            case "sendMessage":
                return self._send(await request.json(), request.transport)
        return _error(404, "Not Found")

    async def _updates(self, offset=0, timeout=0):
        self.unconfirmed = [update for update in self.unconfirmed if update["update_id"] >= offset]
        if not self.unconfirmed:
            self._arrived.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._arrived.wait(), timeout)
        return self.unconfirmed[:100]

    def _send(self, message, transport):
        fault = self.faults.popleft() if self.faults else None
        if fault == Fault.BUSY:
            return _error(429, "Too Many Requests: retry after 1", parameters={"retry_after": 1})
        if fault == Fault.REFUSED:
            return _error(403, "Forbidden: bot was blocked by the user")
        if fault == Fault.LOST_REQUEST:
            return web.Response(status=502, text="<h1>Bad Gateway</h1>")
        if len(message["text"].encode("utf-16-le")) > 2 * 4096:
            return _error(400, "Bad Request: message is too long")
        self.sent.append(message)
        if fault == Fault.LOST_RESPONSE:
            transport.abort()
        return _result({"message_id": next(self._message_ids[message["chat_id"]])})


def _result(value):
    return web.json_response({"ok": True, "result": value})


def _error(code, description, **more):
    body = {"ok": False, "error_code": code, "description": description, **more}
    return web.json_response(body, status=code)


@asynccontextmanager
async def fake_telegram():
    telegram = FakeTelegram()
    async with web_server([web.post("/bot{token}/{method}", telegram.serve)]) as telegram.url:
        yield telegram
