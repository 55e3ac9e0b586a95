"""Settings, self-checks, fatal closes and the identify allowance."""

import logging
import subprocess
import sys

import pytest

from parlant_adapters.discord import DiscordChannel, client, connection
from parlant_core import SetupError
from parlant_core.testing import eventually
from tests.discord.fake.world import PERMISSIONS


async def test_a_missing_intent_stops_with_the_fix_instead_of_reconnecting(discord, start):
    discord.has_content_intent = False
    with pytest.raises(SetupError, match="Message Content Intent"):
        async with start():
            pass
    assert discord.gateway.identifies == 1


async def test_a_bad_token_stops_with_the_fix(discord, start):
    discord.rest.fail("get_user", 401, times=float("inf"))
    with pytest.raises(SetupError, match="Reset Token") as raised:
        async with start():
            pass
    assert discord.token not in str(raised.value)
    assert discord.gateway.identifies == 0


async def test_a_token_reset_while_running_stops_the_channel(discord, bot, caplog):
    await discord.gateway.close(4004)
    await eventually(lambda: "Reset Token" in caplog.text)
    assert discord.gateway.identifies == 1


async def test_repeated_connections_slow_down_before_they_reset_the_token(
    discord, bot, ana, monkeypatch
):
    pauses, sleep = [], connection.asyncio.sleep

    async def recorded(seconds):
        if sys._getframe(1).f_globals is vars(connection):
            pauses.append(seconds)
            seconds = 0
        await sleep(seconds)

    monkeypatch.setattr(connection.asyncio, "sleep", recorded)
    discord.gateway.ends_new_sessions = True
    discord.gateway.drop(resumable=False)
    await eventually(lambda: discord.gateway.identifies > 20)
    discord.gateway.ends_new_sessions = False
    await bot.open_thread(ana)
    assert 86_400 / pauses[18] < 1000


async def test_a_restarted_program_waits_when_the_days_allowance_runs_low(discord, start, caplog):
    discord.gateway.identifies_left, discord.gateway.allowance_resets_in = 3, 0.2
    async with start():
        (warning,) = [r for r in caplog.records if "3 more connections" in r.message]
        assert warning.args[1] == 0.2


async def test_an_unreachable_gateway_at_start_is_tried_again(discord, start, ana):
    discord.rest.fail("get_gateway", 503)
    async with start() as bot:
        await bot.open_thread(ana)
    assert discord.gateway.identifies == 1


async def test_stopping_leaves_no_socket_behind_and_no_token_in_debug_logs(
    discord, start, ana, caplog
):
    caplog.set_level(logging.DEBUG)
    async with start() as bot:
        await bot.open_thread(ana)
    await eventually(lambda: not discord.gateway.is_connected)
    assert "oauth2/authorize" in caplog.text
    assert discord.token not in caplog.text + repr(vars(bot.channel))


async def test_the_check_gives_an_invite_with_exactly_the_needed_permissions(discord, channel):
    findings = await channel.check()
    assert all(finding.ok for finding in findings)
    invite = f"client_id={discord.bot['id']}&scope=bot&permissions={sum(PERMISSIONS.values())}"
    assert any(finding.text.endswith(invite) for finding in findings)
    assert discord.gateway.identifies == 0 and not discord.posts()


async def test_the_check_names_each_fault(discord, channel):
    discord.has_content_intent = False
    discord.permissions.remove("send_in_threads")
    channel.destination(123456789012345678)
    faults = [finding.text for finding in await channel.check() if not finding.ok]
    names = ["Message Content Intent", "lacks Send Messages in Threads.", "123456789012345678"]
    assert all(name in fault for name, fault in zip(names, faults, strict=True))


async def test_the_check_reports_a_bad_token(discord, channel):
    discord.token = "another"
    (finding,) = await channel.check()
    assert not finding.ok and "Reset Token" in finding.text


async def test_settings_come_from_the_environment_as_people_type_them(
    discord, monkeypatch, tmp_path
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SetupError, match="DISCORD_TOKEN is not set"):
        DiscordChannel.from_env()
    monkeypatch.setenv("DISCORD_TOKEN", f'"Bot {discord.token}"\n')
    monkeypatch.setenv("DISCORD_ANSWER_ALL_IN", f"[{discord.general}, {discord.channel('help')}]")
    channel = DiscordChannel.from_env(name="shop")
    report = " ".join(finding.text for finding in await channel.check())
    await channel.close()
    assert "#general" in report and "#help" in report
    assert channel.destination(discord.general).channel == "shop"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"token": " "}, "token is empty"),
        ({"token": "t", "operators": ["@olga"]}, "operators takes ids.*'@olga'"),
        ({"token": "t", "answer_all_in": "#help"}, "answer_all_in takes ids"),
        ({"token": "t", "give_back_command": ""}, "give_back_command is empty"),
    ],
)
def test_a_wrong_setting_is_named(arguments, cause):
    with pytest.raises(SetupError, match=cause):
        DiscordChannel(**arguments)


def test_importing_without_the_extra_names_it():
    code = "import sys; sys.modules['discord'] = None; import parlant_adapters.discord"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install 'parlant-channels[discord]'" in result.stderr


async def test_a_gateway_that_drops_every_resume_is_not_hammered(discord, bot, ana, monkeypatch):
    tries, pauses = [], []

    async def pause(seconds):
        pauses.append(seconds)

    def resume(data, outgoing, accept=discord.gateway._resume):
        tries.append(data)
        return 4000 if len(tries) < 12 else accept(data, outgoing)

    monkeypatch.setattr(client, "sleep", pause)
    monkeypatch.setattr(discord.gateway, "_resume", resume)
    await bot.open_thread(ana)
    discord.gateway.drop()
    await bot.open_thread(ana)
    assert pauses == [1, 2, 4, 8, 16, 30, 30, 30, 30]
    assert discord.gateway.identifies == 1


@pytest.mark.parametrize("resumable", [True, False])
async def test_health_says_so_until_the_gateway_is_back(discord, bot, resumable):
    async def is_in(state):
        return [health.state for health in await bot.server.channel_health()] == [state]

    discord.gateway.is_open.clear()
    discord.gateway.drop(resumable)
    await eventually(lambda: is_in("reconnecting"))
    discord.gateway.is_open.set()
    await eventually(lambda: is_in("listening"))
    assert discord.gateway.resumes == resumable
