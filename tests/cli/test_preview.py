from pathlib import Path

import pytest

from parlant_adapters.cli.demo.mail_host import SERVER_ID
from tests.email.desk import open_desk
from tests.email.mails import SUPPORT, mail, raw

SETTINGS = {
    "EMAIL_ADDRESS": SUPPORT,
    "EMAIL_IMAP_URL": "imap://127.0.0.1",
    "EMAIL_SMTP_URL": "smtp://127.0.0.1",
    "EMAIL_TRUSTED_AUTHSERV_ID": SERVER_ID,
}


@pytest.fixture
def preview(cli):
    async def run(message):
        Path("mail.eml").write_bytes(raw(message))
        return await cli("preview", "mail.eml")

    return run


async def test_it_shows_the_new_text_apart_from_history_and_files(preview, write_env):
    write_env(SETTINGS)
    message = mail("Too small.\n\nOn Monday, Shop <support@shop.example> wrote:\n> It shipped.")
    message.add_attachment(b"%PDF", "application", "pdf", filename="bill.pdf")
    code, output = await preview(message)
    reads, _, history = output.partition("Quoted history")
    assert code == 0 and output.startswith("Would answer.\nReply to: dana@example.com")
    assert "Sender:   verified" in reads and "bill.pdf (application/pdf, 4 bytes)" in reads
    assert reads.endswith("  | Subject: Order 5567\n  |\n  | Too small.\n\n")
    assert "It shipped." in history


async def test_its_reasons_are_those_of_the_running_channel(preview, write_env, host, tmp_path):
    write_env(SETTINGS | {"EMAIL_MAX_MAIL_BYTES": "150000"})
    async with open_desk(tmp_path, host, max_mail_bytes=150_000) as desk:
        for message in (
            mail(Auto_Submitted="auto-replied"),
            mail(dmarc="fail"),
            mail(sender=SUPPORT),
            mail("word\n" * 21_000),
            mail("word\n" * 40_000),
        ):
            reason, flagged = await desk.set_aside(message)
            verdict = "Would flag it for a person" if flagged else "Would skip it"
            assert (await preview(message))[1].startswith(f"{verdict}: {reason}\n")


async def test_it_needs_no_settings_and_says_what_it_then_cannot_know(preview):
    code, output = await preview(mail())
    assert code == 0 and "unverified" in output and "EMAIL_ADDRESS is not set" in output


async def test_a_mail_pasted_into_an_editor_reads_as_the_original(preview):
    original = raw(mail())
    for start in (b"\r\n", b"\xef\xbb\xbf", b"\xef\xbb\xbf\r\n"):
        assert await preview(start + original) == await preview(original)


async def test_markup_and_terminal_escapes_stay_text(preview):
    subject = "=?utf-8?q?=1B]0;title=07_[red]x[/]?="
    _, output = await preview(
        raw(mail("[bold]a\x1b[2Jb\x9b1m")).replace(b"Order 5567", subject.encode())
    )
    assert "[red]x[/]" in output and "[bold]a" in output
    assert all(character.isprintable() or character == "\n" for character in output)


@pytest.mark.parametrize(
    ("content", "named"),
    [(None, "No such file"), (b"\n", "empty"), (b"\xd0\xcf\x11\xe0\xa1", "Outlook .msg")],
)
async def test_a_file_that_is_no_mail_is_one_line(cli, content, named):
    if content:
        Path("mail.eml").write_bytes(content)
    code, output = await cli("preview", "mail.eml")
    assert code == 1 and named in output and output.count("\n") == 1
