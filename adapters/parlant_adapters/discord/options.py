"""Where the bot listens and who its operators are."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

from pydantic import SecretStr
from pydantic_settings import SettingsConfigDict

from parlant_core import SetupError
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
class Options:
    operators: frozenset[int]
    operator_roles: frozenset[int]
    answer_all_in: frozenset[int]
    allowed_channels: frozenset[int]
    allowed_servers: frozenset[int]
    direct_messages: bool
    give_back_command: str


def read_ids(setting: str, ids: Ids) -> frozenset[int]:
    if isinstance(ids, int | str):
        ids = str(ids).replace(",", " ").split()
    return frozenset(read_id(setting, id) for id in ids)


def read_id(setting: str, id: int | str) -> int:
    text = str(id).strip()
    if not (text.isdecimal() and 15 <= len(text) <= 20):
        raise SetupError(
            f"Discord's {setting} takes ids such as 1234567890123456789, not {text!r}. "
            "Turn on Developer Mode in Discord's settings, then right-click and choose Copy ID."
        )
    return int(text)


def read_token(token: str | SecretStr) -> SecretStr:
    text = token.get_secret_value() if isinstance(token, SecretStr) else token
    text = text.strip().removeprefix("Bot ")
    if not (text.isascii() and text.isprintable() and len(text.split()) == 1):
        raise SetupError(
            "The Discord token is empty or has spaces or stray characters. "
            "Copy it again from the Developer Portal, under Bot > Reset Token."
        )
    return SecretStr(text)
