"""The example, run as a user would run it."""

import asyncio
import os
import sys
from pathlib import Path

from parlant_core.testing import ScriptedModel, call, eventually
from tests.slack.fake_workspace import TEAM
from tests.support.model_server import model_server

EXAMPLE = Path(__file__).parents[2] / "examples/slack_bot.py"


async def test_the_example_looks_up_an_order_hands_off_and_stops_cleanly(slack, tmp_path):
    model = ScriptedModel(
        call("find_order", number="1042"),
        "It arrives on **Friday**.",
        call("hand_off", reason="A refund"),
        then="A colleague will help.",
    )
    async with model_server(model) as url:
        settings = {"PARLANT_PORT": "0", "PARLANT_MODEL": "test", "PARLANT_MODEL_URL": url}
        written = slack.env | {"SLACK_HANDOFF_CHANNEL": TEAM}
        (tmp_path / ".env").write_text("".join(f'{k} = "{v}"\n' for k, v in written.items()))
        process = await asyncio.create_subprocess_exec(
            sys.executable, EXAMPLE, env=os.environ | settings, cwd=tmp_path
        )
        try:
            await eventually(lambda: slack.events.connections, timeout=60)
            question = await slack.mention("Where is order 1042?")
            await eventually(lambda: slack.texts == ["It arrives on *Friday*."], timeout=30)
            assert "Friday" in model.requests[1].text
            await slack.say("I want my money back", thread=question)
            await eventually(lambda: slack.messages[TEAM])
        finally:
            if process.returncode is None:
                process.terminate()
            await process.wait()
    assert process.returncode == 0
