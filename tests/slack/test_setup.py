"""A wrong setting stops with its fix, and secrets stay secret."""

import json
import logging
import runpy
import sys

import pytest

from parlant_adapters.slack import SlackChannel, app_manifest
from parlant_core import SetupError
from parlant_core.testing import eventually
from tests.slack.fake_events import SIGNING_SECRET
from tests.slack.fake_slack import APP_TOKEN, BOT_TOKEN
from tests.slack.fake_workspace import HELP, STAFF, TEAM


@pytest.mark.parametrize(
    ("options", "fix"),
    [
        ({"bot_token": APP_TOKEN}, "starts with xoxb-"),
        ({"app_token": BOT_TOKEN}, "starts with xapp-"),
        ({"bot_token": APP_TOKEN, "app_token": BOT_TOKEN}, "are swapped"),
        ({"app_token": None, "signing_secret": APP_TOKEN}, "holds a token"),
        ({"app_token": " "}, "SLACK_APP_TOKEN.*SLACK_SIGNING_SECRET"),
        ({"api_url": "http://slack.invalid/api/"}, "https://"),
        ({"answer_all_in": ["#help"]}, "'#help', not a channel id"),
        ({"operators": ["@olive"]}, "'@olive', not a user"),
        ({"answer_all_in": [HELP], "allowed_channels": [TEAM]}, "not in allowed_channels"),
        ({"give_back_command": " "}, "give_back_command"),
    ],
)
async def test_a_wrong_setting_is_named_without_showing_a_secret(options, fix, slack):
    with pytest.raises(SetupError, match=fix) as raised:
        slack.channel(**options)
    assert "fake" not in str(raised.value)


async def test_settings_come_from_the_environment_and_overrides(slack, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SetupError, match="SLACK_BOT_TOKEN"):
        SlackChannel.from_env()
    for name, value in {**slack.env, "SLACK_ANSWER_ALL_IN": f"{HELP}, {TEAM},"}.items():
        monkeypatch.setenv(name, value)
    channel = SlackChannel.from_env(name="second", operators=[STAFF])
    findings = await channel.check()
    assert all(finding.ok for finding in findings)
    assert [finding.text for finding in findings][-3:] == [
        "The operator groups can be read.",
        f"The bot is in {HELP}.",
        f"The bot is in {TEAM}.",
    ]
    assert (channel.http_path, channel.destination(TEAM).channel) == (None, "second")


@pytest.mark.parametrize("http", [False, True], ids=["socket", "http"])
async def test_settings_may_keep_the_quotes_that_they_were_pasted_with(http, slack, run):
    secret = {"signing_secret": f"'{SIGNING_SECRET}'"} if http else {"app_token": f"“{APP_TOKEN}”"}
    lists = {"answer_all_in": f'["{HELP}", "{TEAM}"]'}
    async with run(http=http, bot_token=f' "{BOT_TOKEN}"\r', **secret, **lists) as bot:
        await slack.say("Hello", channel=HELP)
        assert await bot.messages() == ["Hello"]


async def test_the_check_names_each_problem_and_posts_nothing(slack):
    slack.scopes -= {"files:read"}
    slack.add_channel(TEAM, is_member=False)
    channel = slack.channel(app_token="xapp-wrong", operators=["SGONE"])
    channel.destination(TEAM)
    problems = [finding.text for finding in await channel.check() if not finding.ok]
    fixes = ["files:read", "connections:write", "SGONE", "/invite"]
    assert all(fix in problem for fix, problem in zip(fixes, problems, strict=True))
    [finding] = await slack.channel(bot_token="xoxb-wrong").check()
    assert (finding.ok, "SLACK_BOT_TOKEN" in finding.text, slack.posts) == (False, True, [])


@pytest.mark.parametrize(
    ("options", "fix"),
    [
        ({"bot_token": "xoxb-wrong"}, "SLACK_BOT_TOKEN"),
        ({"app_token": "xapp-wrong"}, "SLACK_APP_TOKEN"),
        ({"operators": ["SGONE"]}, "SGONE"),
    ],
)
async def test_failure_22_a_refused_token_or_group_stops_with_the_fix(options, fix, slack, run):
    with pytest.raises(SetupError, match=fix):
        async with run(**options):
            pass
    assert len(slack.calls["auth.test"]) == 1


async def test_failure_22_an_app_token_revoked_later_ends_the_reconnecting(slack, run, caplog):
    async with run():
        slack.app_token = "xapp-replaced"
        await slack.events.disconnect()
        await eventually(lambda: "SLACK_APP_TOKEN" in caplog.text)
    assert len(slack.calls["apps.connections.open"]) == 2


async def test_health_says_so_while_a_new_socket_is_opened(slack, run):
    async with run() as bot:
        opening = slack.hold("apps.connections.open")
        await slack.events.disconnect()
        await eventually(lambda: len(slack.calls["apps.connections.open"]) == 2)
        assert [health.state for health in await bot.server.channel_health()] == ["reconnecting"]
        opening.set()
        await bot.server.connected(bot.channel)


async def test_an_outage_at_start_up_is_waited_out(slack, run):
    slack.fail("auth.test", 503)
    async with run() as bot:
        await slack.mention("Hello")
        await bot.posted()


async def test_bolts_own_oauth_variables_change_nothing(slack, run, monkeypatch, tmp_path):
    for name in ("SLACK_CLIENT_ID", "SLACK_CLIENT_SECRET", "SLACK_BOT_TOKEN"):
        monkeypatch.setenv(name, "of-another-app")
    monkeypatch.setenv("HOME", str(tmp_path))
    async with run() as bot:
        await slack.mention("Hello")
        assert await bot.messages() == ["Hello"]


@pytest.mark.parametrize("http", [False, True], ids=["socket", "http"])
async def test_debug_logs_and_reprs_hold_no_secret(http, slack, run, caplog):
    caplog.set_level(logging.DEBUG)
    slack.fail("users.info", "lost", "lost")
    async with run(http=http) as bot:
        await slack.mention("Hello", files=[slack.add_file("a.txt", b"a")])
        await bot.posted()
    shown = caplog.text + repr(vars(bot.channel))
    assert "Could not look up" in shown
    for secret in (BOT_TOKEN, APP_TOKEN, SIGNING_SECRET, "ticket="):
        assert secret not in shown


def test_the_manifest_suits_either_transport(monkeypatch, capsys):
    assert app_manifest()["settings"]["socket_mode_enabled"]
    url = "https://bot.invalid/channels/slack/events"
    monkeypatch.setattr(sys, "argv", ["slack", "--request-url", url, "--agent-view"])
    with pytest.raises(SystemExit, match="0"):
        runpy.run_module("parlant_adapters.slack", run_name="__main__")
    manifest = json.loads(capsys.readouterr().out)
    assert not manifest["settings"]["socket_mode_enabled"]
    assert manifest["settings"]["event_subscriptions"]["request_url"] == url
    assert "assistant:write" in manifest["oauth_config"]["scopes"]["bot"]


def test_importing_without_the_extra_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "slack_bolt", None)
    monkeypatch.delitem(sys.modules, "parlant_adapters.slack")
    with pytest.raises(ImportError, match=r"pip install 'parlant-channels\[slack\]'"):
        __import__("parlant_adapters.slack")
