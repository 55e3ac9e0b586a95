"""Public payloads, each handled as its label says."""

import json

import aiohttp
import pytest

from tests.slack.fake_events import signed

NAMES = """bot-joined bot-message button channel-join deleted dm dm-file dm-second forward-no-text
grid-mention home-opened mention mention-as-message mention-with-file other-bot own-reply rich-text
slackbot-dm thread-follow-up unfurl-change url-verification""".split()  # noqa: SIM905

TEXTS = {
    "mention": "Hey",
    "mention-as-message": "AI What is love?",
    "thread-follow-up": "Who are you?",
    "mention-with-file": "[AI] I don't really understand this explanation.",
    "dm": "hello hello",
    "dm-second": "cool!!",
    "dm-file": "message message message",
    "grid-mention": "testing",
    "rich-text": "#general :cat: @Ann https://google.com.invalid text text text",
    "forward-no-text": "Forwarded from name-bf3c:\n> 123",
}


@pytest.fixture
def labels(shared):
    labels = json.loads((shared / "data/chat/labels.json").read_text())
    return {name[6:-5]: label for name, label in labels.items() if name.startswith("slack/")}


@pytest.fixture
def load(shared, labels, slack):
    """Read a payload, and make the fake Slack the workspace that it came from."""

    def load(name):
        payload = json.loads((shared / f"data/chat/slack/{name}.json").read_text())
        slack.bot = labels[name]["bot_user_id"] or slack.bot
        slack.users["U0565F80CF1"] = "Ann"
        for grant in payload.get("authorizations", ()):
            slack.team, slack.enterprise = grant["team_id"], grant["enterprise_id"]
        event = payload.get("event", {})
        slack.add_channel(event.get("channel", "CNONE"))
        for file in event.get("files", ()):
            file["url_private"] = slack.add_file(file["name"], b"content")["url_private"]
        return payload

    return load


def test_every_slack_payload_is_tested(labels):
    assert sorted(labels) == sorted(NAMES)


@pytest.mark.parametrize("name", NAMES)
async def test_a_payload_is_handled_as_labelled(name, labels, load, slack, run):
    payload, action = load(name), labels[name]["action"]
    event = payload.get("event", {})
    channel = event.get("channel", "CNONE")

    async def deliver(bot):
        assert await slack.events.deliver(payload)
        return await bot.messages()

    if action == "if-listening":
        async with run() as bot:
            assert await deliver(bot) == []
    # What is to be ignored must be so even in a channel where everything is answered.
    listening = [channel] if action in ("if-listening", "ignore") else []
    async with run(answer_all_in=listening, http=name == "url-verification") as bot:
        if action == "ignore":
            assert await deliver(bot) == []
            assert await bot.server.list_skipped() == []
            return
        if action == "if-known-thread":
            assert await deliver(bot) == []
            assert await slack.events.deliver(load("mention-as-message"))
        assert (await deliver(bot))[-1] == TEXTS[name]
        [session] = await bot.sessions()
        assert session.customer_id == f"slack:{slack.enterprise or slack.team}:{event['user']}"
        assert len(slack.calls["download"]) == len(event.get("files", ()))
        post = (await bot.posted())[0]
        root = None if channel[0] == "D" else event.get("thread_ts", event["ts"])
        assert (post["channel"], post.get("thread_ts")) == (channel, root)


@pytest.mark.parametrize(("agent_view", "sessions"), [(False, 1), (True, 2)])
async def test_a_second_dm_has_its_own_session_only_in_agent_view(
    agent_view, sessions, load, slack, run
):
    payloads = load("dm"), load("dm-second")
    async with run(agent_view=agent_view) as bot:
        for payload in payloads:
            assert await slack.events.deliver(payload)
        assert len(await bot.sessions()) == sessions


async def test_the_url_verification_challenge_is_echoed(load, slack, run):
    body = json.dumps(load("url-verification")).encode()
    async with run(http=True), aiohttp.ClientSession() as http:
        response = await http.post(slack.events.request_url, data=body, headers=signed(body))
        assert await response.json() == {"challenge": "here-comes-a-challenge"}
