"""The Web API methods of the fake Slack, with their documented scopes, limits and errors."""

import json
import re
import time
from collections import namedtuple
from decimal import Decimal

Method = namedtuple("Method", "run scope calls seconds")
METHODS = {}
LIVE_MENTION = re.compile(r"<[!@][^<>]+>")
TYPED_MENTION = re.compile(r"(?<!\w)@\w+")


class SlackError(Exception):
    def __init__(self, code, **details):
        self.body = {"ok": False, "error": code, **details}


def method(name, scope, calls, seconds=60):
    def register(run):
        METHODS[name] = Method(run, scope, calls, seconds)
        return run

    return register


def is_true(value):
    return value in (True, 1, "1", "true")


def member_channel(slack, id):
    channel = slack.channels.get(id)
    if not channel:
        raise SlackError("channel_not_found")
    if not channel["is_member"]:
        raise SlackError("not_in_channel")
    return channel


def existing_message(slack, channel, ts):
    member_channel(slack, channel)
    if message := slack.find(channel, ts):
        return message
    raise SlackError("message_not_found")


def page(slack, items, args):
    start = int(args.get("cursor") or 0)
    end = start + min(int(args.get("limit", 100)), slack.page_size)
    more = end < len(items)
    cursor = {"next_cursor": str(end) if more else ""}
    return items[start:end], {"has_more": more, "response_metadata": cursor}


def note_pings(slack, text, as_typed):
    slack.pings += LIVE_MENTION.findall(text) + (TYPED_MENTION.findall(text) if as_typed else [])


@method("auth.test", None, 600)
def auth_test(slack, args):
    return {
        "url": "https://example.slack.invalid/",
        "team": "Example",
        "team_id": slack.team,
        "enterprise_id": slack.enterprise,
        "user": "support",
        "user_id": slack.bot,
        "bot_id": "BBOT",
    }


@method("apps.connections.open", None, 20)
def open_connection(slack, args):
    return {"url": slack.events.issue_socket_url(slack.url)}


# One a second in each channel, with short bursts allowed.
@method("chat.postMessage", "chat:write", 5, 5)
def post_message(slack, args):
    if member_channel(slack, args["channel"])["is_archived"]:
        raise SlackError("is_archived")
    if not (text := args.get("text", "")[:40_000]).strip():
        raise SlackError("no_text")
    note_pings(slack, text, is_true(args.get("link_names")) or args.get("parse") == "full")
    if is_true(args.get("unfurl_links")) or is_true(args.get("unfurl_media", True)):
        slack.unfurls += re.findall(r"https?://[^\s|>]+", text)
    metadata = args.get("metadata")
    if metadata and "." in metadata["event_type"]:
        metadata = None
    message = slack.post_as_bot(
        args["channel"], args.get("thread_ts"), text=text, metadata=metadata
    )
    return {"channel": args["channel"], "ts": message["ts"]}


@method("chat.update", "chat:write", 50)
def update_message(slack, args):
    message, text = existing_message(slack, args["channel"], args["ts"]), args.get("text", "")
    if message.get("user") != slack.bot:
        raise SlackError("cant_update_message")
    if not text.strip():
        raise SlackError("no_text")
    if len(text.encode()) > 4_000:
        raise SlackError("msg_too_long")
    note_pings(slack, text, is_true(args.get("link_names")) or args.get("parse") != "none")
    message["text"] = text
    changed = {"type": "message", "subtype": "message_changed", "hidden": True}
    slack.announce({**changed, "channel": args["channel"], "ts": args["ts"], "message": message})
    return {"ts": args["ts"]}


@method("chat.delete", "chat:write", 50)
def delete_message(slack, args):
    slack.messages[args["channel"]].remove(existing_message(slack, args["channel"], args["ts"]))
    return {}


def listed(slack, messages, args):
    kind = member_channel(slack, args["channel"])["kind"]
    slack.require({"channel": "channels", "group": "groups"}.get(kind, kind) + ":history")
    hidden = {"channel"} if is_true(args.get("include_all_metadata")) else {"channel", "metadata"}
    return [
        {name: value for name, value in message.items() if name not in hidden}
        for message in messages
        if Decimal(message["ts"]) > Decimal(args.get("oldest", 0))
        and not (slack.history_lag and float(message["ts"]) > time.time() - slack.history_lag)
    ]


@method("conversations.history", None, 50)
def history(slack, args):
    top = [
        m
        for m in slack.messages[args["channel"]]
        if m.get("thread_ts", m["ts"]) == m["ts"] or m.get("subtype") == "thread_broadcast"
    ]
    messages, paging = page(slack, listed(slack, top[::-1], args), args)
    return {"messages": messages, **paging}


@method("conversations.replies", None, 50)
def replies(slack, args):
    member_channel(slack, args["channel"])
    if not (root := slack.find(args["channel"], args["ts"])):
        raise SlackError("thread_not_found")
    thread = [m for m in slack.messages[args["channel"]] if m.get("thread_ts") == root["ts"]]
    messages, paging = page(slack, listed(slack, thread[1:], args), args)
    return {"messages": listed(slack, [root], {**args, "oldest": 0}) + messages, **paging}


@method("users.conversations", "channels:read", 50)
def conversations(slack, args):
    names = {"channel": "public_channel", "group": "private_channel"}
    kinds = args.get("types", "public_channel").split(",")
    mine = [c for c in slack.channels.values() if c["is_member"]]
    channels, paging = page(
        slack, [c for c in mine if names.get(c["kind"], c["kind"]) in kinds], args
    )
    return {"channels": channels, **paging}


@method("conversations.info", "channels:read", 50)
def conversation_info(slack, args):
    if args["channel"] not in slack.channels:
        raise SlackError("channel_not_found")
    return {"channel": slack.channels[args["channel"]]}


@method("users.info", "users:read", 100)
def user_info(slack, args):
    if args["user"] not in slack.users:
        raise SlackError("user_not_found")
    profile = {"display_name": slack.users[args["user"]]}
    home = slack.homes.get(args["user"], {"team_id": slack.team})
    return {"user": {"id": args["user"], "profile": profile, **home}}


@method("usergroups.users.list", "usergroups:read", 20)
def group_members(slack, args):
    if args["usergroup"] not in slack.groups:
        raise SlackError("no_such_subteam")
    return {"users": slack.groups[args["usergroup"]]}


@method("agents.sessions.setStatus", "chat:write", 50)
def set_status(slack, args):
    existing_message(slack, args["channel_id"], args.get("thread_ts"))
    if args["status"] not in ("active", "processing", "suspended", "closed"):
        raise SlackError("invalid_arguments")
    slack.statuses[args["thread_ts"]] = args["status"]
    return {}


@method("reactions.add", "reactions:write", 50)
def add_reaction(slack, args):
    reaction = existing_message(slack, args["channel"], args["timestamp"])["ts"], args["name"]
    if reaction in slack.reactions:
        raise SlackError("already_reacted")
    slack.reactions.add(reaction)
    return {}


@method("reactions.remove", "reactions:write", 20)
def remove_reaction(slack, args):
    if (args["timestamp"], args["name"]) not in slack.reactions:
        raise SlackError("no_reaction")
    slack.reactions.remove((args["timestamp"], args["name"]))
    return {}


@method("files.info", "files:read", 100)
def file_info(slack, args):
    if args["file"] not in slack.files:
        raise SlackError("file_not_found")
    return {"file": slack.files[args["file"]][0]}


@method("files.getUploadURLExternal", "files:write", 100)
def upload_url(slack, args):
    if not int(args["length"]):
        raise SlackError("invalid_arguments")
    id = slack.add_file(args["filename"], b"")["id"]
    return {"file_id": id, "upload_url": f"{slack.url}/upload/{id}"}


@method("files.completeUploadExternal", "files:write", 100)
def complete_upload(slack, args):
    member_channel(slack, args["channel_id"])
    files = [{**slack.files[f["id"]][0], "title": f["title"]} for f in json.loads(args["files"])]
    slack.post_as_bot(args["channel_id"], args.get("thread_ts"), text="", files=files)
    return {"files": files}
