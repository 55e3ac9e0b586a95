"""One step towards making a channel show what an outbox entry says, and what its errors mean."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Awaitable
from contextlib import suppress
from typing import TypeVar

from mapping_store import Database, alerts, attachments, outbox
from mapping_store.common import Row
from mapping_store.outbox import Kind, State
from parlant_core.channels.binding import Binding
from parlant_core.channels.capabilities import Edits, FindsSent, Flags, Repeats
from parlant_core.channels.contract import Receipt, Rejected, Reply, RetryLater
from parlant_core.channels.parts import Part, plan
from parlant_core.files import File
from parlant_core.tasks import being_cancelled
from parlant_core.text import storable

logger = logging.getLogger(__name__)
T = TypeVar("T")

_CALL_TIMEOUT_SECONDS = 60
# A platform's history can lag behind a send, and a look that comes too early causes a duplicate.
_HISTORY_LAG_SECONDS = 2
_MAX_UNKNOWN_OUTCOMES = 8


class Courier:
    def __init__(self, database: Database, binding: Binding) -> None:
        self._database = database
        self._binding = binding
        self._channel = binding.channel

    async def step(self, entry: Row, text: str) -> bool:
        """Make one call that brings the channel closer to `text`. False once none is needed."""
        if entry.kind == Kind.FLAG:
            if isinstance(self._channel, Flags):
                await _in_time(self._channel.flag(entry.address, entry.text))
            return False
        if entry.in_flight:
            await self._resolve_unknown(entry)
            return True
        wanted = plan(self._binding, entry, text)
        if isinstance(self._channel, Edits) and await self._revise(self._channel, entry, wanted):
            return True
        if len(entry.sent) < len(wanted):
            await self._send(entry, wanted[len(entry.sent)])
            return True
        return False

    async def give_up(self, entry: Row, state: State, error: str) -> None:
        logger.error("A %s on %s is %s: %s", entry.kind, entry.channel, state, error)
        await self._database.run(
            alerts.give_up, self._binding.alerts, entry, state, storable(error)
        )

    async def _send(self, entry: Row, part: Part) -> None:
        claimed = await self._database.run(outbox.claim, entry.key, part)
        if not claimed:
            return
        reply = await self._reply(claimed, part, claimed.sends)
        try:
            receipt = await _in_time(self._channel.send(reply))
        except RetryLater as error:
            await self._database.run(outbox.release, claimed, error=storable(str(error)))
            raise
        except Rejected:
            raise
        except Exception as error:
            reason = storable(f"{type(error).__name__}: {error}")
            logger.warning("The outcome of a send on %s is unknown: %s", entry.channel, reason)
            await self._database.run(outbox.change, entry.key, error=reason)
            return
        await self._confirm(claimed, receipt)

    async def _resolve_unknown(self, entry: Row) -> None:
        """The part in flight may be out: its send failed in some unclear way, or we crashed."""
        channel = self._channel
        repeats = channel.max_repeats if isinstance(channel, Repeats) else 0
        if isinstance(channel, FindsSent):
            await asyncio.sleep(_HISTORY_LAG_SECONDS)
            reply = await self._reply(entry, entry.in_flight, entry.sends)
            if receipt := await _in_time(channel.find_sent(reply)):
                await self._confirm(entry, receipt)
                return
            repeats = max(repeats, _MAX_UNKNOWN_OUTCOMES)
        if entry.unknowns >= repeats:
            await self.give_up(entry, State.PARKED, entry.error or "interrupted while sending")
            return
        await self._database.run(outbox.release, entry, unknowns=entry.unknowns + 1)
        raise RetryLater(reason="repeating a send whose outcome is unknown")

    async def _revise(self, channel: Edits, entry: Row, wanted: list[Part]) -> bool:
        """Edit or delete one part of a draft that no longer says the right thing."""
        sent = list(entry.sent)
        for index, part in enumerate(sent):
            target = wanted[index] if index < len(wanted) else None
            if target and (target["text"], target["files"]) == (part["text"], part["files"]):
                continue
            try:
                if target and not target["files"]:
                    await _in_time(
                        channel.edit(part["id"], await self._reply(entry, target, index))
                    )
                    sent[index] = part | target
                else:
                    await _in_time(channel.delete(sent.pop()["id"], entry.address))
            except Rejected as error:
                # Someone removed the draft, say. Send the text afresh from this part on.
                logger.warning("A draft on %s cannot be changed: %s", entry.channel, error)
                sent = await self._abandon(channel, entry, sent, index)
            await self._database.run(outbox.change, entry.key, sent=sent)
            return True
        return False

    async def _abandon(
        self, channel: Edits, entry: Row, sent: list[Part], start: int
    ) -> list[Part]:
        for part in sent[start:]:
            with suppress(Rejected):
                await _in_time(channel.delete(part["id"], entry.address))
        return sent[:start]

    async def _confirm(self, entry: Row, receipt: Receipt | None) -> None:
        receipt = receipt or Receipt()
        links = [*map(storable, receipt.links)]
        await self._database.run(outbox.confirm, entry, receipt.id, links)

    async def _reply(self, entry: Row, part: Part, number: int) -> Reply:
        files = []
        for id in part["files"]:
            row = await self._database.run(attachments.read, entry.session_id, id)
            files.append(File(row.filename, row.content, row.media_type))
        return Reply(
            address=entry.address,
            text=part["text"],
            key=f"{entry.key}{number}",
            thread="" if entry.kind == Kind.ALERT else entry.thread,
            attachments=files,
            operator=entry.details.get("operator"),
            first_tried_at=entry.first_tried_at or entry.created_at,
        )


async def _in_time(call: Awaitable[T]) -> T:
    try:
        async with asyncio.timeout(_CALL_TIMEOUT_SECONDS):
            return await call
    except asyncio.CancelledError:
        if being_cancelled():
            raise
        raise ConnectionError("the channel's own call was cancelled") from None
