"""Answers a real mailbox. Set EMAIL_ADDRESS, EMAIL_PASSWORD and a model key: see docs/email.md."""

import asyncio

import parlant_core as p
from parlant_adapters.email import EmailChannel

ORDERS = {("dana@example.com", "5567"): "Shipped, arrives on Friday"}


@p.tool
async def find_order(number: str) -> p.ToolResult:
    """Look up one of this customer's orders."""
    # The id is the sender's address. Unverified senders are not given this tool.
    return p.ToolResult(data=ORDERS.get((p.Customer.current.id, number), "No such order"))


async def main() -> None:
    async with p.Server() as server:
        agent = await server.create_agent(name="Support", description="Helps with orders.")
        await agent.create_guideline(
            condition="The customer asks where an order is",
            action="Look it up and give the delivery date",
            tools=[find_order],
        )
        await agent.create_guideline(
            condition="The customer wants a refund", action="Hand the conversation to a person"
        )
        await server.add_channel(EmailChannel.from_env(), agent=agent)


asyncio.run(main())
