"""The two examples, run as a user would run them."""

import asyncio
import inspect
import os
import signal
import sys
from asyncio.subprocess import PIPE
from contextlib import asynccontextmanager
from pathlib import Path

from examples import custom_channel, telegram_bot
from parlant_core import Notices
from parlant_core.testing import ScriptedModel, eventually
from tests.contract.fake_telegram import TOKEN, fake_telegram
from tests.support.model_server import model_server


@asynccontextmanager
async def running(example, folder, model, **variables):
    async with model_server(model) as url:
        settings = {"PARLANT_PORT": "0", "PARLANT_MODEL": "test", "PARLANT_MODEL_URL": url}
        process = await asyncio.create_subprocess_exec(
            sys.executable,
            example.__file__,
            env=os.environ | settings | variables,
            cwd=folder,
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
        )
        try:
            yield process
        finally:
            if process.returncode is None:
                process.kill()
            await process.wait()


async def interrupt(process):
    """Press Ctrl-C, with the keyboard still open. Returns the log."""
    process.send_signal(signal.SIGINT)
    log = (await process.stderr.read()).decode()
    assert await process.wait() == 0 and "Traceback" not in log, log
    return log


async def test_the_terminal_channel_holds_a_conversation(tmp_path):
    model = ScriptedModel("The coast or the hills?", "Take \x1b[2Ja coat.")
    async with running(custom_channel, tmp_path, model) as process:
        process.stdin.write(b"\nWhere should I go?\n")
        assert await process.stdout.readline() == b"Agent: The coast or the hills?\n"
        process.stdin.write(b"The coast\n")
        assert await process.stdout.readline() == b"Agent: Take [2Ja coat.\n"
        await interrupt(process)
    assert "Where should I go?" in model.requests[1].text


async def test_the_telegram_bot_answers_what_waited_for_it(tmp_path):
    # The canned model starts seconds sooner, and with no rule to go by it asks for a person.
    async with fake_telegram() as telegram:
        telegram.write(7, text="Where should I go?")
        variables = {"TELEGRAM_BOT_TOKEN": TOKEN, "TELEGRAM_API_URL": telegram.url}
        async with running(
            telegram_bot, tmp_path, None, PARLANT_MODEL="canned", **variables
        ) as process:
            assert await eventually(lambda: telegram.texts(7), 60) == [Notices().nobody_available]
            assert TOKEN not in await interrupt(process)


def test_the_examples_stay_as_short_as_the_docs_say():
    assert len(inspect.getsourcelines(custom_channel.TerminalChannel)[0]) <= 30
    assert len(Path(telegram_bot.__file__).read_text().splitlines()) <= 100
