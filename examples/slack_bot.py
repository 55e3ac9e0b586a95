"""A Slack bot that looks up orders, streams its replies and hands refunds to a person.

Set SLACK_BOT_TOKEN, SLACK_APP_TOKEN and a model provider's key; docs/slack.md has the steps.
SLACK_HANDOFF_CHANNEL, if set, is the id of the channel where the team hears of handoffs.
"""

import asyncio
import sys

import parlant_core as p
from parlant_adapters.slack import SlackChannel
from parlant_core.settings import Settings

ORDERS = {"1042": "Shipped; arrives on Friday", "1043": "Being packed"}


class TeamSettings(Settings):
    slack_handoff_channel: str = ""


@p.tool
async def find_order(number: str) -> p.ToolResult:
    """Look up an order by its number."""
    return p.ToolResult(data=ORDERS.get(number, "No such order"))


async def main() -> None:
    async with p.Server() as server:
        agent = await server.create_agent(
            id="support",
            name="Support",
            description="Helps with orders.",
            output_mode=p.OutputMode.STREAM,
        )
        await agent.create_guideline(
            condition="The customer asks where an order is",
            action="Look it up and say when it arrives",
            tools=[find_order],
        )
        await agent.create_guideline(
            condition="The customer wants a refund",
            action="Hand the conversation to a person",
        )
        slack = SlackChannel.from_env()
        team = TeamSettings.load().slack_handoff_channel
        await server.add_channel(
            slack, agent=agent, handoff_to=slack.destination(team) if team else None
        )


if __name__ == "__main__":
    try:
        asyncio.run(main())
    except p.SetupError as error:
        sys.exit(str(error))
