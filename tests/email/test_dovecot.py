import asyncio
from functools import partial

import pytest

from parlant_adapters.email import OAuth2
from parlant_core import SetupError
from parlant_core.testing import ScriptedModel, call, eventually
from tests.email.desk import channel_for
from tests.email.dovecot import PASSWORD, SENT, running_dovecot
from tests.email.hosts import server_tls
from tests.email.mails import SUPPORT, from_colleague, mail, text_of
from tests.email.program import running_example
from tests.email.tokens import token_server
from tests.support.model_server import model_server

pytestmark = pytest.mark.dovecot


@pytest.fixture
async def dovecot(authority):
    async with running_dovecot(authority) as dovecot:
        yield dovecot


@pytest.fixture
async def login(dovecot, host, authority, ca_file):
    """Dovecot over TLS, and aiosmtpd over TLS."""
    host.smtp_secrets = {PASSWORD}
    loop = asyncio.get_running_loop()
    smtp = await loop.create_server(host.smtp_session, "127.0.0.1", 0, ssl=server_tls(authority))
    smtp_url = f"smtps://127.0.0.1:{smtp.sockets[0].getsockname()[1]}"
    yield {"password": PASSWORD, "imap_url": dovecot.url, "smtp_url": smtp_url, "ca_file": ca_file}
    smtp.close()


async def test_a_conversation_survives_restarts_of_dovecot_and_of_our_process(
    dovecot, login, host, tmp_path
):
    def replies():
        # A kill between a send and its record repeats the mail under the same Message-ID.
        return [*{reply["Message-ID"]: reply for reply in host.replies}.values()]

    async def reply_number(n):
        [reply] = await eventually(lambda: replies()[n - 1 : n], timeout=30)
        await eventually(lambda: dovecot.search(f'HEADER Message-ID "{reply["Message-ID"]}"', SENT))
        return reply

    model = ScriptedModel(call("find_order", number="5567"), "Friday.", "Green.", "Yes.", "Bye.")
    await dovecot.deliver(mail("From before our time", sender="old@example.com"))
    async with model_server(model) as url:
        example = partial(running_example, tmp_path, url, address=SUPPORT, **login)
        async with example():
            await dovecot.deliver(mail("When does my teapot come?"))
            reply = await reply_number(1)
            await dovecot.stop()
            await dovecot.start()
            await dovecot.deliver(mail("Which colour is it?", answering=reply))
            reply = await reply_number(2)
        await dovecot.deliver(mail("Does it have a lid?", answering=reply))
        async with example():
            await dovecot.deliver(mail("Thank you.", answering=await reply_number(3)))
            await reply_number(4)
    assert [text_of(reply) for reply in replies()] == ["Friday.", "Green.", "Yes.", "Bye."]
    assert all(word in model.requests[-1].text for word in ("teapot", "colour", "lid", "Thank"))
    assert len(host.submitted) <= 5
    assert await dovecot.search("SEEN") == []
    assert host.smtp_logins and all(encrypted for _, encrypted in host.smtp_logins)


async def test_two_mails_seconds_apart_get_one_reply(start, dovecot, login, host):
    async with start(**login, settle_seconds=3.5) as desk:
        await dovecot.deliver(first := mail("My teapot is late."))
        await asyncio.sleep(2)
        await dovecot.deliver(mail("It was a gift.", answering=first))
        await desk.replies(1)
        assert await desk.outbox_closed() == [("reply", "sent")]
    assert "My teapot is late." in desk.prompt and "It was a gift." in desk.prompt


async def test_dovecot_threads_the_conversation_in_its_true_order(start, dovecot, login):
    def thread(imap):
        imap.select()
        return imap.thread("REFERENCES", "UTF-8", "ALL")[1]

    async with start(**login) as desk:
        await dovecot.deliver(mail())
        [first] = await desk.replies(1)
        await dovecot.deliver(first, mail("And the lid?", subject="Lid", answering=first))
        await dovecot.deliver((await desk.replies(2))[1])
    assert await dovecot.run(thread) == [b"(1 2 3 4)"]


async def test_a_colleague_takes_over_in_the_folder_marked_as_sent(start, dovecot, login):
    async with start(**login) as desk:
        await dovecot.deliver(question := mail())
        await desk.replies(1)
        await dovecot.deliver(theirs := from_colleague(answering=question), folder=SENT)
        await desk.taken_over()
        await dovecot.deliver(mail("Thank you, Alex.", answering=theirs))
        assert await eventually(lambda: dovecot.search("FLAGGED UNSEEN")) == [2]


async def test_a_rebuilt_folder_repeats_nothing_and_answers_no_backlog(start, dovecot, login, host):
    old, answered = mail(sender="old@example.com"), mail()
    await dovecot.run(lambda imap: imap.create("Tickets"))
    await dovecot.deliver(old, folder="Tickets")
    # Dovecot may leave open connections on the deleted folder, and then only a poll notices.
    async with start(**login, folder="Tickets", poll_seconds=0.5) as desk:
        await dovecot.deliver(answered, folder="Tickets")
        await desk.replies(1)
        await dovecot.run(lambda imap: (imap.delete("Tickets"), imap.create("Tickets")))
        await dovecot.deliver(old, answered, mail(sender="new@example.com"), folder="Tickets")
        await desk.replies(2)
        assert await desk.outbox_closed() == [("reply", "sent")] * 2
    assert [e.rcpt_tos for e in host.submitted] == [["dana@example.com"], ["new@example.com"]]


async def test_large_mail_is_read_and_oversized_mail_flagged(start, dovecot, login):
    large, oversized = mail(), mail(subject="Video")
    large.add_attachment(bytes(3_000_000), "image", "png", filename="photo.png")
    oversized.add_attachment(bytes(6_000_000), "video", "mp4", filename="clip.mp4")
    async with start(**login, max_mail_bytes=5_000_000) as desk:
        await dovecot.deliver(oversized, large)
        await desk.replies(1)
        assert await eventually(lambda: dovecot.search("FLAGGED UNSEEN")) == [1]
    assert "photo.png" in desk.prompt


async def test_xoauth2_logs_in_and_a_refused_token_is_renewed_at_once(host, login):
    async with token_server() as tokens:
        # Dovecot's static user database takes the password as a token.
        tokens.next_tokens = ["stale", PASSWORD]
        oauth = OAuth2(token_url=tokens.url, client_id="shop", client_secret="secret")
        channel = channel_for(host, **login | {"password": None}, oauth=oauth)
        findings = await channel.check()
    assert all(finding.ok for finding in findings), findings
    assert len(tokens.requests) == 2


@pytest.mark.parametrize(
    ("settings", "fix"),
    [({"password": "wrong"}, "IMAP server .* refused the login"), ({"ca_file": None}, "CA_FILE")],
)
async def test_a_wrong_password_or_unknown_authority_stops_the_start(
    start, login, host, settings, fix
):
    host.smtp_secrets.add("wrong")
    with pytest.raises(SetupError, match=fix):
        async with start(**login | {"smtp_url": host.smtp_url} | settings):
            pass
