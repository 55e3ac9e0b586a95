"""The kit passes a correct channel, and names what is wrong with each broken one."""

import re
import uuid
from contextlib import nullcontext

import pytest

import parlant_core as p
from parlant_core import markdown
from parlant_core.testing import ChannelContract
from tests.contract.board import LIMIT_BYTES, Board, BoardChannel


class TestBoard(ChannelContract):
    def driver(self):
        return nullcontext(Board(BoardChannel))


def changing(**fields):
    def _fields(self, post):
        return BoardChannel._fields(self, post) | {k: make(post) for k, make in fields.items()}

    return {"_fields": _fields}


def raising(error):
    def _translate(self, cause):
        raise error

    return {"_translate": _translate}


def returning(value):
    async def method(self, *arguments):
        return value

    return method


async def start_at_the_end(self, inbox):
    return len(self._board.feed)


def remember_in_memory(self, post):
    vars(self).setdefault("_people", {})[post.id] = post.person
    return BoardChannel._fields(self, post) | {"address": post.id}


def show_from_memory(self, reply):
    self._board.show(reply.key, vars(self).get("_people", {}).get(reply.address), reply.text)


def show_to_the_latest(self, reply):
    self._board.show(reply.key, self._board.feed[-1].person, reply.text)


def split_by_characters(self, text):
    return markdown.split(text, lambda part: len(part) <= LIMIT_BYTES)


BROKEN = {
    "random ids": (changing(id=lambda post: uuid.uuid4().hex), "duplicates", "must keep its id"),
    "ids from the text": (changing(id=lambda post: post.text), "duplicates", "as a new message"),
    "a thread per message": (changing(thread=lambda post: post.id), "a_burst", "6 sessions"),
    "newest first": ({"_ordered": lambda self, posts: posts[::-1]}, "a_burst", "in order"),
    "one author": (changing(author=lambda post: p.Author("x")), "people", "an author id"),
    "replies to the latest": ({"_show": show_to_the_latest}, "people", "its own address"),
    "wrong encoding": (
        changing(text=lambda post: post.text.encode().decode("latin-1")),
        "non_latin",
        "did not get",
    ),
    "cuts long messages": (changing(text=lambda post: post.text[:999]), "long", "did not get"),
    "counts characters": ({"split": split_by_characters}, "long", "arrive whole"),
    "gives up when busy": (raising(p.Rejected()), "a_busy", "must raise RetryLater"),
    "retries everything": (raising(p.RetryLater(0)), "a_busy", "must raise Rejected"),
    "retries the unknown": (raising(p.RetryLater(0)), "that_arrived", "not show twice"),
    "never finds": ({"find_sent": returning(None)}, "that_arrived", "not show twice"),
    "hides errors": ({"_translate": lambda self, error: None}, "was_lost", "must have arrived"),
    "no cursor": ({"_start": start_at_the_end}, "a_restart", "did not get.*Meanwhile"),
    "addresses in memory": (
        {"_fields": remember_in_memory, "_show": show_from_memory},
        "a_restart",
        "an address must work",
    ),
    "edits nothing": ({"edit": returning(None)}, "streamed", "must replace the draft"),
}


@pytest.mark.parametrize("flaw", BROKEN)
def test_a_broken_channel_fails_and_is_told_why(flaw):
    members, test, complaint = BROKEN[flaw]
    [name] = [name for name in vars(ChannelContract) if name.startswith("test_") and test in name]
    contract = ChannelContract()
    contract.driver = lambda: nullcontext(Board(type("Broken", (BoardChannel,), members)))
    # A busy machine can outlast a short patience at an earlier step, so then wait longer.
    for contract.patience in (0.2, 2, 15):
        with pytest.raises(AssertionError) as caught:
            getattr(contract, name)()
        if re.search(complaint, str(caught.value)):
            return
    pytest.fail(f"the kit complained of something else: {caught.value}")
