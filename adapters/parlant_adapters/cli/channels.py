"""The built-in channels, each imported only when a command needs it."""

from enum import StrEnum
from importlib import import_module
from typing import Any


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
        return _VARIABLES[self]

    @property
    def handoff_variable(self) -> str | None:
        """Where `init`'s program and the examples look for the team's channel."""
        return f"{self.upper()}_HANDOFF_CHANNEL" if self in (Kind.SLACK, Kind.DISCORD) else None

    def is_installed(self) -> bool:
        try:
            import_module(self.module)
        except ImportError:
            return False
        return True

    def load(self) -> Any:
        """The channel's class. A missing extra is a `SetupError` with its install command."""
        from parlant_core import SetupError

        try:
            return getattr(import_module(self.module), self.class_name)
        except ImportError as error:
            raise SetupError(str(error)) from None


_VARIABLES = {
    Kind.EMAIL: ("EMAIL_ADDRESS", "EMAIL_PASSWORD"),
    Kind.SLACK: ("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN"),
    Kind.DISCORD: ("DISCORD_TOKEN",),
    Kind.WEBHOOK: ("WEBHOOK_REPLY_URL",),
}
