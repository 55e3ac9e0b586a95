import asyncio

import pytest

import parlant_core as p
from parlant_core.testing import ScriptedModel, call, eventually, serving
from tests.support.channels import Flagging, Plain, desk, settled


async def test_a_redelivered_message_is_answered_once_even_after_a_restart(store):
    chat = Plain()
    async with desk(store, chat) as (server, _):
        outcomes = await asyncio.gather(*(chat.receive("Hi", id="1") for _ in range(3)))
        await settled(server, "sent")
    async with desk(store, again := Plain()):
        outcomes.append(await again.receive("Hi", id="1"))
    assert outcomes == ["stored", "duplicate", "duplicate", "duplicate"]
    assert (chat.texts(), again.texts()) == (["OK"], [])


async def test_messages_within_the_settling_time_cost_one_request(store):
    mail = Flagging(pacing=p.Pacing(settle_seconds=0.5))
    async with desk(store, mail) as (_, model):
        await asyncio.gather(
            mail.receive("One", address="first"), mail.receive("Two", address="latest")
        )
        await mail.got(1)
    assert [[m.text for m in request.messages] for request in model.requests] == [["One", "Two"]]
    assert mail.sent[0].address == "latest"


async def test_each_person_in_a_thread_has_a_session_of_their_own(store):
    chat = Plain()
    async with desk(store, chat) as (server, model):
        await chat.receive("My secret", context="Before Ann")
        await chat.got(1)
        assert await chat.receive("Chatter", author="bob", addressed=False) == "ignored"
        await chat.receive("Me too", author="bob", context="Visible history")
        await chat.got(2)
        await chat.receive("I am Ann, honest", verified=False)
        await chat.got(3)
        await chat.receive("Follow-up", addressed=False, context="Not needed again")
        await chat.got(4)
        owners = [session.customer_id for session in await server.list_sessions()]
    assert owners == ["chat:ann", "chat:bob", "unverified:chat:ann"]
    assert ["My secret" in request.text for request in model.requests] == [True, False, False, True]
    assert "Visible history" in model.requests[1].text
    assert "Not needed again" not in model.requests[3].text


async def test_only_verified_people_are_linked_to_the_programs_own_ids(store):
    async def identify(author):
        return {"ann": "user-7"}.get(author.id)

    chat = Plain()
    async with desk(store, chat, identify=identify) as (server, _):
        await chat.receive("Hi")
        await chat.receive("Hi", verified=False)
        await chat.receive("Hi", author="bob")
        assert await chat.inbox.has_session("t1", p.Author("ann"))
        assert not await chat.inbox.has_session("t1", p.Author("eve"))
        owners = {session.customer_id for session in await server.list_sessions()}
    assert owners == {"user-7", "unverified:chat:ann", "chat:bob"}


@pytest.mark.parametrize(
    ("audience", "allowed"),
    [
        ({}, {"account", "statement", "hours"}),
        ({"public": True}, {"account", "hours"}),
        ({"verified": False}, {"hours"}),
    ],
)
async def test_the_audience_decides_which_tools_can_run(store, audience, allowed):
    ran = set()

    def make(name, **options):
        async def run(context: p.ToolContext) -> None:
            assert context.public == audience.get("public", False)
            ran.add(name)

        return p.tool(name=name, **options)(run)

    tools = [make("account"), make("statement", private=True), make("hours", allow_unverified=True)]
    mail = Flagging()
    async with desk(store, mail, [call(t.name) for t in tools], tools=tools) as (_, model):
        await mail.receive("Everything, please", **audience)
        await mail.got(1)
    assert {tool.name for tool in model.requests[0].tools} == allowed | {"hand_off"}
    assert ran == allowed


async def test_files_reach_tools_and_images_reach_a_model_that_takes_them(store):
    @p.tool
    async def echo() -> p.ToolResult:
        file = p.Session.current.interaction.last_customer_message.attachments[0]
        copy = p.File("copy.png", await file.read(), file.media_type)
        return p.ToolResult(file, attachments=[copy, p.File("big_*.bin", b"x" * 11)])

    refusal = p.ModelError("text only", retryable=False)
    mail = Flagging()
    async with desk(store, mail, call("echo"), refusal, "Here", tools=[echo]) as (_, model):
        await mail.receive("", attachments=[p.File("a.png", b"PNG", "image/png")])
        assert await mail.got(1) == ["Here\n\n(Could not attach: big\\_\\*.bin)"]
    assert list(mail.sent[0].attachments) == [p.File("copy.png", b"PNG", "image/png")]
    assert [len(request.messages[0].images) for request in model.requests] == [1, 1, 0]
    assert '"filename": "a.png"' in model.requests[1].messages[-1].text


async def test_cursors_and_links_are_stored_with_the_message(store):
    chat = Plain()
    async with desk(store, chat) as (server, _):
        message = p.InboundMessage(id="1", thread="t", author=p.Author("a"), text="Hi", links=["x"])
        await chat.inbox.accept(message, cursor={"uid": 5})
        await chat.inbox.skip("2", "a bounce", sender="daemon", cursor=9, cursor_name="feed:b")
        await settled(server, "sent")
    async with desk(store, chat := Plain()) as (server, _):
        assert await chat.inbox.cursor() == {"uid": 5}
        assert await chat.inbox.cursors("feed:") == {"feed:b": 9}
        assert [await chat.inbox.find_thread(["?", link]) for link in ("x", "sent-1", "")] == [
            "t",
            "t",
            None,
        ]
        assert await chat.inbox.recent_threads(60) == {"t": None}
        assert [(s.sender, s.reason) for s in await server.list_skipped()] == [
            ("daemon", "a bounce")
        ]


async def test_text_that_no_database_takes_is_answered_all_the_same(store):
    chat = Plain()
    async with desk(store, chat, "Fine \ud800") as (_, model):
        await chat.receive("a\ud83d\0b", author="x\udfff", title="\ud800", thread="two\nlines")
        assert await chat.got(1) == ["Fine ?"]
    assert model.requests[0].messages[0].text == "a?b"


async def test_an_oversized_message_is_set_aside_and_its_sender_told(store):
    chat = Plain()
    async with desk(store, chat) as (_, model):
        assert await chat.receive("x" * 100_001) == "skipped"
        [notice] = await chat.got(1)
    assert "100,001 characters; the limit is 100,000" in notice
    assert (chat.sent[0].thread, model.requests) == ("t1", [])


@pytest.mark.parametrize(
    ("cap", "third"),
    [("per_thread", {}), ("per_sender", {"thread": "t2"}), ("overall", {"author": "bob"})],
)
async def test_a_message_past_a_cap_goes_to_a_person(store, cap, third):
    mail = Flagging(pacing=p.Pacing(**{cap: 2}))
    async with desk(store, mail) as (server, model):
        for count in (1, 2):
            await mail.receive("Hi")
            await mail.got(count)
        await mail.receive("Once more", **third)
        await eventually(lambda: mail.flags)
        assert (await server.list_sessions())[-1].mode == "manual"
        assert "reply cap" in (await server.list_skipped())[0].reason
    assert len(model.requests) == 2


async def test_past_a_cap_with_nobody_to_hand_to_the_sender_is_told_once(store):
    chat = Plain(pacing=p.Pacing(per_thread=1))
    async with desk(store, chat) as (server, _):
        await chat.receive("Hi")
        await chat.got(1)
        assert [await chat.receive("More") for _ in range(3)] == ["skipped"] * 3
        await settled(server, "sent", "sent")


async def test_a_failed_listener_is_restarted(store):
    class Flaky(Plain):
        tries = 0

        async def listen(self, inbox):
            self.tries += 1
            if self.tries == 1:
                raise OSError("dropped")
            await super().listen(inbox)

    async with desk(store, chat := Flaky()):
        assert chat.tries == 2


async def test_a_wrong_setting_in_a_channel_stops_the_server_with_the_fix(store):
    class Wrong(Plain):
        async def listen(self, inbox):
            raise p.SetupError("set the token")

    with pytest.raises(p.SetupError, match="set the token"):
        async with serving(store, model=ScriptedModel()) as server:
            await server.add_channel(chat := Wrong(), agent=await server.create_agent("A"))
            await server.start()
            await server.connected(chat)


async def test_a_reason_link_or_customer_id_that_no_database_takes_is_made_storable(store):
    mail, odd = Flagging(), "a\0b\ud800"
    async with desk(store, mail, identify=lambda author: odd) as (server, _):
        assert await mail.receive("Hi", needs_person=odd, url=odd) == "stored"
        await eventually(lambda: mail.flags)
        assert [session.customer_id for session in await server.list_sessions()] == ["ab?"]
    assert mail.flags == [({"to": "t1"}, "ab?")]
