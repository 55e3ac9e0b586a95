import pytest

from parlant_adapters.webhook import WebhookChannel
from parlant_core import SetupError
from tests.webhook.peer import SECRET

URL = "https://bridge.example/hook"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


async def test_settings_come_from_a_dotenv_saved_on_windows(tmp_path, peer):
    lines = f"WEBHOOK_SECRET={SECRET}\r\nWEBHOOK_REPLY_URL={peer.url}\r\n"
    (tmp_path / ".env").write_bytes(lines.encode("utf-8-sig"))
    channel = WebhookChannel.from_env(name="sms")
    assert channel.name == "sms"
    assert [finding.ok for finding in await channel.check()] == [True]


async def test_settings_may_keep_the_quotes_that_they_were_pasted_with(peer):
    channel = WebhookChannel(f'"{SECRET}"', f" '{peer.url}' ")
    assert [finding.ok for finding in await channel.check()] == [True]


def test_missing_settings_are_named_unless_they_are_given():
    with pytest.raises(SetupError, match="WEBHOOK_SECRET is not set; WEBHOOK_REPLY_URL is not"):
        WebhookChannel.from_env()
    assert WebhookChannel.from_env(secret=SECRET, reply_url=URL).name == "webhook"


@pytest.mark.parametrize("secret", ["", "whsec_c2hvcnQ=", "hunter2!" * 8, "пароль" * 8])
def test_a_weak_or_malformed_secret_is_refused_and_not_shown(secret):
    with pytest.raises(SetupError, match="openssl rand") as caught:
        WebhookChannel(secret, URL)
    assert not secret or secret not in str(caught.value)


@pytest.mark.parametrize("url", ["", "bridge.example/hook", "ftp://a.example", "https://a:b/"])
def test_a_malformed_url_is_refused(url):
    with pytest.raises(SetupError, match="must be a URL"):
        WebhookChannel(SECRET, url)


def test_clear_text_beyond_loopback_must_be_asked_for():
    with pytest.raises(SetupError, match="WEBHOOK_ALLOW_HTTP"):
        WebhookChannel(SECRET, "http://bridge.example")
    assert WebhookChannel(SECRET, "http://bridge.example", allow_http=True).name == "webhook"
