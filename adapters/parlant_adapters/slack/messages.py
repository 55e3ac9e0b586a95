"""A person's message, as events and history both describe it."""

import re
from decimal import Decimal

from pydantic import BaseModel, Field

from parlant_adapters.slack.api import Json
from parlant_adapters.slack.settings import is_direct

_SPOKEN_SUBTYPES = (None, "file_share", "thread_broadcast", "me_message")
_SLACK_ITSELF = ("USLACKBOT", "USLACK")
_TIMESTAMP = r"^\d+(\.\d+)?$"


def is_from_person(event: Json) -> bool:
    """False for bots, edits, deletions, joins and Slack's own notices."""
    return (
        event.get("type") in ("message", "app_mention")
        and event.get("subtype") in _SPOKEN_SUBTYPES
        and not event.get("bot_id")
        and not event.get("hidden")
        and event.get("user") not in (None, *_SLACK_ITSELF)
    )


class Message(BaseModel):
    channel: str
    ts: str = Field(pattern=_TIMESTAMP)
    user: str
    text: str | None = None
    thread_ts: str | None = Field(None, pattern=_TIMESTAMP)
    parent_user_id: str | None = None
    user_team: str | None = None
    team: str | None = None
    files: list[Json] | None = None
    attachments: list[Json] | None = None

    @property
    def time(self) -> Decimal:
        return Decimal(self.ts)

    @property
    def root(self) -> str:
        return self.thread_ts or self.ts

    @property
    def is_reply(self) -> bool:
        return self.root != self.ts

    @property
    def is_direct(self) -> bool:
        return is_direct(self.channel)

    @property
    def forwards(self) -> list[Json]:
        """Other attachments are link previews, which the person did not write."""
        return [a for a in self.attachments or () if a.get("is_share") or a.get("is_msg_unfurl")]

    @property
    def all_files(self) -> list[Json]:
        return [*(self.files or ()), *(f for a in self.forwards for f in a.get("files") or ())]

    def mentions(self, user: str) -> bool:
        return re.search(f"<@{user}[|>]", self.text or "") is not None
