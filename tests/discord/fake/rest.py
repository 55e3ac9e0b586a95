"""The fake's HTTP layer: authentication, rate limits, injected faults and a record of requests."""

import asyncio
import json
import time
from collections import defaultdict
from dataclasses import dataclass, field

from aiohttp import web

from tests.discord.fake.endpoints import Call, Endpoints, Refusal


@dataclass
class Fault:
    operation: str
    skip: int
    times: float
    refusal: Refusal | None = None
    loses_response: bool = False
    release: asyncio.Event | None = None
    hit: asyncio.Event = field(default_factory=asyncio.Event)

    def end(self):
        self.times = 0
        if self.release:
            self.release.set()


class Rest:
    """Faults and records go by operation: the name of a method of `Endpoints`, or "download"."""

    def __init__(self, world, time_scale):
        self._world = world
        self._scale = time_scale
        self._faults = []
        self._windows = defaultdict(lambda: [0.0, 0])
        self.endpoints = Endpoints(world)
        self.requests = []

    def calls(self, operation):
        return [call for call in self.requests if call.operation == operation]

    def fail(self, operation, status, code=0, *, skip=0, times=1, **body):
        return self._add(Fault(operation, skip, times, Refusal(status, code, **body)))

    def lose_response(self, operation, *, skip=0, times=1):
        """Do what was asked, then cut the connection."""
        return self._add(Fault(operation, skip, times, loses_response=True))

    def hold(self, operation, *, skip=0, times=1):
        """Keep the request waiting until the fault's `end()`."""
        return self._add(Fault(operation, skip, times, release=asyncio.Event()))

    def _add(self, fault):
        self._faults.append(fault)
        return fault

    def mount(self, app):
        app.router.add_get("/cdn/{file}", self._handle, name="download")
        for operation, (method, path) in Endpoints.ROUTES.items():
            app.router.add_route(method, f"/api/v10{path}", self._handle, name=operation)

    async def _handle(self, request):
        call = await _read(request)
        self.requests.append(call)
        fault = self._fault_for(call.operation)
        headers = {"Via": "1.1 google"}
        try:
            if fault and fault.release:
                await fault.release.wait()
            if fault and fault.refusal:
                raise fault.refusal
            if call.operation == "download":
                content = self._world.files.get(call.path["file"])
                return web.Response(body=content, status=404 if content is None else 200)
            if request.headers.get("Authorization") != f"Bot {self._world.token}":
                raise Refusal(401)
            self._take_turn(call, headers)
            body = getattr(self.endpoints, call.operation)(call)
            call.status = 204 if body is None else 200
        except Refusal as refusal:
            call.status, body = refusal.status, refusal.body
        if fault and fault.loses_response:
            request.transport.abort()
        if body is None:
            return web.Response(status=204, headers=headers)
        headers["Content-Type"] = "application/json"
        return web.Response(status=call.status, body=json.dumps(body).encode(), headers=headers)

    def _fault_for(self, operation):
        for fault in self._faults:
            if fault.operation == operation and fault.times > 0:
                fault.skip -= 1
                if fault.skip < 0:
                    fault.times -= 1
                    fault.hit.set()
                    return fault
        return None

    def _take_turn(self, call, headers):
        """50 requests a second in all, and 5 in 5 seconds for each operation and channel."""
        bucket = (call.operation, call.path.get("channel"))
        for key, limit, seconds in [("global", 50, 1), (bucket, 5, 5)]:
            window, now = self._windows[key], time.monotonic()
            if now >= window[0]:
                window[:] = now + seconds * self._scale, 0
            window[1] += 1
            wait = window[0] - now
            if window[1] > limit:
                raise Refusal(429, retry_after=wait, **{"global": key == "global"})
        headers["X-RateLimit-Bucket"] = call.operation
        headers["X-RateLimit-Limit"] = str(limit)
        headers["X-RateLimit-Remaining"] = str(limit - window[1])
        headers["X-RateLimit-Reset-After"] = f"{wait + 0.001:.3f}"


async def _read(request):
    call = Call(request.match_info.route.name, dict(request.match_info), dict(request.query))
    call.is_authorized = "Authorization" in request.headers
    if request.content_type == "multipart/form-data":
        form = await request.post()
        call.body = json.loads(form["payload_json"])
        uploads = (part for name, part in form.items() if name.startswith("files["))
        for upload in uploads:
            with upload.file:
                call.files.append((upload.filename, upload.file.read()))
    elif request.can_read_body:
        call.body = await request.json()
    return call
