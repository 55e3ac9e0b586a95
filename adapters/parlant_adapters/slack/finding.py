"""Finding out whether a send that got no response went through."""

from parlant_adapters.slack.api import Api, Json
from parlant_adapters.slack.history import CLOCK_SKEW_SECONDS, Lag
from parlant_adapters.slack.installation import Installation
from parlant_core.channels import Receipt, Reply, RetryLater

_LOOK_AGAIN_SECONDS = 2


class Finder:
    """Slack has no idempotency key, so a reply counts as unsent only once history must show it."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._in_doubt: dict[str, Lag] = {}

    async def find(self, me: Installation, reply: Reply) -> Receipt | None:
        remaining = self._in_doubt.setdefault(reply.key, Lag()).remaining
        receipt = await self._search(me, reply)
        if remaining and not receipt:
            wait = min(remaining, _LOOK_AGAIN_SECONDS)
            raise RetryLater(wait, "Slack's history may not show the reply yet")
        del self._in_doubt[reply.key]
        return receipt

    async def _search(self, me: Installation, reply: Reply) -> Receipt | None:
        thread_ts = reply.address.get("thread_ts")
        async for page in self._api.pages(
            "conversations.replies" if thread_ts else "conversations.history",
            "messages",
            channel=reply.address["channel"],
            ts=thread_ts,
            oldest=f"{max(reply.first_tried_at - CLOCK_SKEW_SECONDS, 0):.6f}",
            include_all_metadata=True,
        ):
            for message in page:
                if message.get("user") == me.bot_user and _carries(message, reply):
                    return Receipt(message["ts"])
        return None


def _carries(message: Json, reply: Reply) -> bool:
    key = message.get("metadata", {}).get("event_payload", {}).get("key")
    if key or not reply.attachments:
        return bool(key == reply.key)
    # An upload takes no metadata. An earlier reply may have had the same file, so mind the time.
    shared = [(file.get("title"), file.get("size")) for file in message.get("files", ())]
    expected = [(file.filename, len(file.content)) for file in reply.attachments]
    # The customer's message is dated by Slack's clock, which ours may be ahead of.
    earliest = float(reply.address.get("ts") or reply.first_tried_at)
    return shared == expected and float(message["ts"]) >= earliest
