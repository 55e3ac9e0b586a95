"""A channel's mistakes are reported by name when it is added, and its helpers are left alone."""

import functools
import re
from contextlib import asynccontextmanager, contextmanager

import pytest

import parlant_core as p
from parlant_core.channels.validation import validate
from parlant_core.testing import ScriptedModel, serving


class Minimal:
    name = "mine"

    async def listen(self, inbox): ...

    async def send(self, reply): ...


async def takes_none(self): ...


async def takes_one(self, first): ...


async def takes_two(self, first, second): ...


async def yields(self, first):
    yield


def plain(self, first): ...


def channel_with(**members):
    return type("Mine", (Minimal,), members)()


@pytest.mark.parametrize(
    ("members", "complaint"),
    [
        ({"edit": takes_two}, "`edit` also needs `delete`"),
        ({"delete": takes_two}, "`delete` also needs `edit`"),
        ({"http_path": "events"}, "`http_path` also needs `handle_http`"),
        ({"edit": takes_two, "delte": takes_two}, "needs `delete` (is `delte` a misspelling"),
        ({"eidt": takes_two}, "`eidt` looks like a misspelling of `edit`"),
        ({"edit_message": takes_two}, "`edit_message` looks like a misspelling of `edit`"),
        ({"findSent": takes_one}, "`findSent` looks like a misspelling of `find_sent`"),
        ({"find_send": takes_one}, "`find_send` looks like a misspelling of `find_sent`"),
        ({"spilt": plain}, "`spilt` looks like a misspelling of `split`"),
        ({"aclose": takes_none}, "`aclose` looks like a misspelling of `close`"),
        ({"send_typing": takes_one}, "`send_typing` looks like a misspelling of `typing`"),
        ({"max_repeat": 3}, "`max_repeat` looks like a misspelling of `max_repeats`"),
        ({"max_attachment_size": 3}, "misspelling of `max_attachment_bytes`"),
        ({"MAX_REPEATS": 3}, "`MAX_REPEATS` looks like a misspelling of `max_repeats`"),
        ({"paceing": p.Pacing()}, "`paceing` looks like a misspelling of `pacing`"),
        ({"send": plain}, "`send` must be `async def send(self, reply)`"),
        ({"send": takes_two}, "`send` must be `async def send(self, reply)`"),
        ({"listen": yields}, "`listen` must be `async def listen(self, inbox)`"),
        ({"split": takes_one}, "`split` must be `def split(self, markdown)`"),
        ({"typing": takes_one}, "under `@asynccontextmanager`"),
        ({"typing": yields}, "under `@asynccontextmanager`"),
        ({"typing": contextmanager(lambda self, address: (yield))}, "`@asynccontextmanager`"),
        ({"max_repeats": "3"}, "`max_repeats` must be of type int"),
        ({"pacing": None}, "`pacing` must be of type Pacing"),
        ({"pacing": p.Pacing(calls_at_once=0)}, "`pacing.calls_at_once` must be at least 1"),
        ({"http_path": "/events", "handle_http": takes_two}, "relative path such as 'events'"),
        ({"name": "my channel"}, "the name 'my channel' must be"),
        ({"name": "unverified"}, "not 'unverified'"),
    ],
)
def test_a_mistake_is_named(members, complaint):
    with pytest.raises(p.SetupError, match=re.escape(complaint)):
        validate(channel_with(**members))


def test_the_empty_methods_of_the_protocol_do_not_count():
    class Mine(p.Channel):
        name = "mine"
        lisen, send = takes_one, takes_one

    with pytest.raises(p.SetupError, match=re.escape("needs `listen` (is `lisen` a misspelling")):
        validate(Mine())


async def test_add_channel_reports_every_mistake_at_once(tmp_path):
    async with serving(tmp_path, model=ScriptedModel()) as server:
        agent = await server.create_agent("Support")
        with pytest.raises(p.SetupError, match=r"Mine is not .*`delete`; `spilt`"):
            await server.add_channel(channel_with(edit=takes_two, spilt=plain), agent=agent)
        with pytest.raises(p.SetupError, match=r"instance: Minimal\(\.\.\.\)"):
            await server.add_channel(Minimal, agent=agent)


def test_ordinary_helpers_and_decorators_raise_no_alarm():
    def logged(function):
        return functools.wraps(function)(lambda *arguments: function(*arguments))

    class Mine(Minimal):
        spacing = 2
        flags = ("seen",)
        closed = False
        max_attachments = 4
        max_retries = 3
        http_port = 80
        edit = delete = None

        @logged
        async def send(self, reply):
            return [await self.send_message(part) for part in self.split_text(reply.text)]

        async def listen(self, inbox):
            async def tidy():
                await self.delete_message("chat", "id")

        @asynccontextmanager
        async def typing(self, address):
            yield

        @property
        def checks(self):
            raise AssertionError("validation must not run a property of the channel's own")

        def split_text(self, text): ...

        async def send_message(self, text): ...

        async def delete_message(self, chat, id): ...

        async def edit_text(self, chat, id, text): ...

        async def check_token(self): ...

        async def _eidt(self, id, reply): ...

    assert validate(Mine()) is None


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"id": 7}, "InboundMessage.id must be a str, not int"),
        ({"id": ""}, "InboundMessage.id is empty"),
        ({"thread": 7}, "InboundMessage.thread must be a str, not int"),
        ({"text": None}, "InboundMessage.text must be a str, not NoneType"),
        ({"author": "ann"}, "InboundMessage.author must be an Author, not str"),
        ({"author": p.Author(None, "Ann")}, "Author.id must be a str, not NoneType"),
    ],
)
def test_a_message_with_a_wrong_field_names_it(fields, complaint):
    valid = {"id": "1", "thread": "t", "author": p.Author("ann"), "text": "Hi"}
    with pytest.raises((TypeError, ValueError), match=complaint):
        p.InboundMessage(**valid | fields)
