"""Trying the settings without messaging anyone."""

from __future__ import annotations

from collections.abc import AsyncIterator

import discord

from parlant_adapters.discord.connection import BAD_TOKEN, MISSING_INTENT, Connection
from parlant_adapters.discord.settings import Policy
from parlant_core import SetupError
from parlant_core.channels import Finding

_NEEDED = {
    "view_channel": "View Channels",
    "send_messages": "Send Messages",
    "read_message_history": "Read Message History",
    "attach_files": "Attach Files",
    "create_public_threads": "Create Public Threads",
    "send_messages_in_threads": "Send Messages in Threads",
}


def invite_url(client: discord.Client) -> str:
    permissions = discord.Permissions(**dict.fromkeys(_NEEDED, True))
    return discord.utils.oauth_url(
        client.application_id or 0, permissions=permissions, scopes=["bot"]
    )


async def check(connection: Connection, policy: Policy, destinations: set[int]) -> list[Finding]:
    findings = []
    try:
        async with connection.rest() as client:
            async for finding in _findings(client, policy, destinations):
                findings.append(finding)
    except SetupError as error:
        findings.append(Finding(False, str(error)))
    except Exception as error:
        is_refused = getattr(error, "status", None) == 401
        findings.append(
            Finding(False, BAD_TOKEN if is_refused else f"Cannot reach Discord: {error!r}")
        )
    return findings


async def _findings(
    client: discord.Client, policy: Policy, destinations: set[int]
) -> AsyncIterator[Finding]:
    flags = (await client.application_info()).flags
    yield Finding(True, f"Logged in to Discord as {client.user}.")
    may_read = flags.gateway_message_content or flags.gateway_message_content_limited
    yield Finding(may_read, "The Message Content intent is on." if may_read else MISSING_INTENT)

    invite = invite_url(client)
    servers = {int(server["id"]): server for server in await client.http.get_guilds(200)}
    yield Finding(bool(servers), f"The bot is in {len(servers)} server(s). Add it to one: {invite}")
    for id in sorted(policy.allowed_servers or servers):
        if id not in servers:
            yield Finding(False, f"The bot is not in the allowed server {id}. Add it: {invite}")
            continue
        granted = discord.Permissions(int(servers[id].get("permissions", 0)))
        missing = [label for name, label in _NEEDED.items() if not getattr(granted, name)]
        if missing and not granted.administrator:
            fix = f"Give them to its role, or add it again: {invite}"
            yield Finding(
                False, f"In {servers[id]['name']} the bot lacks {', '.join(missing)}. {fix}"
            )
        else:
            yield Finding(True, f"The bot has its permissions in {servers[id]['name']}.")

    for id in sorted(policy.allowed_channels | policy.answer_all_in | destinations):
        try:
            yield Finding(True, f"The bot can see #{await client.fetch_channel(id)}.")
        except (discord.Forbidden, discord.NotFound):
            fix = "Check the id, and give the bot View Channel there."
            yield Finding(False, f"The bot cannot see the channel {id}. {fix}")
