"""A running server with an email channel, and what tests want to know of it."""

import itertools
from contextlib import asynccontextmanager

import parlant_core as p
from parlant_adapters.cli.demo.mail_host import SERVER_ID
from parlant_adapters.email import EmailChannel
from parlant_core.testing import ScriptedModel, eventually, serving
from tests.email.mails import mail

_markers = itertools.count()


def channel_for(host, **settings):
    defaults = {
        "address": host.address,
        "password": host.password,
        "imap_url": host.imap_url,
        "smtp_url": host.smtp_url,
        "trusted_authserv_id": SERVER_ID,
        "settle_seconds": 0,
    }
    return EmailChannel(**defaults | settings)


@asynccontextmanager
async def open_desk(data_folder, host, *steps, tools=(), identify=None, notify=None, **settings):
    model = ScriptedModel(*steps, then="Happy to help.")
    channel = channel_for(host, **settings)
    async with serving(data_folder, model=model) as server:
        agent = await server.create_agent(id="support", name="Support")
        if tools:
            await agent.create_guideline(condition="Always", action="Help", tools=list(tools))
        handoff_to = notify and channel.destination(notify)
        await server.add_channel(channel, agent=agent, identify=identify, handoff_to=handoff_to)
        await server.start()
        await server.connected(channel)
        yield Desk(host, server, channel, model)


class Desk:
    def __init__(self, host, server, channel, model):
        self.host, self.server, self.channel, self.model = host, server, channel, model

    async def ask(self, message):
        """Deliver a mail and return the next reply."""
        before = len(self.host.submitted)
        await self.host.deliver(message)
        return (await self.replies(before + 1))[before]

    async def replies(self, count):
        await eventually(lambda: len(self.host.submitted) >= count)
        return self.host.replies

    async def set_aside(self, message):
        """Deliver a mail that is to be skipped. Returns the reason and whether it is flagged."""
        before = len(await self.server.list_skipped())
        uid = await self.host.deliver(message)

        async def recorded():
            return (await self.server.list_skipped())[before:]

        [skipped] = await eventually(recorded)
        await self.outbox_closed()
        return skipped.reason, "\\Flagged" in (await self.host.flags())[uid]

    async def flagged(self, uid):
        async def has_flag():
            return "\\Flagged" in (await self.host.flags())[uid]

        return await eventually(has_flag)

    async def outbox_closed(self):
        async def closed():
            return all(entry.state != "pending" for entry in await self.server.list_outbox())

        await eventually(closed)
        return [(entry.kind, entry.state) for entry in await self.server.list_outbox()]

    async def everyone_answered(self):
        """Who has had a reply, once a later mail has been through the whole system."""
        marker = f"marker{next(_markers)}@example.org"
        await self.host.deliver(mail("Hello?", sender=marker))
        await eventually(lambda: any(marker in e.rcpt_tos for e in self.host.submitted))
        await self.outbox_closed()
        return [e.rcpt_tos[0] for e in self.host.submitted if "marker" not in e.rcpt_tos[0]]

    async def sessions(self):
        return [s for s in await self.server.list_sessions() if "marker" not in s.customer_id]

    async def customers(self):
        return sorted(session.customer_id for session in await self.sessions())

    async def transcript(self):
        """The messages of the only session, as (source, text)."""
        [session] = await self.sessions()
        store = self.server.container[p.SessionStore]
        events = await store.list_events(session_id=session.id, kinds=[p.EventKind.MESSAGE])
        return [(event.source, event.data["message"]) for event in events]

    async def taken_over(self):
        async def manual():
            return [session for session in await self.sessions() if session.mode == "manual"]

        return await eventually(manual)

    @property
    def prompt(self):
        return self.model.requests[-1].text
