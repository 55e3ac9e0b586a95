"""Everything a turn says: whole messages, preambles, and a reply that is still growing."""

from __future__ import annotations

import time
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from mapping_store import turns
from mapping_store.events import Event
from mapping_store.turns import NewMessage
from parlant_core.engine.hooks import notify
from parlant_core.text import storable

if TYPE_CHECKING:
    from parlant_core.engine.context import EngineContext

_LOG_WRITE_SECONDS = 0.1


class Speaker:
    def __init__(self, context: EngineContext) -> None:
        self._context = context
        self.messages: list[NewMessage] = []
        """Committed together with the final status."""
        self._chunks: list[str] = []
        self._stream_offset: int | None = None
        self._written_at = 0.0

    def say(self, text: str, *, notice: bool = False) -> None:
        self.messages.append(NewMessage(self._data(text), {"notice": True} if notice else {}))

    def reply(self, text: str) -> None:
        """Say the model's final text, completing the streamed event if there is one."""
        if self._stream_offset is None:
            self.say(text)
            return
        data = self._data(text) | {"chunks": [*self._grow(storable(text)), None]}
        self.messages.append(NewMessage(data, offset=self._stream_offset))

    def attach(self, references: list[dict[str, Any]]) -> None:
        if references and self.messages:
            first = self.messages[0]
            self.messages[0] = replace(first, data=first.data | {"attachments": references})

    async def aside(self, text: str) -> Event | None:
        """Say something at once, ahead of the reply. None if the turn is over."""
        return await self.emit("message", self._data(text), {"preamble": True})

    async def stream(self, text: str) -> None:
        text = storable(text).strip()
        if not text:
            return
        await notify(self._context.hooks.on_message_updated, self._context, text)
        if time.monotonic() - self._written_at < _LOG_WRITE_SECONDS:
            return
        self._written_at = time.monotonic()
        data = self._data(text) | {"chunks": self._grow(text)}
        if self._stream_offset is not None:
            await self.emit("message", data, offset=self._stream_offset)
            return
        await self.emit("status", {"status": "typing", "data": {}})
        event = await self.emit("message", data)
        self._stream_offset = event.offset if event else None

    async def retract_stream(self) -> None:
        if self._stream_offset is not None:
            await self.emit("message", None, offset=self._stream_offset)
        self._stream_offset, self._chunks, self._written_at = None, [], 0.0

    async def emit(
        self, kind: str, data: Any, meta: dict[str, Any] | None = None, offset: int | None = None
    ) -> Event | None:
        context = self._context
        return await context.services.database.run(
            turns.emit, context.session.id, context.tracer.trace_id, kind, data, meta, offset
        )

    def _grow(self, text: str) -> list[str]:
        so_far = "".join(self._chunks)
        if not text.startswith(so_far):
            self._chunks = [text]
        elif text != so_far:
            self._chunks = [*self._chunks, text[len(so_far) :]]
        return self._chunks

    def _data(self, text: str) -> dict[str, Any]:
        id = self._context.session.agent_id
        agent = self._context.services.agents.get(id)
        participant = {"id": id, "display_name": agent.name if agent else id}
        return {"message": storable(text), "participant": participant}
