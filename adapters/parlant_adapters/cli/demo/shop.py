"""The demo's agent: a small tea shop's support desk."""

import parlant_core as p

ADDRESS = "support@shop.example"

_ORDERS = {
    ("dana@example.com", "5567"): {"item": "Cast-iron teapot", "status": "shipped, due on Friday"}
}


@p.tool
async def find_order(number: str) -> p.ToolResult:
    """Look up one of this customer's orders by its number."""
    order = _ORDERS.get((p.Customer.current.id, number.strip("# ")))
    return p.ToolResult(data=order or "This customer has no order with that number.")


async def create_agent(server: p.Server) -> p.Agent:
    agent = await server.create_agent(
        id="support",
        name="Support",
        description="Answers the mail of Leaf & Kettle, a small tea shop. Warm and brief.",
    )
    await agent.create_guideline(
        condition="The customer asks where their order is or when it will arrive",
        action="Look the order up and give its status",
        tools=[find_order],
        signals=["Where is my order?", "My parcel has not arrived", "Can I track my delivery?"],
        canned_responses=[
            "Orders leave us within a day and arrive in 2 to 4 working days. "
            "Your confirmation mail has the tracking link."
        ],
    )
    await agent.create_guideline(
        condition="The customer wants to return or exchange an item",
        action="Say that returns are free for 30 days, with the label in the box",
        signals=["Can I return it?", "Can I send it back?", "How do I get a refund?"],
        canned_responses=[
            "Returns are free for 30 days. Use the label in the box, "
            "and we will refund you as soon as the parcel reaches us."
        ],
    )
    await agent.create_guideline(
        condition="The customer asks about opening hours",
        action="Say that the shop is open Monday to Saturday, 9:00 to 18:00",
        signals=["When are you open?", "Is the shop open on Sunday?", "What time do you close?"],
        canned_responses=["We are open Monday to Saturday, 9:00 to 18:00."],
    )
    await agent.create_guideline(
        condition="The customer proposes a wholesale or business deal",
        action="Hand the conversation to a person",
    )
    return agent
