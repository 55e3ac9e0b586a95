"""Each reply arrives once, whatever Slack does."""

import asyncio
import time
from dataclasses import replace

import pytest

from parlant_adapters.slack import history
from parlant_core import File
from parlant_core.channels import Rejected, Reply, RetryLater
from parlant_core.testing import ScriptedModel, eventually
from tests.slack.fake_slack import fake_slack
from tests.slack.fake_workspace import GENERAL, HELP

THREE_PARTS = [f"{word} " * 500 + "end." for word in ("first", "other", "third")]


def reply(channel=GENERAL, key="key", thread_ts=None):
    address = {"channel": channel, "thread_ts": thread_ts}
    return Reply(address=address, text="Hello", key=key, first_tried_at=time.time())


async def test_failure_15_a_lost_response_is_looked_up_and_not_posted_again(slack, run):
    slack.fail("chat.postMessage", "lost")
    async with run() as bot:
        await slack.mention("Hello")
        await bot.settled()
        assert [entry.state for entry in await bot.server.list_outbox()] == ["sent"]
    assert slack.texts == ["Happy to help."]


async def test_a_sent_reply_is_found_by_its_own_key_only(slack, channel):
    slack.page_size = 1
    for thread_ts in (None, slack.write("Question")["ts"]):
        mine = reply(key=f"mine{bool(thread_ts)}", thread_ts=thread_ts)
        await channel.send(reply(key="earlier", thread_ts=thread_ts))
        copied = {"event_type": "agent_reply", "event_payload": {"key": mine.key}}
        slack.write("Another app's", user="UOTHER", thread_ts=thread_ts, metadata=copied)
        assert await channel.find_sent(mine) is None
        receipt = await channel.send(mine)
        slack.write("Later", thread_ts=thread_ts)
        assert await channel.find_sent(mine) == receipt


async def test_a_reply_counts_as_unsent_only_once_history_must_show_it(slack, channel):
    history.LAG_SECONDS = slack.history_lag = 600
    receipt = await channel.send(reply())
    with pytest.raises(RetryLater, match="may not show"):
        await channel.find_sent(reply())
    slack.history_lag = 0
    assert await channel.find_sent(reply()) == receipt

    history.LAG_SECONDS = 0.1
    with pytest.raises(RetryLater) as doubt:
        await channel.find_sent(reply(key="unsent"))
    await asyncio.sleep(doubt.value.after)
    assert await channel.find_sent(reply(key="unsent")) is None


async def test_a_lookup_that_fails_does_not_claim_the_reply_is_unsent(slack, channel):
    slack.fail("conversations.history", 500)
    with pytest.raises(Exception, match="500"):
        await channel.find_sent(reply())


async def test_failure_19_after_a_429_the_reply_resumes_at_the_next_part(slack, run):
    slack.fail("chat.postMessage", None, 429)
    async with run(ScriptedModel("\n\n".join(THREE_PARTS))) as bot:
        await slack.mention("Tell me everything")
        await bot.settled()
    assert slack.texts == THREE_PARTS
    assert len(slack.calls["chat.postMessage"]) == 4


async def test_a_channel_over_its_rate_limit_is_left_alone_while_others_go_on(slack, channel):
    for _ in range(5):
        await channel.send(reply())
    for _ in range(3):
        with pytest.raises(RetryLater) as pause:
            await channel.send(reply())
        assert 0 < pause.value.after <= 5
    assert len(slack.calls["chat.postMessage"]) == 6
    await channel.send(reply(HELP))


@pytest.mark.parametrize(
    ("fault", "meaning"),
    [
        ("ratelimited", RetryLater),
        ("service_unavailable", RetryLater),
        ("token_revoked", RetryLater),
        ("missing_scope", RetryLater),
        ("is_archived", Rejected),
        ("not_in_channel", Rejected),
        ("restricted_action_read_only_channel", Rejected),
        ("internal_error", None),
        ("fatal_error", None),
        (503, None),
        ("lost", None),
    ],
)
async def test_an_error_says_whether_to_retry_give_up_or_look(fault, meaning, slack, channel):
    slack.fail("chat.postMessage", fault)
    with pytest.raises(Exception, match="Slack") as raised:
        await channel.send(reply())
    assert next((k for k in (RetryLater, Rejected) if isinstance(raised.value, k)), None) is meaning
    assert slack.bot_token not in repr(raised.value)
    assert len(slack.calls["chat.postMessage"]) == 1


async def test_a_refused_connection_is_certainly_unsent():
    async with fake_slack() as stopped:
        channel = stopped.channel()
    with pytest.raises(RetryLater):
        await channel.send(reply())
    await channel.close()


async def test_deleting_twice_is_harmless(slack, channel):
    receipt = await channel.send(reply())
    for _ in range(2):
        await channel.delete(receipt.id, reply().address)
    assert slack.posts == []


async def test_the_agent_shows_that_it_is_working_until_it_has_answered(slack, run):
    answer = asyncio.Event()

    async def slowly(request):
        await answer.wait()
        return "Done."

    async with run(ScriptedModel(then=slowly)):
        question = await slack.mention("Hello")
        await eventually(lambda: slack.reactions == {(question["ts"], "eyes")})
        answer.set()
        await eventually(lambda: not slack.reactions)


async def test_an_agent_app_shows_a_status_or_if_that_is_refused_a_reaction(slack):
    channel, ts = slack.channel(agent_view=True), slack.write("Hello")["ts"]
    address = {"channel": GENERAL, "thread_ts": ts, "ts": ts}
    async with channel.typing(address):
        await eventually(lambda: slack.statuses == {ts: "processing"})
    assert (slack.statuses, slack.reactions) == ({ts: "active"}, set())
    slack.fail("agents.sessions.setStatus", "feature_disabled")
    async with channel.typing(address):
        await eventually(lambda: slack.reactions)
    assert not slack.reactions
    await channel.close()


async def test_a_refused_file_is_named_instead_and_that_note_can_be_found(slack, channel):
    slack.scopes.remove("files:write")
    upload = replace(reply(), text="", attachments=[File("<!here>.pdf", b"%PDF")])
    receipt = await channel.send(upload)
    assert slack.texts == ["(Could not attach &lt;!here&gt;.pdf.)"]
    assert await channel.find_sent(upload) == receipt


async def test_an_upload_is_found_though_our_clock_is_ahead_of_slacks(slack, channel):
    def answer_to(question):
        address = {"channel": GENERAL, "ts": question["ts"]}
        files = [File("a.pdf", b"%PDF")]
        return Reply(
            address=address, text="", key="key", attachments=files, first_tried_at=time.time() + 60
        )

    await channel.send(upload := answer_to(slack.write("The invoice, please")))
    assert await channel.find_sent(upload)
    assert await channel.find_sent(answer_to(slack.write("Once more"))) is None
