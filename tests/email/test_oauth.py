import base64
import logging

import pytest

from parlant_adapters.email import OAuth2
from parlant_core import SetupError
from tests.email.mails import mail
from tests.email.tokens import token_server


@pytest.fixture
async def tokens(host):
    async with token_server() as tokens:
        tokens.serve(host)
        yield tokens


async def test_one_token_serves_every_login_and_stays_out_of_logs(start, tokens, caplog):
    for name in ("aioimaplib", "aiosmtplib", "httpx", "httpcore", "parlant_adapters"):
        caplog.set_level(logging.DEBUG, name)
    oauth = tokens.oauth(client_secret="client-secret", scope="mail")
    async with start(password=None, oauth=oauth) as desk:
        await desk.ask(mail())
    assert tokens.requests == [
        {
            "grant_type": "client_credentials",
            "client_id": "shop",
            "client_secret": "client-secret",
            "scope": "mail",
        }
    ]
    proof = base64.b64encode(b"user=support@shop.example\1auth=Bearer access-1\1\1").decode()
    shown = caplog.text + repr(desk.channel.account) + repr(vars(oauth))
    assert not any(secret in shown for secret in ("access-1", "client-secret", proof))


async def test_a_refused_token_is_replaced_and_the_new_refresh_token_kept(start, tokens):
    saved = []
    oauth = tokens.oauth(refresh_token="refresh-0", on_refresh_token=saved.append)
    async with start(password=None, oauth=oauth) as desk:
        await desk.ask(mail())
        tokens.valid.clear()
        await desk.ask(mail(sender="eli@example.com"))
    assert [request["refresh_token"] for request in tokens.requests] == ["refresh-0", "refresh-1"]
    assert saved == ["refresh-1", "refresh-2"]


async def test_an_expired_refresh_token_stops_the_start_without_being_shown(start, tokens):
    with pytest.raises(SetupError, match="invalid_grant") as raised:
        async with start(password=None, oauth=tokens.oauth(refresh_token="stale-secret")):
            pass
    assert "stale-secret" not in str(raised.value)


def test_secrets_go_to_no_token_endpoint_in_clear_text():
    with pytest.raises(SetupError, match="https"):
        OAuth2(token_url="http://login.example/token", client_id="shop", client_secret="s")
