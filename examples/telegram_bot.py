"""A Telegram bot. Set TELEGRAM_BOT_TOKEN (from @BotFather) and a model provider's key."""

import asyncio
import logging
from typing import Any

import httpx2

import parlant_core as p
from parlant_core import markdown
from parlant_core.settings import Settings


class TelegramSettings(Settings):
    telegram_bot_token: str
    telegram_api_url: str = "https://api.telegram.org"


class TelegramChannel:
    name = "telegram"
    writing_guide = "You are writing a chat message in plain text. Use no Markdown."

    def __init__(self, token: str, api_url: str) -> None:
        self._http = httpx2.AsyncClient(base_url=f"{api_url}/bot{token}", timeout=40)
        # httpx2 logs each URL, and these hold the token.
        logging.getLogger("httpx2").addFilter(lambda record: token not in record.getMessage())

    async def listen(self, inbox: p.Inbox) -> None:
        try:
            await self._call("getMe")
        except p.Rejected as error:
            raise p.SetupError(f"Telegram refused TELEGRAM_BOT_TOKEN: {error}") from None
        inbox.connected()
        confirmed: dict[str, int] = {}
        while True:
            updates = await self._call("getUpdates", timeout=30, **confirmed)
            for update in updates:
                if "from" in update.get("message", {}):
                    await self._accept(update["message"], inbox)
            # Telegram redelivers until it gets a higher offset, so there is no cursor to save.
            confirmed = {"offset": updates[-1]["update_id"] + 1} if updates else {}

    async def send(self, reply: p.Reply) -> p.Receipt:
        message = await self._call("sendMessage", **reply.address, text=reply.text)
        return p.Receipt(str(message["message_id"]))

    def split(self, text: str) -> list[str]:
        return markdown.split(text, lambda part: len(part.encode("utf-16-le")) // 2 <= 4096)

    async def close(self) -> None:
        await self._http.aclose()

    async def _accept(self, message: dict[str, Any], inbox: p.Inbox) -> None:
        chat, sender = message["chat"], message["from"]
        id, private = f"{chat['id']}:{message['message_id']}", chat["type"] == "private"
        address = {"chat_id": chat["id"], "link_preview_options": {"is_disabled": True}}
        if message.get("is_topic_message"):
            address["message_thread_id"] = message["message_thread_id"]
        if not (text := message.get("text") or message.get("caption")):
            await inbox.skip(id, "only text is read", address=address, needs_person=private)
            return
        inbound = p.InboundMessage(
            id=id,
            thread=f"{chat['id']}:{address.get('message_thread_id', '')}",
            # Everyone who posts in a group's name shares one stand-in account.
            author=p.Author(str(sender["id"]), sender["first_name"], "sender_chat" not in message),
            text=text,
            address=address,
            public=not private,
        )
        await inbox.accept(inbound)

    async def _call(self, method: str, **arguments: Any) -> Any:
        try:
            response = await self._http.post(method, json=arguments)
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            raise p.RetryLater(reason=f"cannot reach Telegram: {error!r}") from None
        if response.is_server_error:
            raise ConnectionError(f"Telegram answered {response.status_code}")
        answer = response.json()
        if response.status_code == 429:
            raise p.RetryLater(answer.get("parameters", {}).get("retry_after"))
        if not answer["ok"]:
            raise p.Rejected(answer["description"])
        return answer["result"]


async def main() -> None:
    settings = TelegramSettings.load()
    telegram = TelegramChannel(settings.telegram_bot_token.strip(), settings.telegram_api_url)
    async with p.Server() as server:
        agent = await server.create_agent(id="guide", name="Guide", description="Plans day trips.")
        await server.add_channel(telegram, agent=agent)


if __name__ == "__main__":
    asyncio.run(main())
