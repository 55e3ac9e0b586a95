"""Which conversation a mail belongs to.

Every key holds the correspondent's address, so forged References never reach another's thread.
"""

import hashlib
import re
from collections.abc import Iterable

from parlant_adapters.email.route import Route
from parlant_core.channels import Inbox

_AFTERTHOUGHT_SECONDS = 60
_MAX_WAITING = 1_000
_REPLY_PREFIXES = re.compile(r"^(re:\s*)+")


def links(correspondent: str, message_ids: Iterable[str]) -> list[str]:
    return [f"{correspondent} {id}" for id in message_ids if id]


def colleague_link(thread: str) -> str:
    """Known to the inbox once a colleague has written in the thread."""
    return f"colleague {thread}"


def detours(reply_to: str, message_ids: Iterable[str]) -> list[str]:
    """Links for a colleague's answer that follows a mail's Reply-To. No customer finds them."""
    return links(f"reply-to {reply_to}", message_ids)


def correspondent_of(thread: str) -> str:
    return thread.rpartition(" ")[0]


def new_thread(correspondent: str, first_id: str) -> str:
    return f"{correspondent} {hashlib.sha256(first_id.encode()).hexdigest()[:16]}"


def ids_of(route: Route) -> list[str]:
    """The mail's parent first, then the other ancestors, then the mail itself."""
    return [id for id in [*reversed(route["references"]), route["message_id"]] if id]


class Threads:
    def __init__(self) -> None:
        self._waiting: dict[tuple[str, str], tuple[str, float]] = {}

    async def find(self, inbox: Inbox, id: str, route: Route, received: float) -> str:
        """By the mail's ids. An afterthought without any joins the unanswered mail before it."""
        thread = await inbox.find_thread(links(route["to"], ids_of(route)))
        topic = _topic(route)
        earlier, then = self._waiting.pop(topic, (None, 0.0))
        follows = topic[1] and abs(received - then) <= _AFTERTHOUGHT_SECONDS
        if not thread and follows and not route["references"]:
            thread = earlier
        thread = thread or new_thread(route["to"], id)
        self._waiting[topic] = thread, received
        if len(self._waiting) > _MAX_WAITING:
            del self._waiting[next(iter(self._waiting))]
        return thread

    def answered(self, route: Route) -> None:
        self._waiting.pop(_topic(route), None)


def _topic(route: Route) -> tuple[str, str]:
    return route["to"], _REPLY_PREFIXES.sub("", route.get("subject", "").casefold())
