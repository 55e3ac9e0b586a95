import pytest

from parlant_core import SetupError
from parlant_core.channels import Reply, RetryLater
from tests.email.desk import channel_for
from tests.email.hosts import server_tls
from tests.email.mails import PASSWORD, mail


def notice(channel):
    return Reply(address=channel.destination("team@shop.example").address, text="Hi", key="k1")


@pytest.mark.parametrize("stage", ["rcpt_answers", "data_answers"])
async def test_a_temporary_refusal_is_tried_again_and_arrives_once(desk, host, stage):
    setattr(host, stage, ["451 4.3.0 Try later"])
    await desk.ask(mail())
    assert await desk.outbox_closed() == [("reply", "sent")]
    assert len(host.submitted) == 1


@pytest.mark.parametrize("stage", ["rcpt_answers", "data_answers"])
async def test_a_permanent_refusal_fails_the_reply_and_flags_the_mail(desk, host, stage):
    setattr(host, stage, ["550 5.1.1 No such user"])
    await desk.flagged(await host.deliver(mail()))
    reply = (await desk.server.list_outbox())[0]
    assert reply.state == "failed" and "No such user" in reply.error


async def test_a_refused_copy_does_not_keep_the_reply_from_the_customer(start, host, caplog):
    host.rcpt_answers = ["250 OK", "550 No such user"]
    async with start(reply_all=True) as desk:
        await desk.ask(mail(Cc="gone@example.com"))
    assert host.submitted[0].rcpt_tos == ["dana@example.com"]
    assert "gone@example.com" in caplog.text


async def test_a_daily_limit_or_a_refused_login_leaves_the_mail_certainly_unsent(host):
    channel = channel_for(host)
    host.data_answers = ["550 5.4.5 Daily user sending limit exceeded"]
    with pytest.raises(RetryLater, match="Daily"):
        await channel.send(notice(channel))
    host.data_answers = ["554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException"]
    with pytest.raises(RetryLater, match="Quota"):
        await channel.send(notice(channel))
    host.smtp_secrets = set()
    with pytest.raises(RetryLater, match="refused the login"):
        await channel.send(notice(channel))
    assert not host.submitted


async def test_the_password_is_sent_only_after_starttls(host, authority, ca_file):
    url = host.smtp_url.replace("smtp:", "smtp+starttls:")
    channel = channel_for(host, smtp_url=url, ca_file=ca_file)
    with pytest.raises(RetryLater, match="does not offer STARTTLS"):
        await channel.send(notice(channel))
    assert host.smtp_logins == []
    host.smtp_tls = server_tls(authority)
    await channel.send(notice(channel))
    assert host.smtp_logins == [(PASSWORD, True)]


@pytest.mark.parametrize("fault", ["unknown authority", "another host's name"])
async def test_a_bad_certificate_stops_the_start(start, host, authority, ca_file, fault):
    known = fault != "unknown authority"
    host.smtp_tls = server_tls(authority, "other.example" if known else "127.0.0.1")
    with pytest.raises(SetupError, match=r"certificate of .* is not trusted"):
        async with start(ca_file=ca_file if known else None):
            pass
    assert host.smtp_logins == []
