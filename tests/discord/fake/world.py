"""What exists on the fake Discord, and what its people do. Ids are strings, as on the wire."""

import re
import time
from datetime import UTC, datetime

TEXT, DM, VOICE, CATEGORY, THREAD, PRIVATE_THREAD, FORUM = 0, 1, 2, 4, 11, 12, 15
PERMISSIONS = {
    "view": 1 << 10,
    "send": 1 << 11,
    "attach": 1 << 15,
    "history": 1 << 16,
    "create_threads": 1 << 35,
    "send_in_threads": 1 << 38,
}
_EPOCH_MS = 1420070400000


def now():
    return datetime.now(UTC).isoformat()


class World:
    token = "fake.bot-token.for-tests"
    url = gateway = rest = None

    def __init__(self, bot_id=None, bot_role=None, server=None):
        self._last_id = 0
        self.users, self.members, self.channels, self.messages, self.files = {}, {}, {}, {}, {}
        self.server = server or self.new_id()
        self.bot_role = bot_role or self.new_id()
        self.roles = [
            {"id": self.server, "name": "@everyone"},
            {"id": self.bot_role, "name": "Helper", "managed": True},
        ]
        self.bot = self.user("Helper", roles=[self.bot_role], id=bot_id, bot=True)
        self.roles[1]["tags"] = {"bot_id": self.bot["id"]}
        self.mention = f"<@{self.bot['id']}>"
        self.permissions = set(PERMISSIONS)
        """Set before the bot connects."""
        self.has_content_intent = True
        self.pings, self.previews = [], []
        """Every notification and link preview that the bot has caused."""
        self.on_post = lambda message: None
        """Called with each message that the bot sends."""
        self.general = self.channel("general")

    def new_id(self):
        self._last_id = max(self._last_id + 1, int(time.time() * 1000 - _EPOCH_MS) << 22)
        return str(self._last_id)

    def user(self, name, roles=(), member=True, id=None, **extra):
        user = {"id": id or self.new_id(), "username": name.lower(), "global_name": name}
        user |= {"discriminator": "0", "avatar": None, **extra}
        self.users[user["id"]] = user
        if member:
            self.members[user["id"]] = {"roles": [*roles], "joined_at": now(), "flags": 0}
        return user

    def role(self, name):
        self.roles.append({"id": self.new_id(), "name": name})
        return self.roles[-1]["id"]

    def channel(self, name, type=TEXT, id=None, **extra):
        id = id or self.new_id()
        self.channels[id] = {"id": id, "type": type, "name": name, "last_message_id": None}
        self.channels[id] |= {"guild_id": self.server, "position": 0, **extra}
        self.messages[id] = {}
        return id

    def dm(self, user):
        for id, channel in self.channels.items():
            if channel.get("recipients") == [user]:
                return id
        id = self.channel("", DM, recipients=[user])
        del self.channels[id]["guild_id"]
        return id

    def thread(self, parent, owner, name="A thread", starter=None, type=THREAD):
        """With `starter`, a message in the parent, the thread takes that message's id."""
        metadata = {"archived": False, "archive_timestamp": now(), "auto_archive_duration": 1440}
        fields = {"parent_id": parent, "owner_id": owner["id"], "thread_metadata": metadata}
        counts = {"message_count": 0, "member_count": 1}
        id = self.channel(name, type, starter and starter["id"], **fields, **counts)
        self.gateway.emit("THREAD_CREATE", self.channels[id] | {"newly_created": True})
        if starter:
            self.say(id, owner, "", type=21, reply_to=starter)
        return id

    def forum_post(self, forum, author, title, text):
        id = self.thread(forum, author, title)
        return self.say(id, author, text, id=id)

    def archive(self, thread, locked=False):
        self._set_archived(thread, archived=True, locked=locked)

    def is_archived(self, channel):
        return self.channels[channel].get("thread_metadata", {}).get("archived", False)

    def _set_archived(self, thread, **state):
        self.channels[thread]["thread_metadata"] |= {"archive_timestamp": now(), **state}
        self.gateway.emit("THREAD_UPDATE", self.channels[thread])

    def attachment(self, filename, content):
        id = self.new_id()
        self.files[id] = content
        url = f"{self.url}/cdn/{id}"
        return {"id": id, "filename": filename, "size": len(content), "url": url, "proxy_url": url}

    def say(self, channel, author, text, reply_to=None, **extra):
        """Post a message. `extra` replaces fields of the payload."""
        mentioned = [self.users[id] for id in re.findall(r"<@!?(\d+)>", text) if id in self.users]
        message = {
            "id": self.new_id(),
            "channel_id": channel,
            "type": 19 if reply_to else 0,
            "author": author,
            "content": text,
            "timestamp": now(),
            "edited_timestamp": None,
            "mentions": mentioned + ([reply_to["author"]] if reply_to else []),
            "mention_roles": re.findall(r"<@&(\d+)>", text),
            "mention_everyone": "@everyone" in text,
            "attachments": [],
            "embeds": [],
            "flags": 0,
        }
        if reply_to:
            message["referenced_message"] = reply_to
            reference = {"message_id": reply_to["id"], "channel_id": reply_to["channel_id"]}
            message["message_reference"] = reference
        message |= extra
        if self.is_archived(channel):
            self._set_archived(channel, archived=False)
        self.messages[channel][message["id"]] = message
        self.channels[channel]["last_message_id"] = message["id"]
        self.announce(message)
        return message

    def announce(self, message, event="MESSAGE_CREATE"):
        """Only live events name the server and the author's roles."""
        live = dict(message)
        if self.channels[message["channel_id"]]["type"] != DM:
            live["guild_id"] = self.server
            if member := self.members.get((message["author"] or {}).get("id")):
                live["member"] = member
        self.gateway.emit(event, live)

    def posts(self, channel=None):
        """The bot's messages, in one channel or in all, oldest first."""
        channels = [self.messages.get(channel, {})] if channel else self.messages.values()
        found = (message for messages in channels for message in messages.values())
        own = (m for m in found if m["author"] == self.bot and m["type"] in (0, 19))
        return sorted(own, key=lambda message: int(message["id"]))

    def texts(self, channel=None):
        return [message["content"] for message in self.posts(channel)]

    def permission_bits(self):
        return str(sum(PERMISSIONS[name] for name in self.permissions))

    def server_payload(self):
        channels = [each for each in self.channels.values() if each["type"] != DM]
        threads = [each for each in channels if "thread_metadata" in each]
        bits = {self.bot_role: self.permission_bits()}
        return {
            "id": self.server,
            "name": "The Shop",
            "unavailable": False,
            "member_count": len(self.members),
            "roles": [role | {"permissions": bits.get(role["id"], "0")} for role in self.roles],
            "members": [self.members[self.bot["id"]] | {"user": self.bot}],
            "channels": [each for each in channels if "thread_metadata" not in each],
            "threads": [each for each in threads if not self.is_archived(each["id"])],
        }
