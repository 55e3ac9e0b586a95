"""A server with one agent on a Discord channel."""

from contextlib import asynccontextmanager
from dataclasses import dataclass

import parlant_core as p
from parlant_adapters.discord import DiscordChannel
from parlant_core.channels import Pacing
from parlant_core.testing import ScriptedModel, eventually, serving

ANSWER = "Here to help."


@dataclass
class Bot:
    discord: object
    server: p.Server
    channel: DiscordChannel
    model: ScriptedModel

    def mention(self, user, text="Hello", channel=None, **extra):
        discord = self.discord
        return discord.say(channel or discord.general, user, f"{discord.mention} {text}", **extra)

    async def replies(self, channel, count=1):
        await eventually(lambda: len(self.discord.texts(channel)) >= count)
        return self.discord.texts(channel)

    async def open_thread(self, user, text="Hello"):
        thread = self.mention(user, text)["id"]
        await self.replies(thread)
        return thread

    async def heard(self, source="customer"):
        """The stored messages from one kind of speaker, by customer."""
        heard = {}
        for session in await self.server.list_sessions():
            events = await self.server.container[p.SessionStore].list_events(
                session_id=session.id, kinds=[p.EventKind.MESSAGE]
            )
            texts = [event.data["message"] for event in events if event.source == source]
            heard.setdefault(session.customer_id, []).extend(texts)
        return heard

    async def heard_from(self, user):
        return (await self.heard()).get(f"discord:{user['id']}", [])

    async def hears(self, user, count):
        async def enough():
            return len(texts := await self.heard_from(user)) >= count and texts

        return await eventually(enough)

    async def has_read(self, channel):
        """Return once everything said there so far is dealt with: a channel keeps its order."""
        marker = self.discord.user("Marker")
        self.mention(marker, "Still there?", channel)
        await self.hears(marker, 1)

    async def modes(self):
        return [session.mode for session in await self.server.list_sessions()]

    async def reaches_modes(self, *modes):
        async def reached():
            return await self.modes() == list(modes)

        await eventually(reached)


@asynccontextmanager
async def running(
    discord, folder, model=None, *, stream=False, tools=(), identify=None, team=None, **options
):
    model = model or ScriptedModel(then=ANSWER)
    channel = DiscordChannel(discord.token, pacing=Pacing(edit_seconds=0.05), **options)
    async with serving(folder, model=model) as server:
        mode = p.OutputMode.STREAM if stream else p.OutputMode.BLOCK
        agent = await server.create_agent(id="support", name="Support", output_mode=mode)
        if tools:
            await agent.create_guideline(condition="Asked", action="Use a tool", tools=[*tools])
        destination = channel.destination(team) if team else None
        await server.add_channel(channel, agent=agent, identify=identify, handoff_to=destination)
        await server.start()
        await server.connected(channel)
        yield Bot(discord, server, channel, model)
