"""One agent on email, Slack and Discord, in one process. The team hears of handoffs in Slack.

Set the EMAIL_, SLACK_ and DISCORD_ variables and a model key (`parlant-channels init` lists them),
and SLACK_HANDOFF_CHANNEL to the id of the team's channel.
"""

import asyncio

import parlant_core as p
from parlant_adapters.discord import DiscordChannel
from parlant_adapters.email import EmailChannel
from parlant_adapters.slack import SlackChannel
from parlant_core.settings import Settings


class TeamSettings(Settings):
    slack_handoff_channel: str


async def main() -> None:
    slack = SlackChannel.from_env()
    team = slack.destination(TeamSettings.load().slack_handoff_channel)
    async with p.Server() as server:
        # Chat replies stream. Email cannot be edited, so each mail goes out whole.
        agent = await server.create_agent(
            name="Support", description="Helps a shop's customers.", output_mode=p.OutputMode.STREAM
        )
        await agent.create_guideline(
            condition="The customer asks about opening hours",
            action="Say that the shop is open Monday to Saturday, 9:00 to 18:00",
        )
        await agent.create_guideline(
            condition="The customer wants a refund", action="Hand the conversation to a person"
        )
        for channel in (EmailChannel.from_env(), slack, DiscordChannel.from_env()):
            await server.add_channel(channel, agent=agent, handoff_to=team)


if __name__ == "__main__":
    asyncio.run(main())
