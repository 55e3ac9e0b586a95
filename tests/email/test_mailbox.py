"""Reading goes on whatever the mail or the server does."""

import asyncio
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from parlant_adapters.email import watcher
from parlant_adapters.email.imap import backlog
from parlant_core.testing import call, eventually
from tests.email.desk import open_desk
from tests.email.hosts import FaultyHost
from tests.email.mails import mail, raw

LAST_YEAR = datetime.now(UTC) - timedelta(days=365)


async def test_an_oversized_mail_is_flagged_without_being_downloaded(start, host):
    sizes = []
    host.rewrite_response = lambda data: sizes.append(len(data)) or data
    async with start(max_mail_bytes=50_000) as desk:
        reason, flagged = await desk.set_aside(mail("word\n" * 40_000))
        assert "the limit is 50,000" in reason and flagged
        assert await desk.everyone_answered() == []
    assert sum(sizes) < 50_000


async def test_malformed_mail_is_set_aside_and_blocks_nothing(desk):
    nested = b"".join(
        b"Content-Type: multipart/mixed; boundary=b%d\r\n\r\n--b%d\r\n" % (n, n) for n in range(99)
    )
    for message, cause in (
        (b"From: dana@example.com\r\n" + nested, "nested"),
        (bytes(range(1, 256)), "no From address"),
        (raw(mail("", subject=None)), "no subject, text or attachment"),
    ):
        reason, flagged = await desk.set_aside(message)
        assert cause in reason and flagged
    assert await desk.everyone_answered() == []


async def test_imap_syntax_inside_a_mail_confuses_nothing(desk):
    await desk.ask(mail(")\n* 1 FETCH (UID 9 {5}\nA1 OK done", subject="Help :-( {12}"))
    assert "A1 OK done" in desk.prompt


async def test_a_mail_that_the_server_will_not_hand_over_is_flagged_alone(start, host):
    async with start():
        pass
    uids = [await host.deliver(mail(sender=f"c{n}@example.com")) for n in range(3)]
    damaged = str(uids[1]).encode()
    host.rewrite_command = lambda line: (
        line.split()[0] + b" DELETE Nothing\r\n"
        if b"BODY.PEEK[]" in line and damaged in line.split()[3]
        else line
    )
    async with start() as desk:
        assert sorted(await desk.everyone_answered()) == ["c0@example.com", "c2@example.com"]
        await desk.flagged(uids[1])


async def test_a_mail_that_can_never_be_stored_goes_to_a_person(start, host, monkeypatch):
    monkeypatch.setattr(watcher, "_RETRY_SECONDS", 0.1)

    def identify(author):
        if author.id == "dana@example.com":
            raise KeyError(author.id)

    async with start(identify=identify) as desk:
        assert await desk.set_aside(mail()) == ("the mail could not be stored (KeyError)", True)
        assert await desk.everyone_answered() == []


async def test_a_server_without_idle_is_polled(start, host):
    host.rewrite_response = lambda data: data.replace(b" IDLE", b"")
    async with start(poll_seconds=0.1) as desk:
        await desk.ask(mail())
    assert not any(b" IDLE" in line for line in host.imap_commands)


async def test_a_server_that_allows_two_connections_is_polled(start, host):
    host.rewrite_response = lambda data: (
        b"* BYE Too many connections\r\n"
        if b"Ready" in data and len(host.imap_clients) > 2
        else data
    )
    async with start(poll_seconds=0.1) as desk:
        await desk.ask(mail())
        await desk.ask(mail(sender="eli@example.com"))
    assert sum(b" LOGIN " in line for line in host.imap_commands) == 2


async def test_thousands_of_updates_at_once_break_no_connection(desk, host):
    await eventually(lambda: sum(b" IDLE" in line for line in host.imap_commands) == 2)
    clients = set(host.imap_clients)
    for writer in host.imap_clients.values():
        writer.write(b"* 1 FETCH (FLAGS (\\Seen))\r\n" * 5_000)
    await desk.ask(mail())
    assert set(host.imap_clients) == clients


async def test_a_migration_that_resets_all_dates_answers_no_old_mail(start, host, monkeypatch):
    monkeypatch.setattr(backlog, "_REMEMBERED", 2)
    old = [mail(f"Old {n}", Date=format_datetime(LAST_YEAR)) for n in range(4)]
    for message in old:
        await host.deliver(message, at=LAST_YEAR)
    async with start():
        pass
    await host.renumber(old[:2])
    async with start() as desk:
        for message in [*old[2:], mail(sender="new@example.com")]:
            await host.deliver(message)
        assert await desk.everyone_answered() == ["new@example.com"]


async def test_old_mail_moved_back_into_the_inbox_is_not_answered(desk, host):
    await host.deliver(mail(), at=LAST_YEAR)
    assert await desk.everyone_answered() == []
    [skipped] = await desk.server.list_skipped()
    assert "first start" in skipped.reason


async def test_pointing_the_channel_at_another_mailbox_is_a_first_start(start, tmp_path):
    async with start():
        pass
    async with FaultyHost("sales@shop.example") as other:
        await other.deliver(mail())
        async with open_desk(tmp_path, other) as desk:
            assert await desk.everyone_answered() == []


async def test_a_flag_finds_its_mail_after_a_renumbering(start, host):
    question, moved = mail(), []

    async def renumber_then_hand_off(request):
        moved.extend(await host.renumber([mail(List_Id="<news.example.com>"), question]))
        return call("hand_off", reason="needs a person")

    async with start(renumber_then_hand_off) as desk:
        await host.deliver(question)
        await eventually(lambda: moved)
        await desk.flagged(moved[1])
    assert (await host.flags())[moved[0]] == set()


@pytest.mark.parametrize("waiting", [1, 3])
async def test_a_server_that_hands_over_no_mail_for_a_while_loses_none(start, host, waiting):
    await host.deliver(mail(sender="old@example.com"))
    async with start():
        pass
    senders = [f"c{n}@example.com" for n in range(waiting)]
    for sender in senders:
        await host.deliver(mail(sender=sender))
    host.rewrite_command = lambda line: (
        line.split()[0] + b" DELETE Nothing\r\n" if b"BODY.PEEK[]" in line else line
    )
    async with start() as desk:
        await eventually(lambda: sum(b"BODY.PEEK[]" in line for line in host.imap_commands) > 4)
        host.rewrite_command = lambda line: line
        assert sorted(await desk.everyone_answered()) == senders
        assert await desk.server.list_skipped() == []


async def test_a_mail_over_which_the_server_hangs_up_blocks_nothing(start, host):
    """That is Dovecot's default for a damaged mail."""
    async with start():
        pass
    uids = [await host.deliver(mail(sender=f"c{n}@example.com")) for n in range(3)]
    damaged = str(uids[1]).encode()
    host.rewrite_command = lambda line: (
        b"" if b"BODY.PEEK[]" in line and damaged in line.split()[3] else line
    )
    async with start() as desk:
        assert sorted(await desk.everyone_answered()) == ["c0@example.com", "c2@example.com"]
        await desk.flagged(uids[1])


async def test_a_connection_that_refuses_every_command_is_replaced(desk, host):
    await eventually(lambda: sum(b" IDLE" in line for line in host.imap_commands) == 2)
    broken = set(host.imap_clients)
    host.rewrite_command = lambda line: (
        line.split()[0] + b" DELETE Nothing\r\n"
        if b"SEARCH" in line and asyncio.current_task() in broken
        else line
    )
    assert await desk.ask(mail())
