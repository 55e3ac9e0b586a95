import logging
from contextlib import asynccontextmanager

import pytest

import parlant_core as p
from examples.telegram_bot import TelegramChannel
from parlant_core.testing import ChannelContract, Driver, ScriptedModel, eventually, serving
from tests.contract.fake_telegram import TOKEN, fake_telegram


class TelegramDriver(Driver):
    longest_message = 4096

    def __init__(self, telegram):
        self.telegram = telegram
        self.ids = {}

    def channel(self):
        return TelegramChannel(TOKEN, self.telegram.url)

    async def say(self, person, text):
        id = self.ids.setdefault(person, len(self.ids) + 1)
        return self.telegram.write(id, person, text=text)

    async def redeliver(self, message):
        self.telegram.offer(message)

    def replies(self, person):
        return self.telegram.texts(self.ids[person])

    def fail_next_send(self, fault):
        self.telegram.faults.append(fault)


class TestTelegramExample(ChannelContract):
    @asynccontextmanager
    async def driver(self):
        async with fake_telegram() as telegram:
            yield TelegramDriver(telegram)
        assert not telegram.faults


@asynccontextmanager
async def running(folder, token):
    async with fake_telegram() as telegram, serving(folder, model=ScriptedModel(then="Hi")) as bot:
        channel = TelegramChannel(token, telegram.url)
        await bot.add_channel(channel, agent=await bot.create_agent("Guide"))
        await bot.start()
        await bot.connected(channel)
        yield telegram


async def test_topics_stickers_and_edits_are_handled_and_no_log_has_the_token(tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    # That one is the fake's own log.
    caplog.set_level(logging.WARNING, "aiohttp.access")
    caplog.handler.setLevel(logging.DEBUG)
    async with running(tmp_path, TOKEN) as telegram:
        telegram.offer({"message_id": 9, "text": "Changed"}, kind="edited_message")
        telegram.write(1, sticker={"file_id": "f"})
        forum = {"id": -7, "type": "supergroup"}
        telegram.write(2, chat=forum, text="Hello", is_topic_message=True, message_thread_id=33)
        await eventually(lambda: len(telegram.sent) == 2 and not telegram.unconfirmed)
    assert "only text is read" in telegram.texts(1)[0]
    assert [m["message_thread_id"] for m in telegram.sent if m["chat_id"] == -7] == [33]
    assert "httpcore" in caplog.text and TOKEN not in caplog.text


async def test_a_wrong_token_stops_the_start_and_is_not_shown(tmp_path):
    with pytest.raises(p.SetupError, match="TELEGRAM_BOT_TOKEN: Unauthorized") as caught:
        async with running(tmp_path, "1234:wrong"):
            pass
    assert "wrong" not in str(caught.value)
