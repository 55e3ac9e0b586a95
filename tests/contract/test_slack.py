from contextlib import asynccontextmanager

from parlant_core import Pacing
from parlant_core.testing import ChannelContract, Driver, Fault
from tests.slack.fake_slack import fake_slack

FAULTS = {
    Fault.BUSY: 429,
    Fault.REFUSED: "is_archived",
    Fault.LOST_REQUEST: 500,
    Fault.LOST_RESPONSE: "lost",
}


class SlackDriver(Driver):
    """Each person mentions the bot in a shared channel, and goes on in that thread."""

    def __init__(self, slack):
        self.slack = slack
        self.threads = {}

    def channel(self):
        return self.slack.channel(pacing=Pacing(edit_seconds=0.05))

    async def say(self, person, text):
        user, thread = f"U{person.upper()}", self.threads.get(person)
        self.slack.users[user] = person
        text = text if thread else f"<@{self.slack.bot}> {text}"
        message = self.slack.write(text, user=user, thread=thread)
        self.threads.setdefault(person, message)
        await self.redeliver(message, retry=0)
        return message

    async def redeliver(self, message, retry=1):
        for payload in self.slack.payloads(message):
            await self.slack.events.deliver(payload, retry)

    def replies(self, person):
        thread = self.threads[person]["ts"]
        return [post["text"] for post in self.slack.posts if post.get("thread_ts") == thread]

    def fail_next_send(self, fault):
        self.slack.fail("chat.postMessage", FAULTS[fault])


class TestSlack(ChannelContract):
    @asynccontextmanager
    async def driver(self):
        async with fake_slack(rate_limits=False) as slack:
            yield SlackDriver(slack)
