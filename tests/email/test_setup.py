"""Presets are checked as values. Only the tests that take `host` connect, and to loopback."""

import logging
import re
import subprocess
import sys

import pytest

from parlant_adapters.cli.demo.mail_host import SERVER_ID
from parlant_adapters.email import EmailChannel
from parlant_core import SetupError
from tests.email.desk import channel_for
from tests.email.mails import PASSWORD, SUPPORT, mail

GMAIL = "imap.gmail.com:993", "smtp.gmail.com:465", "TLS", False
MICROSOFT = "outlook.office365.com:993", "smtp.office365.com:587", "STARTTLS", False
FASTMAIL = "imap.fastmail.com:993", "smtp.fastmail.com:465", "TLS", True
OTHER = {"imap_url": "imaps://mail.shop.example", "smtp_url": "smtp://mail.shop.example"}


@pytest.fixture
def environment(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def set_all(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"EMAIL_{name.upper()}", value)

    return set_all


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"address": "Shop@Gmail.com"}, GMAIL),
        ({"provider": "Gmail"}, GMAIL),
        ({"imap_url": "imaps://imap.gmail.com"}, GMAIL),
        ({"username": "shop@gmail.com"}, GMAIL),
        ({"address": "help@shop.onmicrosoft.com"}, MICROSOFT),
        ({"provider": "Microsoft 365"}, MICROSOFT),
        ({"address": "shop@fastmail.com"}, FASTMAIL),
        (OTHER, ("mail.shop.example:993", "mail.shop.example:587", "STARTTLS", True)),
    ],
)
def test_servers_follow_from_the_address_or_the_provider(settings, expected):
    channel = EmailChannel(**{"address": SUPPORT, "password": "secret"} | settings)
    imap, smtp = channel.account.imap, channel.account.smtp
    assert (str(imap), str(smtp), smtp.security.value, channel.save_sent) == expected


@pytest.mark.parametrize(
    ("settings", "fix"),
    [
        ({"imap_url": None}, "EMAIL_PROVIDER"),
        ({"provider": "aol"}, "gmail, microsoft365, fastmail"),
        ({"imap_url": "imap://mail.shop.example"}, "clear text"),
        ({"imap_url": "imap://127.0.0.1.shop.example"}, "clear text"),
        ({"imap_url": "mail.shop.example:993"}, "imaps://host"),
        ({"smtp_url": "smtp://mail.shop.example:port"}, "smtps://host"),
        ({"smtp_url": "smtps://me:secret@mail.shop.example"}, "must not hold a login"),
        ({"smtp_url": "smtp://mail.shop.example:465"}, "smtps://mail.shop.example"),
        ({"address": "support"}, "not an email address"),
        ({"aliases": "help@shop.example, sales"}, "EMAIL_ALIASES"),
        ({"password": ""}, "EMAIL_PASSWORD"),
        ({"password": "sec\nret"}, "one line"),
        ({"ca_file": "missing.pem"}, "EMAIL_CA_FILE"),
        ({"poll_seconds": 0}, "EMAIL_POLL_SECONDS"),
    ],
)
def test_a_wrong_setting_names_its_fix(settings, fix):
    with pytest.raises(SetupError, match=fix) as raised:
        EmailChannel(**{"address": SUPPORT, "password": "secret"} | OTHER | settings)
    assert "secret" not in str(raised.value)


def test_the_environment_configures_a_channel_and_overrides_win(environment):
    environment(address="shop@gmail.com", password="abcd\xa0efgh ijkl", settle_seconds="9")
    environment(max_overall="7", imap_url="")
    channel = EmailChannel.from_env(name="sales", max_overall=8)
    assert (channel.name, channel.pacing.settle_seconds, channel.pacing.overall) == ("sales", 9, 8)
    assert channel.account.password.get_secret_value() == "abcdefghijkl"


def test_an_empty_environment_names_the_variables(environment):
    with pytest.raises(SetupError, match=r"EMAIL_ADDRESS.*EMAIL_PASSWORD"):
        EmailChannel.from_env()


def test_oauth_endpoints_follow_from_the_provider(environment):
    environment(address=SUPPORT, oauth_client_id="id", oauth_client_secret="s", oauth_tenant="t1")
    oauth = EmailChannel.from_env(provider="microsoft365").account.oauth
    assert oauth.token_url == "https://login.microsoftonline.com/t1/oauth2/v2.0/token"
    assert oauth.scope == "https://outlook.office365.com/.default"
    environment(oauth_refresh_token="r")
    oauth = EmailChannel.from_env(provider="gmail").account.oauth
    assert oauth.token_url == "https://oauth2.googleapis.com/token"
    named = EmailChannel.from_env(address="Tea Shop <shop@gmail.com>")
    assert named.account.oauth.token_url == oauth.token_url


def test_a_missing_extra_names_the_install_command():
    code = "import sys; sys.modules['aioimaplib'] = None; import parlant_adapters.email"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install 'parlant-channels[email]'" in result.stderr


@pytest.mark.parametrize(
    ("settings", "fix"),
    [
        ({"password": "wrong-secret"}, "IMAP server .* refused the login.*EMAIL_PASSWORD"),
        ({"password": "other-secret"}, "SMTP server .* refused the login"),
        ({"folder": "Tickets"}, "EMAIL_FOLDER.*INBOX, Sent"),
        ({"sent_folder": "Out"}, "EMAIL_SENT_FOLDER"),
    ],
)
async def test_a_refusal_stops_the_start_with_the_fix(start, host, settings, fix):
    host.smtp_secrets.add("wrong-secret")
    with pytest.raises(SetupError, match=fix) as raised:
        async with start(**settings):
            pass
    assert "-secret" not in str(raised.value)


async def test_tls_on_a_clear_text_port_names_the_usual_ports(start, host):
    with pytest.raises(SetupError, match="993"):
        async with start(imap_url=host.imap_url.replace("imap:", "imaps:")):
            pass


async def test_debug_logs_hold_no_password_and_no_mail(start, caplog):
    for name in ("aioimaplib", "aiosmtplib", "parlant_adapters"):
        caplog.set_level(logging.DEBUG, name)
    async with start() as desk:
        await desk.ask(mail("My door code is 4711."))
    assert "tagged status" in caplog.text
    shown = caplog.text + repr(desk.channel) + repr(desk.channel.account)
    assert PASSWORD[:4] + " " not in shown and "door code" not in shown


async def test_check_reports_logins_folders_and_verdicts_and_changes_nothing(host):
    await host.deliver(mail())
    await host.deliver(mail(sender="eve@evil.example", dmarc="fail"))
    findings = await channel_for(host).check()
    report = "\n".join(finding.text for finding in findings)
    assert all(finding.ok for finding in findings)
    for fact in ("Logged in", "'Sent'", "verified: dana@", "failed: eve@", "SMTP at"):
        assert fact in report
    assert not host.submitted and not any((await host.flags()).values())


async def test_check_names_each_fix(host):
    await host.deliver(mail())
    host.smtp_secrets = set()
    findings = await channel_for(host, trusted_authserv_id=None, sent_folder="Out").check()
    folder, senders, smtp = [finding.text for finding in findings if not finding.ok]
    assert "EMAIL_SENT_FOLDER" in folder and "refused the login" in smtp
    assert "EMAIL_TRUSTED_AUTHSERV_ID" in senders and SERVER_ID in senders


async def test_a_login_without_access_to_the_mailbox_stops_the_start(start, host):
    """Microsoft 365 accepts the token, then refuses each command."""
    host.rewrite_response = lambda data: re.sub(
        rb"OK (\[READ-WRITE\]|LIST).*\r", b"BAD User is authenticated but not connected.\r", data
    )
    with pytest.raises(SetupError, match=r"no access to the mailbox.*EMAIL_USERNAME"):
        async with start():
            pass


async def test_a_login_refused_in_the_servers_outage_does_not_stop_the_start(start, host):
    answers = [b"NO Server Unavailable. 15"]
    host.rewrite_response = lambda data: (
        data.split()[0] + b" %b\r\n" % answers.pop() if answers and b"successful" in data else data
    )
    async with start() as desk:
        await desk.ask(mail())
    assert not answers


async def test_folders_are_offered_as_the_setting_takes_them(start, host):
    await host.folders.add_mailbox("Aus & Gänge")
    with pytest.raises(SetupError, match=r"'Entwürfe'.*Aus & Gänge"):
        async with start(folder="Entwürfe"):
            pass


async def test_no_sent_folder_is_made_up_for_a_provider_that_hides_its_own(start, host):
    await host.folders.delete_mailbox("Sent")
    with pytest.raises(SetupError, match="visible over IMAP"):
        async with start(provider="microsoft365"):
            pass
    findings = await channel_for(host, provider="microsoft365").check()
    assert any("visible over IMAP" in f.text and not f.ok for f in findings)
