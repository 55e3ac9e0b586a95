"""A Discord message as the text that a reader sees."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import UTC, datetime

import discord

from parlant_adapters.discord.posts import THREAD_STARTER, Content, Post
from parlant_core.adapter_kit import quoted, transcript

_QUOTE_CHARS = 500
_TOKEN = re.compile(
    r"""(?P<code> ```.*?``` | `[^`]+` )
    | <(?P<kind> @[!&]? | \# ) (?P<id> \d{1,20} )>
    | <a? (?P<emoji> :\w+: ) \d+>
    | <(?P<command> /[\w -]+ ) :\d+>
    | <t: (?P<time> \d{1,11} ) (?: :\w )?>
    | <(?P<url> https?://[^\s<>]+ )>""",
    re.VERBOSE | re.DOTALL,
)


def own_words(post: Post, guild: discord.Guild | None, bot_tags: Iterable[str] = ()) -> str:
    """What the author typed, less a mention of the bot at its start."""
    text = post.content.strip()
    for tag in bot_tags:
        if text.startswith(tag):
            text = text.removeprefix(tag).lstrip(",: \n") or text
    return _decode(text, post, guild)


def readable(post: Post, guild: discord.Guild | None, bot_tags: Iterable[str] = ()) -> str:
    """The author's words, then what they forwarded or replied to."""
    pieces = [own_words(post, guild, bot_tags), *_extras(post)]
    for forward in post.forwards:
        pieces.append(quoted("Forwarded message", _seen(forward.message, guild)))
    if earlier := post.replied_to:
        excerpt = _seen(earlier, guild)
        excerpt = excerpt[:_QUOTE_CHARS] + "…" * (len(excerpt) > _QUOTE_CHARS)
        pieces.append(quoted(f"In reply to {earlier.author_name}", excerpt))
    return "\n\n".join(filter(None, pieces))


def thread_context(
    posts: Iterable[Post], guild: discord.Guild | None, customer: int, bot: int
) -> str:
    said = []
    for post in posts:
        if post.type == THREAD_STARTER and post.replied_to:
            post = post.replied_to
        if post.is_speech:
            pieces = [_seen(each, guild) for each in (post, *(f.message for f in post.forwards))]
            said.append((post.author.id, "\n".join(filter(None, pieces))))
    return transcript(said, customer, bot)


def _seen(content: Content, guild: discord.Guild | None) -> str:
    pieces = [content.content]
    for embed in content.embeds:
        pieces += [embed.title or "", embed.description or ""]
        pieces += [f"{field.name}: {field.value}" for field in embed.fields]
    pieces += _extras(content)
    pieces += [f"[File: {file.filename}]" for file in content.attachments]
    return _decode("\n".join(filter(None, pieces)), content, guild)


def _extras(content: Content) -> list[str]:
    extras = [f"[Sticker: {sticker.name}]" for sticker in content.sticker_items]
    if poll := content.poll:
        answers = " / ".join(answer.poll_media.text or "" for answer in poll.answers)
        extras.append(f"[Poll: {poll.question.text} {answers}]")
    return extras


def _decode(text: str, content: Content, guild: discord.Guild | None) -> str:
    def replace(token: re.Match[str]) -> str:
        if token["time"]:
            return f"{datetime.fromtimestamp(int(token['time']), UTC):%Y-%m-%d %H:%M} UTC"
        if not token["kind"]:
            return token["code"] or token["emoji"] or token["command"] or token["url"]
        id = int(token["id"])
        if token["kind"] == "#":
            channel = guild and guild.get_channel_or_thread(id)
            return f"#{channel.name if channel else 'unknown-channel'}"
        if token["kind"] == "@&":
            role = guild and guild.get_role(id)
            return f"@{role.name if role else 'unknown-role'}"
        return "@" + next((user.name for user in content.mentions if user.id == id), "unknown-user")

    return _TOKEN.sub(replace, text)
