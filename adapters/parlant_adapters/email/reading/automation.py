"""Whether a machine sent a mail."""

from collections.abc import Collection
from email.message import Message

from parlant_adapters.email.reading.headers import header_text


def automation_reason(message: Message, *, own_addresses: Collection[str] = ()) -> str | None:
    """Why the mail must not be answered, or None if a person wrote it."""
    if header_text(message, "Auto-Submitted").lower() not in ("", "no"):
        return "automatic reply (Auto-Submitted header)"
    if message.get_content_type() == "multipart/report" or message["Return-Path"] == "<>":
        return "bounce (delivery report)"
    listed = header_text(message, "List-Id").lower()
    if listed and not any(own.lower().replace("@", ".") in listed for own in own_addresses):
        return "mailing list (List-Id header)"
    return None
