"""The fake's REST operations, with Discord's documented limits and error codes."""

import re
import time
from dataclasses import dataclass, field
from typing import ClassVar

from tests.discord.fake.world import DM, FORUM, PRIVATE_THREAD, TEXT, THREAD, now

_SUPPRESS_EMBEDS = 1 << 2
_CONTENT_INTENT_FLAG = 1 << 19


@dataclass
class Call:
    operation: str
    path: dict
    query: dict
    body: dict = field(default_factory=dict)
    files: list = field(default_factory=list)
    is_authorized: bool = False
    status: int | None = None


class Refusal(Exception):
    def __init__(self, status, code=0, **body):
        self.status = status
        self.body = {"code": code, "message": f"Error {code or status}", **body}


def _require(condition, status, code):
    if not condition:
        raise Refusal(status, code)


def _length(text):
    return len(text.encode("utf-16-le")) // 2


class Endpoints:
    ROUTES: ClassVar = {
        "get_user": ("GET", "/users/@me"),
        "get_application": ("GET", "/oauth2/applications/@me"),
        "get_gateway": ("GET", "/gateway/bot"),
        "list_servers": ("GET", "/users/@me/guilds"),
        "get_member": ("GET", "/guilds/{server}/members/{user}"),
        "get_channel": ("GET", "/channels/{channel}"),
        "list_messages": ("GET", "/channels/{channel}/messages"),
        "create_message": ("POST", "/channels/{channel}/messages"),
        "update_message": ("PATCH", "/channels/{channel}/messages/{message}"),
        "delete_message": ("DELETE", "/channels/{channel}/messages/{message}"),
        "create_thread_from_message": ("POST", "/channels/{channel}/messages/{message}/threads"),
        "list_archived": ("GET", "/channels/{channel}/threads/archived/public"),
        "list_private_archived": ("GET", "/channels/{channel}/users/@me/threads/archived/private"),
        "typing": ("POST", "/channels/{channel}/typing"),
    }

    def __init__(self, world):
        self._world = world
        self._nonces = {}
        self.nonce_seconds = 120

    def get_user(self, call):
        return self._world.bot

    def get_application(self, call):
        bot = self._world.bot
        flags = _CONTENT_INTENT_FLAG if self._world.has_content_intent else 0
        blank = {"description": "", "icon": None, "verify_key": "", "bot_require_code_grant": False}
        return {"id": bot["id"], "name": "Helper", "owner": bot, "bot_public": False} | {
            "flags": flags,
            **blank,
        }

    def get_gateway(self, call):
        gateway = self._world.gateway
        allowance = {"total": 1000, "remaining": gateway.identifies_left, "max_concurrency": 1}
        allowance["reset_after"] = int(gateway.allowance_resets_in * 1000)
        url = f"{self._world.url.replace('http', 'ws')}/gateway"
        return {"url": url, "shards": 1, "session_start_limit": allowance}

    def list_servers(self, call):
        world = self._world
        return [{"id": world.server, "name": "The Shop", "permissions": world.permission_bits()}]

    def get_member(self, call):
        world, user = self._world, call.path["user"]
        _require(call.path["server"] == world.server, 404, 10004)
        _require(user in world.members, 404, 10007)
        return world.members[user] | {"user": world.users[user]}

    def get_channel(self, call):
        channel = self._world.channels.get(call.path["channel"])
        _require(channel, 404, 10003)
        _require(self._may(channel, "view"), 403, 50001)
        return channel

    def list_messages(self, call):
        channel, limit = self.get_channel(call), int(call.query.get("limit", 50))
        _require(1 <= limit <= 100, 400, 50035)
        if not self._may(channel, "history"):
            return []
        after, before = int(call.query.get("after", 0)), int(call.query.get("before", 2**64))
        messages = self._world.messages[channel["id"]]
        ids = sorted((id for id in messages if after < int(id) < before), key=int)
        page = ids[:limit] if "after" in call.query else ids[-limit:]
        return [messages[id] for id in reversed(page)]

    def create_message(self, call):
        world, channel, body = self._world, self.get_channel(call), call.body
        text, metadata = body.get("content") or "", channel.get("thread_metadata")
        _require(channel["type"] != FORUM, 400, 50008)
        _require(self._may(channel, "send_in_threads" if metadata else "send"), 403, 50013)
        _require(not call.files or self._may(channel, "attach"), 403, 50013)
        _require(not (metadata and metadata.get("locked")), 403, 160005)
        _require(text.strip() or call.files, 400, 50006)
        _require(_length(text) <= 2000 and len(body.get("nonce", "")) <= 25, 400, 50035)
        _require(all(len(content) <= 10 * 2**20 for _, content in call.files), 413, 40005)
        if world.channels.get(channel.get("parent_id"), {}).get("type") == FORUM:
            _require(channel["id"] in world.messages[channel["id"]], 403, 40058)
        replied_to = None
        if reference := body.get("message_reference"):
            _require(self._may(channel, "history"), 400, 160002)
            replied_to = world.messages[channel["id"]].get(str(reference["message_id"]))
            _require(replied_to or not reference.get("fail_if_not_exists", True), 400, 50035)

        earlier, at = self._nonces.get(body.get("nonce"), (None, 0))
        if earlier and body.get("enforce_nonce") and time.monotonic() - at < self.nonce_seconds:
            return earlier
        files = [world.attachment(*file) for file in call.files]
        extra = {"attachments": files, "flags": body.get("flags", 0)}
        message = world.say(channel["id"], world.bot, text.strip(), replied_to, **extra)
        self._nonces[body.get("nonce")] = message, time.monotonic()
        self._note_side_effects(message, body)
        world.on_post(message)
        return message

    def update_message(self, call):
        message, text = self._message(call), call.body.get("content") or ""
        _require(message["author"] == self._world.bot, 403, 50005)
        _require(not self._world.is_archived(message["channel_id"]), 400, 50083)
        _require(text.strip() or message["attachments"], 400, 50006)
        _require(_length(text) <= 2000, 400, 50035)
        message["flags"] = call.body.get("flags", message["flags"])
        message |= {"content": text.strip(), "edited_timestamp": now()}
        self._note_side_effects(message, call.body)
        self._world.announce(message, "MESSAGE_UPDATE")
        return message

    def delete_message(self, call):
        message = self._message(call)
        del self._world.messages[message["channel_id"]][message["id"]]

    def create_thread_from_message(self, call):
        world, channel, message = self._world, self.get_channel(call), self._message(call)
        _require(channel["type"] == TEXT, 400, 50024)
        _require(self._may(channel, "create_threads"), 403, 50013)
        _require(1 <= _length(call.body["name"].strip()) <= 100, 400, 50035)
        _require(message["id"] not in world.channels, 400, 160004)
        return world.channels[world.thread(channel["id"], world.bot, call.body["name"], message)]

    def list_archived(self, call, type=THREAD):
        world, parent = self._world, self.get_channel(call)
        _require(self._may(parent, "history"), 403, 50001)
        threads = [
            each
            for id, each in world.channels.items()
            if (each["type"], each.get("parent_id")) == (type, parent["id"])
            and world.is_archived(id)
        ]
        threads.sort(key=lambda each: each["thread_metadata"]["archive_timestamp"], reverse=True)
        return {"threads": threads, "members": [], "has_more": False}

    def list_private_archived(self, call):
        return self.list_archived(call, PRIVATE_THREAD)

    def typing(self, call):
        self.get_channel(call)

    def _may(self, channel, permission):
        return channel["type"] == DM or permission in self._world.permissions

    def _message(self, call):
        message = self._world.messages[self.get_channel(call)["id"]].get(call.path["message"])
        _require(message, 404, 10008)
        return message

    def _note_side_effects(self, message, body):
        everything = {"parse": ["everyone", "users", "roles"], "replied_user": True}
        allowed, text = body.get("allowed_mentions", everything), message["content"]
        kinds = {"everyone": "@everyone|@here", "users": r"<@!?\d+>", "roles": r"<@&\d+>"}
        for kind in allowed.get("parse", []):
            self._world.pings += re.findall(kinds[kind], text)
        if allowed.get("replied_user") and "message_reference" in body:
            self._world.pings.append("the author replied to")
        if not message["flags"] & _SUPPRESS_EMBEDS:
            self._world.previews += re.findall(r"(?<!<)https?://\S+", text)
