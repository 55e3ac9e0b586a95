"""Each platform as its customers use it.

`open` starts a conversation. A conversation has `write(text)`, `can_write`, and `texts()`: the
bot's messages as the customer sees them now.
"""

import asyncio
from collections import defaultdict

from tests.email.mails import mail, received, text_of
from tests.slack.fake_workspace import GENERAL, HELP

_DIRECT_SHARE = 0.15
# Slack retries at once, after a minute and after five. This clock runs twenty times as fast.
_SLACK_RETRY_SECONDS = (0, 3, 12)
_REDELIVERED_SHARE = 0.1


class Mail:
    def __init__(self, host):
        self.host = host
        self._copies = defaultdict(lambda: defaultdict(list))
        self._read = 0

    def open(self, number):
        return MailThread(self, f"customer{number}@example.com")

    def copies(self):
        """By recipient and Message-ID, the text of each copy that arrived."""
        for envelope in self.host.submitted[self._read :]:
            reply = received(envelope)
            self._copies[envelope.rcpt_tos[0]][reply["Message-ID"]].append(text_of(reply))
        self._read = len(self.host.submitted)
        return self._copies

    def repeats(self):
        return sum(len(texts) - 1 for ids in self.copies().values() for texts in ids.values())


class MailThread:
    can_write = True

    def __init__(self, platform, sender):
        self._platform, self._sender, self._last = platform, sender, None

    async def write(self, text):
        self._last = mail(text, sender=self._sender, answering=self._last)
        await self._platform.host.deliver(self._last.as_bytes())

    def texts(self):
        """Copies count as one mail only if both the Message-ID and the text are the same."""
        by_id = self._platform.copies()[self._sender]
        return [text for copies in by_id.values() for text in dict.fromkeys(copies)]


class Slack:
    def __init__(self, fake, random):
        self.fake, self.random = fake, random
        self._deliveries = set()

    def open(self, number):
        user, channel = f"U{number}", self.random.choice([GENERAL, HELP])
        self.fake.users[user] = f"Customer {number}"
        if self.random.random() < _DIRECT_SHARE:
            self.fake.add_channel(channel := f"D{number}")
        return SlackThread(self, user, channel)

    def announce(self, message):
        for payload in self.fake.payloads(dict(message)):
            redelivered = self.random.random() < _REDELIVERED_SHARE
            delivery = asyncio.create_task(self._deliver(payload, redelivered))
            self._deliveries.add(delivery)
            delivery.add_done_callback(self._deliveries.discard)

    async def close(self):
        for delivery in self._deliveries:
            delivery.cancel()

    async def _deliver(self, payload, first_ack_is_lost):
        for retry, pause in enumerate((0, *_SLACK_RETRY_SECONDS)):
            await asyncio.sleep(pause)
            if await self.fake.events.deliver(payload, retry) and (retry or not first_ack_is_lost):
                return


class SlackThread:
    can_write = True

    def __init__(self, platform, user, channel):
        self._platform, self._fake = platform, platform.fake
        self._user, self._channel, self._root = user, channel, None

    async def write(self, text):
        opens_thread = not self._root and not self._channel.startswith("D")
        text = f"<@{self._fake.bot}> {text}" if opens_thread else text
        message = self._fake.write(text, user=self._user, channel=self._channel, thread=self._root)
        self._root = message if opens_thread else self._root
        self._platform.announce(message)

    def texts(self):
        thread = self._root and self._root["ts"]
        here = (m for m in self._fake.messages[self._channel] if m.get("thread_ts") == thread)
        return [message["text"] for message in here if message["user"] == self._fake.bot]


class Discord:
    def __init__(self, fake):
        self._fake = fake
        self._opened = 0

    def open(self, number):
        # Discord lists no DMs, so a bot never learns of one that begins while it is away. Only
        # the first conversation, which begins before the faults do, is a DM.
        self._opened += 1
        user = self._fake.user(f"Customer{number}")
        return DiscordThread(self._fake, user, self._fake.dm(user) if self._opened == 1 else None)


class DiscordThread:
    def __init__(self, fake, user, channel):
        self._fake, self._user, self._channel = fake, user, channel

    @property
    def can_write(self):
        """A follow-up needs the thread that the bot opens."""
        return self._channel is None or self._channel in self._fake.channels

    async def write(self, text):
        fake = self._fake
        if self._channel:
            fake.say(self._channel, self._user, text)
        else:
            self._channel = fake.say(fake.general, self._user, f"{fake.mention} {text}")["id"]

    def texts(self):
        return self._fake.texts(self._channel) if self._channel else []
