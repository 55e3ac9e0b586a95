import asyncio
import os
import pty
import re
import signal
import subprocess
import sys
from contextlib import suppress

import httpx
import pytest

from parlant_core.testing import ScriptedModel, call, eventually
from tests.support.model_server import HttpFailure, model_server

COMMAND = [sys.executable, "-c", "from parlant_adapters.cli import app; app()"]


async def run_demo(folder, **variables):
    process = await asyncio.create_subprocess_exec(
        *COMMAND,
        "demo",
        cwd=folder,
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    output, errors = await process.communicate()
    return process.returncode, " ".join(output.decode().split()), errors.decode()


async def test_without_a_key_or_terminal_the_demo_shows_each_outcome_and_exits(tmp_path):
    code, output, errors = await run_demo(tmp_path)
    assert (code, errors) == (0, "")
    for shown in (
        "Model: canned",
        "Orders leave us within a day",
        "The agent reads only: Thanks! Can I return it if it is too small?",
        "Returns are free for 30 days",
        "Skipped: automatic",
        "Handed off and flagged for a person",
        "Not answered, and flagged for a person: the sender failed authentication",
    ):
        assert shown in output
        output = output.partition(shown)[2]
    assert not [*tmp_path.iterdir()]


async def test_the_demo_uses_the_configured_model_and_stops_when_it_fails(tmp_path):
    refusal = HttpFailure(401, message="The key has expired.")
    model = ScriptedModel(call("find_order", number="5567"), "Due [bold]Friday.", then=refusal)
    async with model_server(model) as url:
        code, output, _ = await run_demo(tmp_path, PARLANT_MODEL="tiny", PARLANT_MODEL_URL=url)
    assert code == 1 and "PARLANT_MODEL=canned" in output
    assert "Model: tiny" in output and "Due [bold]Friday." in output
    assert "Cast-iron teapot" in model.requests[1].text


@pytest.mark.parametrize(("ending", "code"), [("enter", 0), ("interrupt", 130)])
async def test_on_a_terminal_you_write_your_own_mail(tmp_path, ending, code):
    ours, theirs = pty.openpty()
    os.set_blocking(ours, False)
    process = await asyncio.create_subprocess_exec(
        *COMMAND,
        "demo",
        cwd=tmp_path,
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        # A test run in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    screen = bytearray()

    def prompts():
        with suppress(BlockingIOError):
            screen.extend(os.read(ours, 65536))
        return screen.count(b"Enter alone")

    try:
        await eventually(prompts, timeout=60)
        url = re.search(r"is at \S*?(http://127.0.0.1:\d+)", screen.decode())[1]
        async with httpx.AsyncClient(follow_redirects=True) as browser:
            page = (await browser.get(url)).text
        assert "Order 5567" in page and "Wholesale" in page and "Needs a person" in page
        os.write(ours, b"When are you open?\n")
        await eventually(lambda: prompts() == 2)
        os.write(ours, b"\n") if ending == "enter" else process.send_signal(signal.SIGINT)
        assert await asyncio.wait_for(process.wait(), 20) == code
        prompts()
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        os.close(ours)
        os.close(theirs)
    assert b"Monday to Saturday" in screen and b"Traceback" not in screen


def test_help_lists_the_commands_without_loading_the_engine():
    code = (
        "import atexit, sys; atexit.register(lambda: print('parlant_core' in sys.modules));"
        + COMMAND[-1]
    )
    result = subprocess.run([sys.executable, "-c", code, "--help"], capture_output=True, text=True)
    assert "demo" in result.stdout and result.stdout.endswith("False\n")
