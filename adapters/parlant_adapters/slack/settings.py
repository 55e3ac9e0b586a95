"""The channel's settings: read from the environment, and checked for the usual slips."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from pydantic import SecretStr
from pydantic_settings import SettingsConfigDict

from parlant_core import SetupError
from parlant_core.adapter_kit import split_values
from parlant_core.settings import Settings

SLACK_API_URL = "https://slack.com/api/"

_ID_KINDS = {
    "channel": ("CGD", "C0123ABCD, shown at the foot of the channel's details"),
    "user or user group": (
        "UWS",
        "U0123ABCD or S0123ABCD, from 'Copy member ID' or 'Copy group ID'",
    ),
    "workspace": ("TE", "T0123ABCD, shown in the address of Slack in a browser"),
}


class SlackSettings(Settings):
    model_config = SettingsConfigDict(env_prefix="SLACK_")

    bot_token: SecretStr
    app_token: SecretStr | None = None
    signing_secret: SecretStr | None = None
    api_url: str = SLACK_API_URL
    operators: str = ""
    answer_all_in: str = ""
    allowed_channels: str = ""
    allowed_workspaces: str = ""
    direct_messages: bool = True
    agent_view: bool = False
    give_back_command: str = "!agent"


@dataclass(frozen=True, kw_only=True)
class Policy:
    """Whom the bot listens to, and where."""

    operators: frozenset[str]
    answer_all_in: frozenset[str]
    allowed_channels: frozenset[str]
    allowed_workspaces: frozenset[str]
    direct_messages: bool
    agent_view: bool
    give_back_command: str

    def __post_init__(self) -> None:
        if not self.give_back_command:
            raise SetupError("Slack: give_back_command is empty. The default is !agent.")
        if self.allowed_channels and (barred := self.answer_all_in - self.allowed_channels):
            raise SetupError(
                f"Slack: {', '.join(sorted(barred))} is in answer_all_in but not in"
                " allowed_channels. Add it there, or take it out."
            )

    def allows(self, channel: str) -> bool:
        if is_direct(channel):
            return self.direct_messages
        return not self.allowed_channels or channel in self.allowed_channels


def is_direct(channel: str) -> bool:
    """Only one-to-one DMs have such ids; `channel_type` is missing from mentions and history."""
    return channel.startswith("D")


def parse_ids(setting: str, kind: str, values: str | Iterable[str]) -> frozenset[str]:
    ids = split_values(values)
    initials, example = _ID_KINDS[kind]
    for id in ids:
        if not re.fullmatch(f"[{initials}][A-Z0-9]+", id):
            raise SetupError(f"Slack: {setting} has {id!r}, not a {kind} id such as {example}.")
    return frozenset(ids)


def check_credentials(bot_token: str, app_token: str, signing_secret: str) -> None:
    if bot_token.startswith("xapp-") and app_token.startswith("xoxb-"):
        raise SetupError(
            "Slack: bot_token (SLACK_BOT_TOKEN) and app_token (SLACK_APP_TOKEN) are swapped."
        )
    if not re.fullmatch(r"xoxb-[!-~]+", bot_token):
        raise SetupError(
            "Slack: bot_token (SLACK_BOT_TOKEN) must be the Bot User OAuth Token from the app's"
            " OAuth & Permissions page. It starts with xoxb-."
        )
    if app_token and not re.fullmatch(r"xapp-[!-~]+", app_token):
        raise SetupError(
            "Slack: app_token (SLACK_APP_TOKEN) must be an app-level token from the app's"
            " Basic Information page. It starts with xapp-."
        )
    if not app_token and signing_secret.startswith(("xapp-", "xox")):
        raise SetupError(
            "Slack: signing_secret (SLACK_SIGNING_SECRET) holds a token. Use the Signing Secret"
            " from the app's Basic Information page, or set app_token (SLACK_APP_TOKEN)."
        )
    if not app_token and not signing_secret:
        raise SetupError(
            "Slack: set app_token (SLACK_APP_TOKEN) for Socket Mode, or signing_secret"
            " (SLACK_SIGNING_SECRET) to receive events over HTTP."
        )
