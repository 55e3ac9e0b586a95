"""One step towards making a channel show what an outbox entry says, and what its errors mean."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from mapping_store import Database, attachments, outbox, sending
from mapping_store.common import Row
from mapping_store.outbox import Kind, State
from parlant_core.backoff import insist
from parlant_core.channels.binding import Binding
from parlant_core.channels.capabilities import (
    Edits,
    FindsSent,
    Flags,
    MarksPointOfNoReturn,
    Repeats,
)
from parlant_core.channels.contract import Receipt, Rejected, Reply, RetryLater
from parlant_core.channels.parts import Part, plan
from parlant_core.files import File
from parlant_core.tasks import being_cancelled
from parlant_core.text import as_key, storable

logger = logging.getLogger(__name__)
T = TypeVar("T")

_CALL_TIMEOUT_SECONDS = 60
# A platform's history can lag behind a send, and a look that comes too early causes a duplicate.
_HISTORY_LAG_SECONDS = 2
_MAX_UNKNOWN_OUTCOMES = 8


class Sender:
    def __init__(self, database: Database, binding: Binding) -> None:
        self._database = database
        self._binding = binding
        self._channel = binding.channel

    async def step(self, entry: Row) -> None:
        """Make one call that brings the channel closer to the entry, or else close the entry."""
        channel = self._channel
        if entry.in_flight:
            return await self._resolve_unknown(entry)
        if entry.kind == Kind.FLAG and isinstance(channel, Flags):
            await _in_time(channel.flag(entry.address, entry.text))
        wanted = [] if entry.kind == Kind.FLAG else plan(self._binding, entry)
        if isinstance(channel, Edits) and await self._revise(channel, entry, wanted):
            return None
        finished, left = entry.state != State.DRAFT, wanted[len(entry.sent) :]
        if left:
            # A key always stands for the same text, though a draft may have grown since.
            part = entry.to_repeat or left[0]
            await self._send(entry, part, is_last=finished and left == [part])
        elif finished:
            await self._database.run(sending.finish, entry)
        return None

    async def give_up(self, entry: Row, state: State, error: str) -> None:
        logger.error("A %s on %s is %s: %s", entry.kind, entry.channel, state, error)
        await self._database.run(
            sending.give_up, self._binding.alerts, entry, state, storable(error)
        )

    async def _send(self, entry: Row, part: Part, *, is_last: bool) -> None:
        database, channel, claimed = self._database, self._channel, False

        async def claim() -> None:
            nonlocal claimed
            claimed = claimed or await database.run(sending.claim, entry, part)
            if not claimed:
                raise RetryLater(0, "the message was withdrawn")
            if not database.leases.are_valid():
                raise RetryLater(reason="this process may no longer be the channel's sender")

        reply = await self._reply(entry, part, entry.sends)
        try:
            if isinstance(channel, MarksPointOfNoReturn) and channel.marks_point_of_no_return:
                reply = replace(reply, point_of_no_return=claim)
            else:
                await claim()
            receipt = await _in_time(channel.send(reply))
        except Rejected:
            raise
        except Exception as error:
            certain = isinstance(error, RetryLater)
            reason = describe(error)
            if certain and claimed:
                await insist(lambda: database.run(sending.release, entry))
            if certain or not claimed:
                raise
            await database.run(outbox.change, entry.key, error=reason)
            logger.warning("The outcome of a send on %s is unknown: %s", entry.channel, reason)
        else:
            await self._confirm(entry, part, receipt, is_last=is_last)

    async def _resolve_unknown(self, entry: Row) -> None:
        """The part in flight may be out: its send failed in some unclear way, or we crashed."""
        channel = self._channel
        repeats = channel.max_repeats if isinstance(channel, Repeats) else 0
        if isinstance(channel, FindsSent):
            await asyncio.sleep(_HISTORY_LAG_SECONDS)
            reply = await self._reply(entry, entry.in_flight, entry.sends)
            try:
                receipt = await _in_time(channel.find_sent(reply))
            except Rejected as error:
                await self.give_up(entry, State.PARKED, f"it cannot be looked up: {error}")
                return
            if receipt:
                await self._confirm(entry, entry.in_flight, receipt, is_last=False)
                return
            repeats = max(repeats, _MAX_UNKNOWN_OUTCOMES)
        if entry.unknowns >= repeats:
            await self.give_up(entry, State.PARKED, entry.error or "interrupted while sending")
            return
        await self._database.run(
            sending.release, entry, unknowns=entry.unknowns + 1, to_repeat=entry.in_flight
        )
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

    async def _confirm(
        self, entry: Row, part: Part, receipt: Receipt | None, *, is_last: bool
    ) -> None:
        id, links = (receipt.id, [*map(as_key, receipt.links)]) if receipt else ("", [])
        # Giving up here would turn a known outcome into an unknown one.
        await insist(lambda: self._database.run(sending.confirm, entry, part, id, links, is_last))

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
            first_tried_at=entry.first_tried_at or time.time(),
        )


def describe(error: BaseException) -> str:
    return storable(
        str(error) if isinstance(error, RetryLater) else f"{type(error).__name__}: {error}"
    )


async def _in_time(call: Awaitable[T]) -> T:
    try:
        async with asyncio.timeout(_CALL_TIMEOUT_SECONDS):
            return await call
    except asyncio.CancelledError:
        if being_cancelled():
            raise
        raise ConnectionError("the channel's own call was cancelled") from None
