"""A mirror's unsent messages as the event to post."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from mapping_store.events import Event
from parlant_core.api.protocol import MAX_NAME_CHARS
from parlant_core.limits import MAX_MESSAGE_CHARS
from parlant_core.remote.responses import MARK

_BETWEEN = "\n\n"


def next_batch(unsent: Sequence[Event]) -> list[Event]:
    """A customer's burst goes as one message, so that it starts one turn."""
    batch, size = [unsent[0]], len(unsent[0].data["message"])
    for event in unsent[1:]:
        size += len(_BETWEEN) + len(event.data["message"])
        if not event.source == batch[0].source == "customer" or size > MAX_MESSAGE_CHARS:
            break
        batch.append(event)
    return batch


def files_of(batch: Sequence[Event]) -> list[dict[str, Any]]:
    return [file for event in batch for file in event.data.get("attachments", ())]


def for_our_server(batch: Sequence[Event], uploaded: Sequence[str]) -> dict[str, Any]:
    body = _body(batch, _text(batch), has_files=bool(uploaded))
    context = batch[0].data.get("context", "")
    return body | {"context": context, "attachments": [{"id": id} for id in uploaded]}


def for_stock_parlant(batch: Sequence[Event]) -> dict[str, Any]:
    """It takes nothing but text, so the context and the files' names go into that."""
    parts = [_text(batch), *(f"[Attached: {_quoted(f['filename'])}]" for f in files_of(batch))]
    if context := batch[0].data.get("context"):
        parts.insert(0, f"[Earlier in this thread, for context: {_quoted(context)}]")
    return _body(batch, _BETWEEN.join(filter(None, parts)), has_files=False)


def _body(batch: Sequence[Event], text: str, *, has_files: bool) -> dict[str, Any]:
    first = batch[0]
    body = {
        "kind": "message",
        "source": first.source,
        "message": text if text.strip() or has_files else "[An empty message]",
        "metadata": {MARK: {"key": first.id, "upto": batch[-1].offset + 1}},
    }
    if first.source != "customer":
        name = first.data["participant"]["display_name"]
        body["participant"] = {"display_name": name[:MAX_NAME_CHARS]}
    return body


def _text(batch: Sequence[Event]) -> str:
    return _BETWEEN.join(filter(None, (event.data["message"] for event in batch)))


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
