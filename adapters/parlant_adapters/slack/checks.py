"""Tries the channel's settings without messaging anyone."""

from collections.abc import Awaitable

from parlant_adapters.slack.api import Api
from parlant_adapters.slack.directory import Directory
from parlant_adapters.slack.installation import Installation
from parlant_adapters.slack.settings import Policy
from parlant_adapters.slack.socket_mode import socket_url
from parlant_core import SetupError
from parlant_core.channels import Finding


def scope_finding(me: Installation) -> Finding:
    if not me.missing_scopes:
        return Finding(True, "The Slack app has every scope it needs.")
    return Finding(
        False,
        f"The Slack app lacks these scopes: {', '.join(me.missing_scopes)}. Add them on its"
        " OAuth & Permissions page and reinstall it.",
    )


async def run_checks(api: Api, app_token: str, policy: Policy, channels: set[str]) -> list[Finding]:
    try:
        me = await Installation.fetch(api)
    except Exception as error:
        return [Finding(False, str(error))]
    findings = [Finding(True, f"Signed in to {me.team_name} as @{me.bot_name}."), scope_finding(me)]
    if app_token:
        findings.append(await _finding(socket_url(api, app_token), "The app token is accepted."))
    if any(id.startswith("S") for id in policy.operators):
        loading = Directory(api, policy.operators).load_operators()
        findings.append(await _finding(loading, "The operator groups can be read."))
    for id in sorted(channels):
        findings.append(await _finding(_membership(api, id), f"The bot is in {id}.", f"{id}: "))
    return findings


async def _membership(api: Api, id: str) -> None:
    channel = (await api.read("conversations.info", channel=id))["channel"]
    if channel.get("is_archived"):
        raise SetupError("The channel is archived.")
    if not (channel.get("is_member") or channel.get("is_im")):
        raise SetupError("The bot is not in the channel. Invite it with /invite.")


async def _finding(attempt: Awaitable[object], success: str, subject: str = "") -> Finding:
    try:
        await attempt
    except Exception as error:
        return Finding(False, f"{subject}{error}")
    return Finding(True, success)
