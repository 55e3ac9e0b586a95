"""A shop's support desk on email and Slack: orders, returns, refunds and handoff.

Set the EMAIL_ and SLACK_ variables and a model key (`parlant-channels init` lists them), and
SLACK_HANDOFF_CHANNEL to the id of the channel where the team hears of handoffs.
"""

import asyncio

import parlant_core as p
from parlant_adapters.email import EmailChannel
from parlant_adapters.slack import SlackChannel
from parlant_core.settings import Settings

# These stand in for the shop's database. A verified mail's customer id is its sender's address.
SLACK_ACCOUNTS = {"U0DANA": "dana@example.com"}
ORDERS = {
    "dana@example.com": {
        "5567": {"item": "Cast-iron teapot", "paid": "$48", "status": "shipped, due on Friday"},
        "5402": {"item": "Sencha, 250 g", "paid": "$19", "status": "delivered"},
        "5113": {"item": "Glass kettle", "paid": "$65", "status": "returned"},
    }
}


class ShopSettings(Settings):
    slack_handoff_channel: str


def own_orders() -> dict[str, dict[str, str]]:
    """The model never names the customer, so it cannot be talked into another's orders."""
    return ORDERS.get(p.Customer.current.id, {})


@p.tool(private=True)
async def list_orders() -> p.ToolResult:
    """This customer's orders by number, each with its item, price and status."""
    return p.ToolResult(own_orders() or "This customer has no orders.")


@p.tool(private=True)
async def start_return(number: str, reason: str) -> p.ToolResult:
    """Open a return for a delivered order. Its label is attached to your reply."""
    order = own_orders().get(number, {})
    if order.get("status") != "delivered":
        return p.ToolResult(f"No return was opened: the order is {order.get('status', 'unknown')}.")
    order.update(status="awaiting return", reason=reason)
    label = p.File(f"return-{number}.txt", f"Return of order {number}".encode(), "text/plain")
    return p.ToolResult("The return is open and its label is attached.", attachments=[label])


@p.tool(private=True, consequential=True)
async def refund(number: str) -> p.ToolResult:
    """Pay back an order whose status is "returned"."""
    order = own_orders().get(number, {})
    if order.get("status") != "returned":
        return p.ToolResult(f"Nothing was refunded: the order is {order.get('status', 'unknown')}.")
    # A payment provider would take p.ToolContext.current.call_id as its idempotency key.
    order["status"] = "refunded"
    return p.ToolResult(f"Refunded {order['paid']}. It arrives within 5 working days.")


async def teach(agent: p.Agent) -> None:
    await agent.create_term("Leaf Club", "Our loyalty scheme: free shipping for $20 a year.")
    await agent.create_guideline(
        condition="The customer asks about one of their orders",
        action="Look it up and give its status",
        tools=[list_orders],
    )
    await agent.create_guideline(
        condition="The customer asks for their money back",
        action="Look the order up. Refund it only if its status is returned; else offer a return",
        tools=[list_orders, refund],
    )
    await agent.create_guideline(
        condition="The customer asks about wholesale, or reports an injury",
        action="Hand the conversation to a person",
    )

    returns = await agent.create_journey(
        "Return an item", conditions=["The customer wants to send an item back"]
    )
    asked = await returns.initial_state.transition_to(chat_state="Ask which order, and why")
    opened = await asked.target.transition_to(tool_state=start_return)
    await opened.target.transition_to(
        condition="The return is open",
        chat_state="Say that the label is attached, and that we refund once the parcel is back",
    )
    await opened.target.transition_to(chat_state="Say why the order cannot be returned")

    threat = await agent.create_guideline(
        condition="The customer threatens legal action",
        action="Admit no fault, promise nothing, and hand the conversation to a person",
        weight=p.Weight.HIGH,
        trigger_message_review=True,
    )
    await threat.prioritize_over(returns)


async def account_of(author: p.Author) -> str | None:
    return SLACK_ACCOUNTS.get(author.id)


async def main() -> None:
    email, slack = EmailChannel.from_env(), SlackChannel.from_env()
    team = slack.destination(ShopSettings.load().slack_handoff_channel)
    async with p.Server() as server:
        agent = await server.create_agent(
            name="Support", description="Works for Leaf & Kettle, a small tea shop. Warm and brief."
        )
        await teach(agent)
        await server.add_channel(email, agent=agent, handoff_to=team)
        await server.add_channel(slack, agent=agent, handoff_to=team, identify=account_of)


if __name__ == "__main__":
    asyncio.run(main())
