from parlant_core.testing import ScriptedModel, call, eventually
from tests.discord.fake import fake_discord
from tests.email.mails import mail, text_of
from tests.slack.fake_workspace import TEAM


async def test_one_agent_answers_three_channels_and_tells_slack_of_a_mail(
    example, host, slack, monkeypatch
):
    model = ScriptedModel(
        *["From **nine**."] * 3, call("hand_off", reason="Wants a refund"), "A colleague will help."
    )
    async with fake_discord() as discord:
        monkeypatch.setenv("DISCORD_TOKEN", discord.token)
        async with example("all_channels.py", model, channels=3):
            await host.deliver(mail("When are you open?"))
            await slack.mention("When are you open?")
            asked = discord.say(discord.general, discord.user("Ana"), f"{discord.mention} Open?")
            await eventually(lambda: slack.texts == ["From *nine*."], 30)
            await eventually(lambda: discord.texts(asked["id"]) == ["From **nine**."])
            [reply] = await eventually(lambda: host.replies)
            assert "nine" in text_of(reply)

            await host.deliver(mail("I want a refund.", answering=reply))
            [notice] = await eventually(lambda: slack.messages[TEAM])
    assert "Wants a refund" in str(notice)
    assert all("Monday to Saturday" in request.text for request in model.requests)
