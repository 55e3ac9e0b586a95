import asyncio
import os
import signal
import sys
from pathlib import Path

from parlant_core.testing import ScriptedModel, call, eventually
from tests.support.model_server import model_server

ROOT = Path(__file__).parents[2]


async def test_the_example_looks_up_an_order_hands_off_and_stops_cleanly(discord, ana, tmp_path):
    model = ScriptedModel(
        call("find_order", number="1042"),
        "It arrives on Friday.",
        call("hand_off", reason="A refund"),
        then="A colleague will help.",
    )
    team = discord.channel("team")
    written = f"DISCORD_TOKEN={discord.token}\nDISCORD_HANDOFF_CHANNEL={team}\n"
    (tmp_path / ".env").write_text(written)
    async with model_server(model) as url:
        settings = {
            "PYTHONPATH": str(ROOT),
            "PARLANT_PORT": "0",
            "PARLANT_MODEL": "scripted",
            "PARLANT_MODEL_URL": url,
        }
        command = ["-m", "tests.discord.launch", discord.url, ROOT / "examples/discord_bot.py"]
        program = await asyncio.create_subprocess_exec(
            sys.executable, *command, cwd=tmp_path, env=os.environ | settings
        )
        try:
            await eventually(lambda: discord.gateway.is_connected, timeout=60)
            thread = discord.say(discord.general, ana, f"{discord.mention} Where is 1042?")["id"]
            await eventually(lambda: discord.texts(thread) == ["It arrives on Friday."], timeout=60)
            discord.say(thread, ana, "I want my money back")
            await eventually(lambda: discord.texts(team))
        finally:
            if program.returncode is None:
                program.send_signal(signal.SIGTERM)
            await program.wait()
    assert program.returncode == 0
    assert "Shipped; arrives on Friday" in model.requests[1].text
