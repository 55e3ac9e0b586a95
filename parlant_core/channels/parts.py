"""An outbox entry as the messages that its channel should end up showing."""

from __future__ import annotations

from typing import Any, TypeAlias

from mapping_store.common import Row
from mapping_store.outbox import Kind
from parlant_core import markdown
from parlant_core.channels.binding import Binding
from parlant_core.channels.capabilities import SendsFiles, Splits
from parlant_core.channels.contract import Rejected

Part: TypeAlias = dict[str, Any]
"""`text`, and `files`: the ids of stored attachments."""


def plan(binding: Binding, entry: Row) -> list[Part]:
    channel = binding.channel
    text = _alert(entry) if entry.kind == Kind.ALERT else entry.text
    limit = channel.max_attachment_bytes if isinstance(channel, SendsFiles) else -1
    splits = isinstance(channel, Splits)
    files, left_out, total = [], [], 0
    for file in entry.details.get("attachments", ()):
        if file["size"] + (0 if splits else total) <= limit:
            files.append(file["id"])
            total += file["size"]
        else:
            left_out.append(markdown.escape(file["filename"]))
    if left_out:
        text += f"\n\n({binding.notices.not_attached}: {', '.join(left_out)})"
    if not isinstance(channel, Splits):
        return [{"text": text, "files": files}] if text or files else []
    try:
        parts = [{"text": part, "files": []} for part in (channel.split(text) if text else ())]
    except Exception as error:
        raise Rejected(f"the channel could not split it: {error!r}") from error
    return parts + [{"text": "", "files": [id]} for id in files]


def _alert(entry: Row) -> str:
    about = entry.details
    who = about["who"]
    if about.get("customer_id") not in (None, who):
        who += f" ({about['customer_id']})"
    facts = {
        "From": who,
        "About": about.get("title"),
        "Why": entry.text,
        "Session": about.get("session_id"),
    }
    lines = [
        f"- {label}: {markdown.escape(' '.join(value.split())[:600])}"
        for label, value in facts.items()
        if value
    ]
    link = f"\n\n<{about['url']}>" if about.get("url") else ""
    heading = f"**A conversation on {markdown.escape(about['channel'])} needs a person**"
    return f"{heading}\n\n" + "\n".join(lines) + link
