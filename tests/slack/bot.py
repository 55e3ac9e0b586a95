"""A real server with a Slack channel, wired to the fake Slack."""

from contextlib import asynccontextmanager
from dataclasses import dataclass

import parlant_core as p
from parlant_adapters.slack import SlackChannel
from parlant_core.testing import ScriptedModel, eventually, serving
from tests.slack.fake_slack import FakeSlack


@dataclass
class Bot:
    slack: FakeSlack
    server: p.Server
    channel: SlackChannel
    model: ScriptedModel

    async def sessions(self):
        return await self.server.list_sessions()

    async def messages(self, source="customer"):
        """The stored texts from that source, in order, session by session."""
        store = self.server.container[p.SessionStore]
        return [
            event.data["message"]
            for session in await self.sessions()
            for event in await store.list_events(session_id=session.id, kinds=[p.EventKind.MESSAGE])
            if event.source == source
        ]

    async def heard(self, count):
        """The customers' messages, once there are that many."""

        async def enough():
            messages = await self.messages()
            return len(messages) >= count and messages

        return await eventually(enough)

    async def posted(self, count=1):
        """The bot's posts, once there are that many."""
        await eventually(lambda: len(self.slack.posts) >= count)
        return self.slack.posts

    async def settled(self):
        """Wait until the outbox has nothing on its way."""

        async def idle():
            entries = await self.server.list_outbox()
            return entries and not any(e.state in ("draft", "pending") for e in entries)

        await eventually(idle)


@asynccontextmanager
async def running(
    slack, folder, model=None, *, tools=(), stream=False, handoff_to=None, identify=None, **options
):
    model = model or ScriptedModel(then="Happy to help.")
    async with serving(folder, model=model) as server:
        mode = p.OutputMode.STREAM if stream else p.OutputMode.BLOCK
        agent = await server.create_agent(id="support", name="Support", output_mode=mode)
        if tools:
            await agent.create_guideline(condition="Always", action="Help", tools=list(tools))
        channel = slack.channel(**options)
        destination = handoff_to and channel.destination(handoff_to)
        await server.add_channel(channel, agent=agent, identify=identify, handoff_to=destination)
        await server.start()
        await server.connected(channel)
        if channel.http_path:
            slack.events.request_url = f"{server.url}/channels/slack/events"
        yield Bot(slack, server, channel, model)
