"""The people, channels, messages and files of the fake Slack."""

import time
from collections import defaultdict

BOT = "UBOT"
ANN, BOB, OLIVE = "UANN", "UBOB", "UOLIVE"
GENERAL, HELP, TEAM, ANN_DM, GROUP_DM = "CGENERAL", "CHELP", "CTEAM", "DANN", "CGROUPDM"
STAFF = "SSTAFF"


class Workspace:
    def __init__(self):
        self.team, self.enterprise, self.bot = "THOME", None, BOT
        self.users = {ANN: "Ann", BOB: "Bob", OLIVE: "Olive"}
        self.homes = {}
        """What users.info adds for a person who is not simply of this workspace."""
        self.groups = {STAFF: [OLIVE]}
        self.channels = {}
        self.messages = defaultdict(list)
        self.files = {}
        self.reactions = set()
        """Each is (ts, name)."""
        self.statuses = {}
        self._last_microsecond = 0
        for id, name in {GENERAL: "general", HELP: "help", TEAM: "team", ANN_DM: None}.items():
            self.add_channel(id, name)
        self.add_channel(GROUP_DM, "mpdm-ann--bob", kind="mpim")

    def add_channel(self, id, name=None, *, kind=None, is_member=True, is_archived=False):
        kind = kind or ("im" if id.startswith("D") else "channel")
        self.channels[id] = {
            "id": id,
            "name": name,
            "kind": kind,
            "is_im": kind == "im",
            "is_private": kind != "channel",
            "is_member": is_member,
            "is_archived": is_archived,
            "created": 0,
        }

    def add_message(self, channel, **fields):
        self._last_microsecond = max(self._last_microsecond + 1, time.time_ns() // 1000)
        ts = "{}.{:06}".format(*divmod(self._last_microsecond, 10**6))
        message = {"type": "message", "ts": ts, "channel": channel}
        message |= {name: value for name, value in fields.items() if value is not None}
        if root := self.find(channel, message.get("thread_ts")):
            root.update(thread_ts=root["ts"], latest_reply=message["ts"])
            message["parent_user_id"] = root.get("user")
        self.messages[channel].append(message)
        return message

    def find(self, channel, ts):
        return next((m for m in reversed(self.messages[channel]) if m["ts"] == ts), None)

    @property
    def posts(self):
        """What the bot has on screen now, oldest first."""
        everything = (message for messages in self.messages.values() for message in messages)
        return sorted((m for m in everything if m.get("user") == self.bot), key=lambda m: m["ts"])

    @property
    def texts(self):
        return [post["text"] for post in self.posts]
