"""A running server with one agent and one session, and shorthand for scripting the judge."""

import asyncio
import re
import zlib
from contextlib import asynccontextmanager

import parlant_core as p
from parlant_core.testing import ScriptedModel, converse, eventually, serving

FINAL = ("ready", "cancelled", "error")


class Shop:
    def __init__(self, server, agent, session, model):
        self.server, self.agent, self.session, self.model = server, agent, session, model
        self.store = server.container[p.SessionStore]
        self.hooks = server.container[p.CompassHooks]

    async def say(self, text):
        return await converse(self.server, self.session, text)

    async def post(self, text, **options):
        await self.server.start()
        return await self.store.post_message(self.session.id, text, **options)

    async def events(self, kind=None, **filters):
        return await self.store.list_events(
            self.session.id, kinds=[kind] if kind else [], **filters
        )

    async def replies(self):
        return [e.data["message"] for e in await self.events("message", source="ai_agent")]

    async def endings(self):
        return [e.data["status"] for e in await self.events("status") if e.data["status"] in FINAL]

    async def ended(self, count):
        async def reached():
            return len(endings := await self.endings()) >= count and endings

        return await eventually(reached)

    async def report(self):
        return await self.server.get_report((await self.events("status"))[-1].trace_id)

    async def stored_session(self):
        return await self.server.get_session(self.session.id)

    def requests(self, route="react"):
        return [request for request in self.model.requests if request.route == route]

    def offered(self):
        return {tool.name for tool in self.requests()[-1].tools}


@asynccontextmanager
async def shop(folder, *steps, then="OK", server_options=None, **agent_options):
    """Opening the same folder again carries on with the same session."""
    model = ScriptedModel(*steps, then=then)
    options = {"model": model, "embedder": WordEmbedder()} | (server_options or {})
    async with serving(folder, **options) as server:
        agent = await server.create_agent("Support", "Helps with orders.", **agent_options)
        sessions = await server.list_sessions()
        if not sessions:
            await server.create_customer("Dana", id="dana", metadata={"plan": "basic"})
        session = sessions[0] if sessions else await server.create_session(agent.id, "dana")
        yield Shop(server, agent, session, model)


def holds(*phrases, step=""):
    """A judge's answer that matches each listed item containing one of the phrases."""

    def answer(request):
        assert request.route == "matching"
        items = re.findall(r"(?m)^(\d+)\. (.*)$", request.instructions[0])
        numbers = [int(n) for n, text in items if any(phrase in text for phrase in phrases)]
        return {"matches": [{"reason": "they said so", "item": n, "step": step} for n in numbers]}

    return answer


class Gate:
    """A script step that keeps its request waiting until the test opens it."""

    def __init__(self, answer="Late answer"):
        self.answer, self.reached, self.opened = answer, asyncio.Event(), asyncio.Event()

    async def __call__(self, request=None):
        self.reached.set()
        await self.opened.wait()
        return self.answer


class WordEmbedder:
    name = "hashed-words"

    def __init__(self):
        self.embedded = 0

    async def embed(self, texts):
        self.embedded += len(texts)
        vectors = [[0.01] * 128 for _ in texts]
        for vector, text in zip(vectors, texts, strict=True):
            for word in re.findall(r"\w+", text.lower()):
                vector[zlib.crc32(word.encode()) % 128] += 1
        return vectors
