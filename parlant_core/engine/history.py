"""The session's log as a model reads it."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any

from mapping_store import attachments
from mapping_store.events import Event
from parlant_core.engine.context import EngineContext
from parlant_core.engine.prompts import prefix, quoted
from parlant_core.files import File
from parlant_core.models.chat import ChatMessage, ToolCall

_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_MAX_IMAGES = 4
_MAX_IMAGE_BYTES = 3_750_000  # 5 MB once encoded, the lowest of the providers' limits
_FLAGGED = "[This message was withheld by moderation. Decline it politely.]"
_OWN_VOICE = ("ai_agent", "human_agent_on_behalf_of_ai_agent")


async def chat_history(context: EngineContext) -> list[ChatMessage]:
    framing = prefix(context.agent)
    images = await _images(context)
    messages = []
    if summary := context.snapshot.session.state.get("summary"):
        messages.append(
            ChatMessage("user", framing.note(f"Earlier, in summary: {quoted(summary)}"))
        )
    for event in context.history:
        if event.kind == "tool":
            for call in _calls(context, event):
                # Mistral takes only ids of nine letters and digits.
                made = [ToolCall(call["tool_id"], call["arguments"], f"c{event.offset:08d}")]
                messages.append(ChatMessage("assistant", "", made))
                messages.append(ChatMessage("tool", result_text(call["result"]), made))
        elif event.source == "customer":
            text = framing.defused(_customer_text(event))
            messages.append(ChatMessage("user", text, images=images.get(event.offset, ())))
        elif event.source in _OWN_VOICE:
            messages.append(ChatMessage("assistant", event.data["message"]))
        else:
            messages.append(ChatMessage("user", framing.note(_line(event))))
    # Providers want a conversation to open with the user, and to have something to answer.
    if not messages or messages[0].role != "user":
        messages.insert(0, ChatMessage("user", framing.note("The conversation begins.")))
    if messages[-1].role == "assistant":
        messages.append(ChatMessage("user", framing.note("The customer has not written since.")))
    return messages


def transcript(context: EngineContext, events: Sequence[Event] | None = None) -> str:
    """The conversation as one text, for a model that judges it and takes no part in it."""
    summary = context.snapshot.session.state.get("summary")
    lines = [f"Summary of what came before: {quoted(summary)}"] if summary else []
    for event in context.history if events is None else events:
        if event.kind == "tool":
            lines += [_call_line(call) for call in _calls(context, event)]
        else:
            lines.append(_line(event))
    if events is None:
        lines += map(_call_line, context.calls_made)
    return "\n".join(lines)


def shown_length(context: EngineContext, event: Event) -> int:
    """About how many characters of a prompt the event takes."""
    if event.kind == "tool":
        return sum(len(_call_line(call)) for call in _calls(context, event))
    return len(event.data["message"])


def _call_line(call: dict[str, Any]) -> str:
    arguments = json.dumps(call["arguments"], ensure_ascii=False)
    return f"Tool {call['tool_id']}({arguments}) returned {result_text(call['result'])}"


def result_text(result: dict[str, Any]) -> str:
    if "error" in result:
        return json.dumps({"error": result["error"]}, ensure_ascii=False)
    shown = result["data"]
    if files := result.get("attachments"):
        shown = {"result": shown, "attached_to_your_reply": [file["filename"] for file in files]}
    return json.dumps(shown, ensure_ascii=False)


def _calls(context: EngineContext, event: Event) -> Iterator[dict[str, Any]]:
    since = context.snapshot.session.unanswered_from
    for call in event.data["tool_calls"]:
        short_lived = call["result"].get("control", {}).get("lifespan") == "response"
        if short_lived and (since is None or event.offset < since):
            call = call | {"result": {"data": "(no longer available; call again if needed)"}}
        yield call


def _line(event: Event) -> str:
    if event.source == "customer":
        return f"Customer: {quoted(_customer_text(event))}"
    name = event.data["participant"]["display_name"]
    speakers = {
        "human_agent": f"A human colleague, {quoted(name)}, told the customer",
        "system": "System",
    }
    text = event.data["message"] + _file_notes(event)
    return f"{speakers.get(event.source, 'Agent')}: {quoted(text)}"


def _customer_text(event: Event) -> str:
    if event.data.get("flagged"):
        return _FLAGGED
    text: str = (event.data["message"] + _file_notes(event)).strip() or "[An empty message]"
    if earlier := event.data.get("context"):
        return f"[Earlier in this thread, for context: {quoted(earlier)}]\n\n{text}"
    return text


def _file_notes(event: Event) -> str:
    return "".join(
        f"\n[Attached: {quoted((file.get('caption') or file.get('filename') or 'a file')[:200])}]"
        for file in event.data.get("attachments", ())
    )


async def _images(context: EngineContext) -> dict[int, list[File]]:
    recent = [
        (event.offset, file)
        for event in context.history
        if event.source == "customer" and not event.data.get("flagged")
        for file in event.data.get("attachments", ())
        if file.get("id")
        and file["media_type"] in _IMAGE_TYPES
        and file["size"] <= _MAX_IMAGE_BYTES
    ]
    images: dict[int, list[File]] = {}
    for offset, file in recent[-_MAX_IMAGES:]:
        row = await context.services.database.run(attachments.read, context.session.id, file["id"])
        images.setdefault(offset, []).append(File(row.filename, row.content, row.media_type))
    return images
