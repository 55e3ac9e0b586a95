"""From the server to the channel: finished turns, operators' messages and changes of mode."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import replace

from mapping_store import remote_turns
from mapping_store.attachments import NewFile, text_with_links
from mapping_store.mirrors import Link, Mirror
from mapping_store.remote_turns import Finished, News, OperatorMessage
from parlant_core.remote.context import ChannelContext
from parlant_core.remote.responses import RemoteEvent
from parlant_core.remote.turns import EndedTurn, scan
from parlant_core.text import storable

logger = logging.getLogger(__name__)

_NO_TURN = "the server has no turn for the message"


async def pull(context: ChannelContext, mirror: Mirror, *, check_mode: bool) -> bool:
    """Returns whether the mirror is now up to date."""
    link = mirror.link
    assert link.id
    # The mode first: read after the log, it could show a handoff whose reply the log lacked.
    mode = await context.client.mode(link.id) if check_mode else link.mode
    stretch = scan(await context.client.events(link.id, link.unfinished_from), link)
    # A turn's progress on our server is not worth a write: the turn is read again when it ends.
    progressed = stretch.read > link.read and not (link.to_our_server and stretch.turn_running)
    # Our server logs a turn as soon as it owes one, so none in the log means that none will come.
    idle = link.to_our_server and not stretch.turn_running
    in_vain = idle and link.asked and mirror.session.open_trace
    if not (stretch.items or progressed or mode != link.mode or in_vain):
        return True
    news = News(
        [
            await _finished(context, mirror, item)
            if isinstance(item, EndedTurn)
            else await _operator(context, link, item)
            for item in stretch.items
        ],
        stretch.read,
        stretch.unfinished_from,
        stretch.turn_running,
        mode if mode != link.mode else None,
        context.failure(mirror.conversation, _NO_TURN) if idle and check_mode else None,
    )
    updated = await context.database.run(remote_turns.take_in, mirror, news, context.binding.alerts)
    if updated is None or (idle and updated.asked and not check_mode):
        return False
    # After a handoff that we have only just read of, the session may have been given back.
    return updated.mode == mode


async def _finished(context: ChannelContext, mirror: Mirror, turn: EndedTurn) -> Finished:
    link = mirror.link
    assert link.id
    texts = [storable(message.data.get("message") or "") for message in turn.messages]
    text = "\n\n".join(filter(None, texts))
    if not link.to_our_server:
        if turn.status != "error":
            return Finished(turn.offset, turn.status, text)
        logger.warning("A turn of the server's session %s failed; its log has the cause", link.id)
        failure = context.failure(mirror.conversation, "the server reported an error", turn.offset)
        return replace(failure, text=f"{text}\n\n{failure.text}".strip())
    files = await _files(context, link, turn.messages)
    is_notice = all(message.metadata.get("notice") for message in turn.messages)
    handoff = turn.details.get("handoff")
    return Finished(turn.offset, turn.status, text, files, handoff, is_notice, turn.trace_id)


async def _operator(context: ChannelContext, link: Link, event: RemoteEvent) -> OperatorMessage:
    name = event.data["participant"]["display_name"] if event.source == "human_agent" else None
    files = await _files(context, link, [event])
    return OperatorMessage(storable(text_with_links(event.data)), name and storable(name), files)


async def _files(
    context: ChannelContext, link: Link, messages: Sequence[RemoteEvent]
) -> list[NewFile]:
    assert link.id
    return [
        (file["filename"], file["media_type"], await context.client.download(link.id, file["id"]))
        for message in messages
        for file in message.data.get("attachments", ())
        if file.get("id")
    ]
