"""A server with stock Parlant's calls, whose turns the test writes event by event."""

import asyncio
import itertools
from contextlib import asynccontextmanager

from aiohttp import web

from parlant_core.testing import eventually
from tests.support.model_server import web_server


class FakeStock:
    def __init__(self):
        self.id, self.mode, self.events, self.posts = None, "auto", [], []
        self._ids = itertools.count()

    def add(self, source, kind, data, trace="<main>", metadata=None):
        event = {"source": source, "kind": kind, "data": data, "trace_id": trace}
        self.events.append(event | {"offset": len(self.events), "metadata": metadata or {}})
        return self.events[-1]

    def turn(self, trace, *steps):
        """A step is a status in lower case, or else a message."""
        for step in steps:
            if step == "completed":
                self.add("ai_agent", "status", {"status": "ready", "data": {"stage": step}}, trace)
            elif step.islower():
                details = {"exception": "Traceback /srv/app.py"} if step == "error" else {}
                self.add("ai_agent", "status", {"status": step, "data": details}, trace)
            else:
                tags = ["__preamble__"] if step == "Let me check." else []
                self.add("ai_agent", "message", {"message": step, "tags": tags}, trace)

    async def got(self, count):
        await eventually(lambda: len(self.posts) >= count)
        return [post.get("message") for post in self.posts]

    async def handle(self, request):
        resource, id, rest = [*request.path.split("/")[1:], None, None][:3]
        body = await request.json() if request.can_read_body else {}
        if resource != "sessions":
            return web.json_response([{"id": "support"}])
        if not id:
            self.id, self.mode, self.events = f"s{next(self._ids)}", "auto", []
        elif id != self.id:
            return web.json_response({"detail": f"Session not found (id='{id}')"}, status=404)
        if not rest:
            self.mode = body.get("mode", self.mode)
            return web.json_response({"id": self.id, "mode": self.mode})
        if request.method == "POST":
            self.posts.append(body)
            if "message" not in body:
                return web.json_response({})
            event = self.add(body["source"], "message", body, metadata=body["metadata"])
            return web.json_response(event)
        start, wait = int(request.query["min_offset"]), int(request.query["wait_for_data"])
        for _ in range(min(wait, 1) * 20):
            if self.events[start:]:
                break
            await asyncio.sleep(0.01)
        found = self.events[start:]
        return web.json_response(found, status=504 if wait and not found else 200)


@asynccontextmanager
async def fake_stock():
    stock = FakeStock()
    async with web_server([web.route("*", "/{path:.*}", stock.handle)]) as stock.url:
        yield stock
