from contextlib import asynccontextmanager

from parlant_core.testing import ChannelContract, Driver, Fault
from tests.email.desk import channel_for
from tests.email.hosts import FaultyHost
from tests.email.mails import mail, text_of


class LossyHost(FaultyHost):
    loses_next = False

    async def handle_DATA(self, server, session, envelope):
        if not self.loses_next:
            return await super().handle_DATA(server, session, envelope)
        self.loses_next = False
        server.transport.abort()
        return "250 Too late"


class EmailDriver(Driver):
    longest_message = 20_000

    def __init__(self, host):
        self.host = host
        self.latest = {}

    def channel(self):
        return channel_for(self.host)

    async def say(self, person, text):
        sender = f"{person}@example.com"
        self.latest[person] = message = mail(text, sender=sender, answering=self.latest.get(person))
        await self.host.deliver(message)
        return message

    async def redeliver(self, message):
        await self.host.deliver(message)

    def replies(self, person):
        # SMTP can only repeat a mail. Here, as in Gmail, copies with one Message-ID show once.
        mails = {m["Message-ID"]: m for m in self.host.replies if f"{person}@" in m["To"]}
        return [*map(text_of, mails.values())]

    def fail_next_send(self, fault):
        answers = {Fault.BUSY: "451 Later", Fault.REFUSED: "550 No", Fault.LOST_RESPONSE: None}
        if fault in answers:
            self.host.data_answers.append(answers[fault])
        else:
            self.host.loses_next = True


class TestEmail(ChannelContract):
    @asynccontextmanager
    async def driver(self):
        async with LossyHost() as host:
            yield EmailDriver(host)
        assert not host.data_answers and not host.loses_next
