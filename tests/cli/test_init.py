import asyncio
import json
import os
import re
import runpy
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from parlant_adapters.slack import app_manifest
from parlant_core.testing import eventually
from tests.discord.fake import fake_discord
from tests.email.mails import mail, text_of
from tests.slack.fake_slack import fake_slack
from tests.slack.fake_workspace import TEAM
from tests.support.programs import email_settings, running_program

ANSWER = "I am the team's automated assistant. What do you need?"


def fill_in(settings):
    """As a user does: on the variable's own line where there is one."""
    text = Path(".env").read_text()
    for name, value in settings.items():
        line = f"{name}={value!r}"
        text, found = re.subn(f"(?m)^(# )?{name}=.*", lambda _, line=line: line, text, count=1)
        text += "" if found else f"{line}\n"
    Path(".env").write_text(text)


async def test_the_written_program_answers_chat_and_holds_a_mail_for_approval(cli, host, caplog):
    code, output = await cli("init", "email", "slack", "discord", "webhook")
    assert code == 0 and "Message Content Intent" in output and "pip install" not in output
    assert json.loads(Path("slack-manifest.json").read_text()) == app_manifest()
    assert stat.S_IMODE(Path(".env").stat().st_mode) == 0o600
    async with fake_slack() as slack, fake_discord() as discord:
        fill_in(email_settings(host) | slack.env | {"SLACK_HANDOFF_CHANNEL": TEAM})
        fill_in({"DISCORD_TOKEN": discord.token, "WEBHOOK_REPLY_URL": f"{slack.url}/unused"})
        fill_in({"PARLANT_MODEL": "canned", "PARLANT_PORT": "0"})
        async with running_program("agent.py", 4, caplog):
            await slack.mention("Who are you?")
            await slack.mention("My kettle exploded")
            asked = discord.say(
                discord.general, discord.user("Ana"), f"{discord.mention} Who are you?"
            )
            await eventually(lambda: ANSWER in slack.texts, 30)
            await eventually(lambda: discord.texts(asked["id"]) and slack.messages[TEAM])

            await host.deliver(mail("Who are you?", subject="Test"))
            key = Path("parlant-data/admin-api-key").read_text()
            async with httpx.AsyncClient(
                base_url=re.search(r"Serving at (\S+)", caplog.text)[1],
                headers={"Authorization": f"Bearer {key}"},
            ) as api:

                async def drafts():
                    return (await api.get("/outbox", params={"state": "held"})).json()

                [draft] = await eventually(drafts)
                assert not host.replies and draft["key"] in (await cli("outbox"))[1]
                await api.post(f"/outbox/{draft['key']}/approve")
            [reply] = await eventually(lambda: host.replies)
    assert text_of(reply) == ANSWER


@pytest.mark.skipif(sys.prefix == sys.base_prefix, reason="needs a virtual environment")
async def test_the_steps_activate_the_environment_unless_it_is_active(cli, monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)
    activate = re.search(r"source .*", (await cli("init"))[1])[0]
    path = subprocess.check_output(["bash", "-c", f"{activate}; echo $PATH"], text=True).strip()
    assert shutil.which("parlant-channels", path=path)
    monkeypatch.setenv("PATH", path)
    assert "source" not in (await cli("init"))[1]


async def test_nothing_is_overwritten_not_even_through_a_dangling_link(cli):
    Path("agent.py").write_text("mine")
    Path(".env").symlink_to("elsewhere")
    code, output = await cli("init")
    assert code == 0 and "Kept  agent.py" in output and "Kept  .env" in output
    assert Path("agent.py").read_text() == "mine" and not Path("elsewhere").exists()


@pytest.mark.parametrize(
    ("channel", "named"),
    [("email", "EMAIL_ADDRESS"), ("slack", "SLACK_BOT_TOKEN"), ("discord", "DISCORD_TOKEN")],
)
async def test_run_with_nothing_filled_in_it_stops_with_one_line(cli, channel, named):
    await cli("init", channel)

    def run():
        with pytest.raises(SystemExit) as stop:
            runpy.run_path("agent.py", run_name="__main__")
        return stop.value.code

    message = await asyncio.to_thread(run)
    assert named in message and "\n" not in message
    assert not Path("parlant-data").exists()


def test_without_the_extras_init_works_and_doctor_names_the_install_command():
    program = """
import sys
sys.modules.update(dict.fromkeys(["aioimaplib", "slack_bolt", "discord", "pymap"]))
from parlant_adapters.cli import app
for command in (["init", "email", "slack"], ["doctor"], ["demo"]):
    app(command, standalone_mode=False)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    for extras in ("email,slack", "email", "slack"):
        assert f"pip install 'parlant-channels[{extras}]'" in result.stdout
    assert result.stderr == "The demo needs: pip install 'parlant-channels[demo]'\n"
