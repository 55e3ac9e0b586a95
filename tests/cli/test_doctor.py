import asyncio
from pathlib import Path

import pytest

from parlant_core.testing import ScriptedModel, serving
from tests.discord.fake import fake_discord
from tests.email.mails import PASSWORD, mail
from tests.slack.fake_slack import fake_slack
from tests.slack.fake_workspace import TEAM
from tests.support.model_server import HttpFailure, model_server
from tests.support.programs import email_settings, model_settings

CANNED = {"PARLANT_MODEL": "canned"}


async def test_good_settings_saved_on_windows_pass_and_nobody_is_messaged(cli, write_env, host):
    model, requests = ScriptedModel("OK"), []
    await host.deliver(mail())
    async with (
        model_server(model, requests) as url,
        fake_slack() as slack,
        fake_discord() as discord,
    ):
        settings = email_settings(host) | slack.env | model_settings(url)
        settings |= {"DISCORD_TOKEN": discord.token, "SLACK_HANDOFF_CHANNEL": TEAM}
        write_env(settings, "utf-8-sig", "\r\n")
        code, output = await cli("doctor")
    assert code == 0, output
    for shown in ("test answered", "verified: dana@", f"is in {TEAM}", "intent is on"):
        assert shown in output
    assert len(requests) == 1 and len(model.requests[0].text) < 50
    assert not (host.submitted or slack.posts or discord.texts(discord.general))
    assert not Path("parlant-data").exists()


async def test_every_failure_is_shown_with_its_fix_and_no_secret(cli, write_env, host):
    model = ScriptedModel(HttpFailure(401, message="sk-secret is wrong"))
    Path("taken").touch()
    async with model_server(model) as url, fake_slack() as slack:
        slack.scopes.remove("chat:write")
        settings = email_settings(host) | slack.env | model_settings(url)
        settings |= {"EMAIL_PASSWORD": "not-" + PASSWORD, "PARLANT_MODEL_API_KEY": "sk-secret"}
        write_env(settings | {"PARLANT_DATABASE_URL": "sqlite:///taken/a.db", "DISCORD_TOKEN": ""})
        code, output = await cli("doctor")
    assert code == 1
    failures = "".join(line for line in output.splitlines() if line.startswith("  FAIL"))
    for fix in ("MODEL_API_KEY", "DATABASE_URL", "EMAIL_PASSWORD", "chat:write", "DISCORD_TOKEN"):
        assert fix in failures
    assert "sk-secret" not in output and PASSWORD not in output


async def test_a_model_server_that_hangs_up_is_named(cli, write_env):
    async with await asyncio.start_server(lambda _, out: out.close(), "127.0.0.1", 0) as server:
        write_env(model_settings(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"))
        code, output = await cli("doctor")
    assert code == 1 and "Check that its server runs" in output


async def test_the_database_is_checked_while_the_agent_runs_and_after(cli, write_env, tmp_path):
    write_env(CANNED)
    async with serving(tmp_path / "parlant-data", model="canned") as server:
        await server.start()
        running = await cli("doctor")
    assert running == await cli("doctor")
    assert running[0] == 0 and "The store can be read" in running[1]


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b"PARLANT_PORT=eighty", "PARLANT_PORT"),
        (b"PARLANT_HOST=0.0.0.0", "PARLANT_ADMIN_API_KEY"),
        ("PARLANT_MODEL=canned".encode("utf-16"), "UTF-8"),
    ],
)
async def test_a_mistake_in_the_servers_settings_is_one_line(cli, content, named):
    Path(".env").write_bytes(content)
    code, output = await cli("doctor")
    assert code == 1 and named in output and output.count("\n") == 1


async def test_slips_that_settings_pass_over_are_pointed_out(cli, monkeypatch):
    Path(".env").write_text(
        "PARLANT_MODEL=mine\nPARLANT_PROT=1\n\nEMAIL_PASSWORD: hunter2\nPARLANT_MODEL="
    )
    monkeypatch.setenv("PARLANT_MODEL", "canned")
    code, output = await cli("doctor")
    assert code == 1 and "hunter2" not in output
    for shown in ("Line 4 of .env", "Did you mean PARLANT_PORT?", "is also set", "more than once"):
        assert shown in output


async def test_a_misspelt_token_a_password_cut_short_and_notepads_suffix_are_noted(cli):
    Path(".env").write_text(
        "PARLANT_MODEL=canned # for now\nDISCORD_TOKN=x\n\nPARLANT_MODEL_API_KEY=hunter #2\n"
        "OPENAI_API_KEY='whole #1'\n"
    )
    Path(".env.txt").touch()
    _, output = await cli("doctor")
    for shown in ("mean DISCORD_TOKEN?", "MODEL_API_KEY ends before the #", ".env.txt is not read"):
        assert shown in output
    assert output.count("ends before") == 1 and "hunter" not in output
