"""Safeguards that a worker can be made to run without, to show that the harness notices."""

import secrets
from dataclasses import replace

import parlant_core as p
from parlant_adapters.slack import SlackChannel
from parlant_core.engine import toolbox


async def _nothing(*arguments):
    return None


def _never_find_a_sent_reply():
    SlackChannel.find_sent = _nothing


def _never_delete_a_draft():
    SlackChannel.delete = _nothing


def _take_every_delivery_as_new():
    accept = p.Inbox.accept

    async def accept_again(self, message, **cursor):
        return await accept(self, replace(message, id=secrets.token_hex()), **cursor)

    p.Inbox.accept = accept_again


def _forget_cursors():
    async def no_cursors(self, prefix=""):
        return {}

    p.Inbox.cursor, p.Inbox.cursors = _nothing, no_cursors


def _forget_tool_calls():
    toolbox.digest = _with_fresh_call_ids(toolbox.digest)


def _with_fresh_call_ids(digest):
    return lambda *parts, length=None: secrets.token_hex(16) if length else digest(*parts)


def _skip_review():
    add_channel = p.Server.add_channel

    async def add_unreviewed(self, channel, **options):
        await add_channel(self, channel, **options | {"draft_mode": False})

    p.Server.add_channel = add_unreviewed


SAFEGUARDS = {
    "find-sent": _never_find_a_sent_reply,
    "draft-deletion": _never_delete_a_draft,
    "deduplication": _take_every_delivery_as_new,
    "cursors": _forget_cursors,
    "tool-record": _forget_tool_calls,
    "review": _skip_review,
}
