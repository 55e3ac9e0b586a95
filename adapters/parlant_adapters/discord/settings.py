"""The channel's settings: read from the environment, and checked for the usual slips."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

from pydantic import SecretStr
from pydantic_settings import SettingsConfigDict

from parlant_core import SetupError
from parlant_core.adapter_kit import reveal, split_values
from parlant_core.settings import Settings

Ids: TypeAlias = Iterable[int | str] | int | str
"""One id, several, or several in a comma-separated string."""


class DiscordSettings(Settings):
    model_config = SettingsConfigDict(env_prefix="DISCORD_")

    token: SecretStr
    operators: str = ""
    operator_roles: str = ""
    answer_all_in: str = ""
    allowed_channels: str = ""
    allowed_servers: str = ""
    direct_messages: bool = True
    give_back_command: str = "!agent"


@dataclass(frozen=True, kw_only=True)
class Policy:
    """Whom the bot listens to, and where."""

    operators: frozenset[int]
    operator_roles: frozenset[int]
    answer_all_in: frozenset[int]
    allowed_channels: frozenset[int]
    allowed_servers: frozenset[int]
    direct_messages: bool
    give_back_command: str

    def __post_init__(self) -> None:
        if not self.give_back_command:
            raise SetupError("Discord's give_back_command is empty; the default is !agent.")


def read_ids(setting: str, ids: Ids) -> frozenset[int]:
    return frozenset(read_id(setting, id) for id in split_values(ids))


def read_id(setting: str, id: int | str) -> int:
    text = reveal(str(id))
    if not (text.isdecimal() and 15 <= len(text) <= 20):
        raise SetupError(
            f"Discord's {setting} takes ids such as 1234567890123456789, not {text!r}. "
            "Turn on Developer Mode in Discord's settings, then right-click and choose Copy ID."
        )
    return int(text)


def read_token(token: str | SecretStr) -> SecretStr:
    text = reveal(token).removeprefix("Bot ")
    if not (text.isascii() and text.isprintable() and len(text.split()) == 1):
        raise SetupError(
            "The Discord token is empty or has spaces or stray characters. "
            "Copy it again from the Developer Portal, under Bot > Reset Token."
        )
    return SecretStr(text)
