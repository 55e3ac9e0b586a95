"""Turns Slack's markup into the text that a person in the channel sees."""

import asyncio
import re
from collections.abc import Sequence

from parlant_adapters.slack.api import Json
from parlant_adapters.slack.directory import Directory
from parlant_adapters.slack.installation import Installation
from parlant_adapters.slack.messages import Message
from parlant_core.adapter_kit import quoted, transcript

_TOKEN = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_MAX_LOOKUPS = 20


class Reader:
    def __init__(self, me: Installation, directory: Directory) -> None:
        self._me = me
        self._directory = directory
        self._greeting = re.compile(rf"^\s*<@{me.bot_user}(\|[^<>]*)?>[\s,:]*")

    async def message(self, message: Message) -> str:
        """The text without its opening mention of the bot, then whatever it forwards."""
        parts = [self._greeting.sub("", message.text or "")]
        for forward in message.forwards:
            source = f" from {forward['author_name']}" if forward.get("author_name") else ""
            text = str(forward.get("text") or forward.get("fallback") or "")
            parts.append(quoted(f"Forwarded{source}", text))
        return await self._decode("\n\n".join(filter(None, parts)) or message.text or "")

    async def transcript(self, earlier: Sequence[Json], customer: str) -> str:
        said = [(entry.get("user") or entry.get("bot_id"), _seen(entry)) for entry in earlier]
        return await self._decode(transcript(said, customer, self._me.bot_user))

    async def _decode(self, markup: str) -> str:
        unnamed = [t for t, label in _TOKEN.findall(markup) if t[0] in "@#" and not label]
        targets = list(dict.fromkeys(unnamed))[:_MAX_LOOKUPS]
        names = dict(zip(targets, await asyncio.gather(*map(self._name, targets)), strict=True))
        text = _TOKEN.sub(lambda token: _show(token[1], token[2] or names.get(token[1])), markup)
        return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").strip()

    async def _name(self, target: str) -> str:
        if target == f"@{self._me.bot_user}":
            return self._me.bot_name
        if target[0] == "@":
            return await self._directory.user_name(target[1:])
        return await self._directory.channel_name(target[1:])


def _seen(entry: Json) -> str:
    cards = [str(card.get("fallback") or "") for card in entry.get("attachments") or ()]
    files = [f"[File: {file.get('name')}]" for file in entry.get("files") or ()]
    return "\n".join(filter(None, [entry.get("text"), *cards, *files]))


def _show(target: str, label: str | None) -> str:
    if target[0] in "@#":
        return target[0] + (label or target[1:])
    if target[0] == "!":
        return label or "@" + target[1:].removeprefix("subteam^")
    address = re.sub(r"^(mailto|tel):", "", target)
    if not label or label == address:
        return address
    return label if address.partition("://")[2] == label else f"{label} ({address})"
