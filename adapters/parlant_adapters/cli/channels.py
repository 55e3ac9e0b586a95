"""What the commands know of each built-in channel without importing it."""

from enum import StrEnum
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple


class Kind(StrEnum):
    EMAIL = "email"
    SLACK = "slack"
    DISCORD = "discord"
    WEBHOOK = "webhook"

    @property
    def module(self) -> str:
        return f"parlant_adapters.{self}"

    @property
    def class_name(self) -> str:
        return f"{self.capitalize()}Channel"

    @property
    def variables(self) -> tuple[str, ...]:
        """Any one of these shows that the channel is meant to be used."""
        return _FACTS[self].variables

    @property
    def handoff_variable(self) -> str | None:
        """Where `init`'s program and the examples look for the team's channel."""
        return f"{self.upper()}_HANDOFF_CHANNEL" if self in (Kind.SLACK, Kind.DISCORD) else None

    def is_installed(self) -> bool:
        return all(map(find_spec, _FACTS[self].libraries))

    def load(self) -> Any:
        """The channel's class. A missing extra is a `SetupError` with its install command."""
        from parlant_core import SetupError

        try:
            return getattr(import_module(self.module), self.class_name)
        except ImportError as error:
            raise SetupError(str(error)) from None


class _Facts(NamedTuple):
    variables: tuple[str, ...]
    libraries: tuple[str, ...]


_FACTS = {
    Kind.EMAIL: _Facts(
        ("EMAIL_ADDRESS", "EMAIL_PASSWORD"), ("aioimaplib", "aiosmtplib", "selectolax")
    ),
    Kind.SLACK: _Facts(("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN"), ("slack_bolt", "aiohttp")),
    Kind.DISCORD: _Facts(("DISCORD_TOKEN",), ("discord",)),
    Kind.WEBHOOK: _Facts(("WEBHOOK_REPLY_URL",), ()),
}
