"""A channel of your own: chat with an agent in the terminal. Ctrl-C ends it.

Set a model provider's key and run it. docs/custom-channels.md explains the contract.
"""

import asyncio
import re
import threading
import uuid

import parlant_core as p


class TerminalChannel:
    name = "terminal"

    async def listen(self, inbox: p.Inbox) -> None:
        loop = asyncio.get_running_loop()
        lines: asyncio.Queue[str] = asyncio.Queue()

        def read() -> None:
            with open(0, errors="replace", closefd=False) as keyboard:
                for line in keyboard:
                    loop.call_soon_threadsafe(lines.put_nowait, line)

        # A daemon thread, so that a waiting read does not keep the program from exiting.
        threading.Thread(target=read, daemon=True).start()
        inbox.connected()
        while True:
            if text := (await lines.get()).strip():
                id, author = uuid.uuid4().hex, p.Author("you")
                await inbox.accept(p.InboundMessage(id=id, thread="chat", author=author, text=text))

    async def send(self, reply: p.Reply) -> p.Receipt:
        # A terminal would obey control characters.
        print("Agent:", re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", reply.text), flush=True)
        return p.Receipt()


async def main() -> None:
    async with p.Server() as server:
        agent = await server.create_agent(id="guide", name="Guide", description="Plans day trips.")
        await agent.create_guideline(
            condition="The customer asks for a suggestion",
            action="Offer two options and ask which they prefer",
        )
        await server.add_channel(TerminalChannel(), agent=agent)


if __name__ == "__main__":
    asyncio.run(main())
