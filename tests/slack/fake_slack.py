"""A Slack on loopback, for the unmodified client libraries.

    async with fake_slack() as slack:
        await server.add_channel(slack.channel(), agent=agent)   # or a subprocess, with slack.env
        await server.start()
        question = await slack.mention("Where is my order?")
        await eventually(lambda: slack.posts)

For signed HTTP, use `slack.channel(http=True)` and set `slack.events.request_url`.
"""

import asyncio
import math
import time
from collections import defaultdict, deque
from contextlib import asynccontextmanager
from unittest.mock import patch

from aiohttp import web

from parlant_adapters.slack import SlackChannel, app_manifest, history
from tests.slack.fake_events import SIGNING_SECRET, Events
from tests.slack.fake_methods import METHODS, SlackError
from tests.slack.fake_workspace import ANN, GENERAL, Workspace

BOT_TOKEN, APP_TOKEN = "xoxb-fake-bot-token", "xapp-fake-app-token"


@asynccontextmanager
async def fake_slack(rate_limits=True):
    slack = FakeSlack(rate_limits)
    runner = web.AppRunner(slack.app(), access_log=None, shutdown_timeout=0.05)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    slack.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    try:
        # This history is prompt unless a test says otherwise, so nobody need wait for it.
        # A test may set LAG_SECONDS too: leaving the block restores it.
        with patch.object(history, "LAG_SECONDS", 0):
            yield slack
    finally:
        await slack.close()
        await runner.cleanup()


class FakeSlack(Workspace):
    def __init__(self, rate_limits):
        super().__init__()
        self.url = None
        self.events = Events()
        self.bot_token, self.app_token = BOT_TOKEN, APP_TOKEN
        self.scopes = set(app_manifest()["oauth_config"]["scopes"]["bot"])
        self.page_size = 200
        self.history_lag = 0
        """How many seconds a message takes to appear in history."""
        self.calls = defaultdict(list)
        """The arguments of every call, by method. Downloads are under "download"."""
        self.early_calls = []
        """Methods called again before a Retry-After was over."""
        self.pings, self.unfurls = [], []
        self.on_post = lambda message: None
        self._rate_limits = rate_limits
        self._recent = defaultdict(deque)
        self._barred_until = defaultdict(float)
        self._faults = defaultdict(deque)
        self._gates = {}
        self._echoes = set()

    # Pointing an app at it

    def channel(self, http=False, **options):
        secrets = {"signing_secret": SIGNING_SECRET} if http else {"app_token": APP_TOKEN}
        defaults = {"bot_token": BOT_TOKEN, "api_url": f"{self.url}/api/", **secrets}
        return SlackChannel(**defaults | options)

    @property
    def env(self):
        return {
            "SLACK_BOT_TOKEN": BOT_TOKEN,
            "SLACK_APP_TOKEN": APP_TOKEN,
            "SLACK_API_URL": f"{self.url}/api/",
        }

    # What people do

    def write(self, text, *, user=ANN, channel=GENERAL, thread=None, **fields):
        """Put a message in history and send no event, as while the app is offline."""
        if fields.get("files"):
            fields.setdefault("subtype", "file_share")
        if thread:
            channel, fields["thread_ts"] = thread["channel"], thread.get("thread_ts", thread["ts"])
        return self.add_message(channel, user=user, text=text, **{"team": self.team} | fields)

    async def say(self, text, **fields):
        """Write a message, in the thread of the message `thread` if given, and send its events."""
        message = self.write(text, **fields)
        acks = await asyncio.gather(*map(self.events.deliver, self.payloads(message)))
        assert all(acks), "the app did not acknowledge an event within three seconds"
        return message

    async def mention(self, text, **fields):
        return await self.say(f"<@{self.bot}> {text}", **fields)

    def payloads(self, message):
        """A message's events. A mention outside a DM has two."""
        kind = self.channels[message["channel"]]["kind"]
        events = [{**message, "channel_type": kind}]
        if kind != "im" and f"<@{self.bot}>" in str(message.get("text")):
            events.append({**message, "type": "app_mention"})
        grant = {"team_id": self.team, "enterprise_id": self.enterprise, "user_id": self.bot}
        envelope = {"type": "event_callback", "team_id": self.team, "authorizations": [grant]}
        return [{**envelope, "event": event} for event in events]

    def add_file(self, name, content, mimetype="text/plain"):
        """Host a file, and return its entry for a message's `files`."""
        id = f"F{len(self.files)}"
        entry = {"id": id, "name": name, "mimetype": mimetype, "size": len(content)}
        entry["url_private"] = f"{self.url}/files/{id}"
        self.files[id] = entry, content
        return dict(entry)

    # Trouble

    def fail(self, method, *faults):
        """Script the next calls. A fault is an error code, an HTTP status, None for a normal
        answer, or "lost": the call takes effect and the connection drops before the response.
        """
        self._faults[method].extend(faults)

    def hold(self, method):
        """Keep calls of a method, or "download", waiting until the returned event is set."""
        self._gates[method] = asyncio.Event()
        return self._gates[method]

    # The server

    def app(self):
        app = web.Application(client_max_size=2**30)
        app.router.add_route("*", "/api/{method}", self._serve_method)
        app.router.add_get("/link", self.events.serve_socket)
        app.router.add_get("/files/{id}", self._serve_download)
        app.router.add_post("/upload/{id}", self._serve_upload)
        return app

    def post_as_bot(self, channel, thread_ts, **fields):
        message = self.add_message(
            channel, user=self.bot, bot_id="BBOT", thread_ts=thread_ts, **fields
        )
        self.on_post(message)
        self.announce(message)
        return message

    def announce(self, message):
        """Tell the app of its own doings, as Slack does."""
        echo = asyncio.create_task(self.events.deliver(self.payloads(message)[0]))
        self._echoes.add(echo)
        echo.add_done_callback(self._echoes.discard)

    def require(self, scope):
        if scope and scope not in self.scopes:
            raise SlackError("missing_scope", needed=scope)

    async def close(self):
        for echo in self._echoes:
            echo.cancel()
        for gate in self._gates.values():
            gate.set()
        await self.events.close()

    async def _arrive(self, name, args):
        self.calls[name].append(args)
        if gate := self._gates.get(name):
            await gate.wait()
        return self._faults[name].popleft() if self._faults[name] else None

    async def _serve_method(self, request):
        name = request.match_info["method"]
        is_json = request.content_type == "application/json" and request.body_exists
        args = {**request.query, **(await request.json() if is_json else await request.post())}
        fault = await self._arrive(name, args)
        try:
            if name not in METHODS:
                raise SlackError("unknown_method")
            token = self.app_token if name == "apps.connections.open" else self.bot_token
            if request.headers.get("Authorization") != f"Bearer {token}":
                raise SlackError("invalid_auth")
            self.require(METHODS[name].scope)
            if wait := self._wait_for_limit(name, args, forced=fault == 429):
                body = {"ok": False, "error": "ratelimited"}
                return web.json_response(body, status=429, headers={"Retry-After": str(wait)})
            if isinstance(fault, int):
                return web.Response(status=fault, text="<h1>Oops</h1>", content_type="text/html")
            if fault not in (None, "lost"):
                raise SlackError(fault)
            body = {"ok": True, **METHODS[name].run(self, args)}
        except SlackError as error:
            body = error.body
        if fault == "lost":
            request.transport.abort()
        return web.json_response(body, headers={"x-oauth-scopes": ",".join(sorted(self.scopes))})

    def _wait_for_limit(self, name, args, forced):
        bucket = name, args.get("channel") if name == "chat.postMessage" else None
        limit, recent, now = METHODS[name], self._recent[bucket], time.monotonic()
        if now < self._barred_until[bucket]:
            self.early_calls.append(name)
            return math.ceil(self._barred_until[bucket] - now)
        while recent and recent[0] <= now - limit.seconds:
            recent.popleft()
        if forced or (self._rate_limits and len(recent) >= limit.calls):
            wait = 1 if forced else math.ceil(recent[0] + limit.seconds - now)
            self._barred_until[bucket] = now + wait
            return wait
        recent.append(now)
        return 0

    async def _serve_download(self, request):
        authorization = request.headers.get("Authorization")
        if fault := await self._arrive("download", {"authorization": authorization}):
            return web.Response(status=fault)
        if "moved_to" in request.query:
            raise web.HTTPFound(request.query["moved_to"])
        if authorization != f"Bearer {self.bot_token}" or "files:read" not in self.scopes:
            return web.Response(text="<html>Sign in to Slack</html>", content_type="text/html")
        entry, content = self.files[request.match_info["id"]]
        return web.Response(body=content, content_type=entry["mimetype"])

    async def _serve_upload(self, request):
        id, content = request.match_info["id"], await request.read()
        self.files[id] = {**self.files[id][0], "size": len(content)}, content
        return web.Response(text=f"OK - {len(content)}")
