"""From the channel to the server: messages and changes of mode. Each step is safe to repeat."""

from __future__ import annotations

import logging
from dataclasses import asdict, replace
from typing import Any

from mapping_store import attachments, customers, mirrors, remote_turns
from mapping_store.events import Event
from mapping_store.mirrors import Link, Mirror
from mapping_store.remote_turns import Finished
from parlant_core.api.protocol import MAX_TITLE_CHARS
from parlant_core.remote import request_bodies
from parlant_core.remote.context import ChannelContext
from parlant_core.remote.responses import MARK, RemoteEvent
from parlant_core.remote.transport import Refused

logger = logging.getLogger(__name__)

_UNVERIFIED = "the sender is not verified"


async def forward(context: ChannelContext, mirror: Mirror) -> None:
    """One step towards the server having every message."""
    batch = request_bodies.next_batch(mirror.unsent)
    skipping = replace(mirror, link=replace(mirror.link, sent=batch[-1].offset + 1))
    try:
        if not mirror.link.id:
            await _open(context, mirror)
        elif _must_not_be_answered(context, mirror):
            await _turn_away(context, skipping)
        else:
            await _post(context, mirror, batch)
    except Refused as error:
        logger.error("A message on %s was not passed on: %s", context.binding.name, error)
        failure = context.failure(mirror.conversation, str(error))
        await context.database.run(remote_turns.give_up, skipping, failure, context.binding.alerts)


async def agree_on_mode(context: ChannelContext, mirror: Mirror) -> bool:
    """Pass on a takeover or a giving back. Returns whether there was one."""
    link, trace_id = mirror.link, mirror.session.open_trace
    assert link.id
    unasked = trace_id and trace_id != link.asked
    if mirror.mode == link.mode and not unasked:
        return False
    if mirror.mode == "manual":
        await _save(context, mirror, await _silence(context, link))
        return True
    if _must_not_be_answered(context, mirror):
        await _turn_away(context, mirror)
        return True
    if link.to_our_server or link.mode == "manual":
        await context.client.update(link.id, mode="auto")
    await _save(context, mirror, replace(link, mode="auto", asked=trace_id))
    # After the save: a request that is lost shows as a stall, one that is repeated as two replies.
    if unasked and not link.to_our_server:
        await context.client.request_turn(link.id)
    return True


async def retract(context: ChannelContext, mirror: Mirror) -> None:
    """Neither the agent nor a colleague may believe that the customer got a withdrawn reply."""
    assert mirror.link.id
    for reply in mirror.withdrawn:
        await context.client.retract(mirror.link.id, reply.meta["remote_trace"])
        await context.database.run(mirrors.note_retracted, reply)


async def ensure_customer(context: ChannelContext, mirror: Mirror) -> None:
    customer = await context.database.run(customers.read, mirror.session.customer_id)
    await context.client.ensure_customer(customer.id, customer.name)


async def _open(context: ChannelContext, mirror: Mirror) -> None:
    """A crash before the save leaves the server an empty session, and nothing worse."""
    session, where = mirror.session, mirror.conversation
    await ensure_customer(context, mirror)
    described = _description(context, mirror)
    body = {
        "customer_id": session.customer_id,
        "title": session.title and session.title[:MAX_TITLE_CHARS],
        "metadata": {"channel": where.channel, "verified": where.verified, "public": where.public},
    }
    id, store = await context.client.create_session(body | described)
    await _save(context, mirror, Link(id, store, described, sent=mirror.link.sent))


def _is_unguarded(context: ChannelContext, mirror: Mirror) -> bool:
    """Stock Parlant would offer an unverified sender every tool."""
    return not (
        mirror.link.to_our_server or mirror.conversation.verified or context.answer_unverified
    )


def _must_not_be_answered(context: ChannelContext, mirror: Mirror) -> bool:
    return _is_unguarded(context, mirror) and bool(mirror.session.open_trace)


async def _turn_away(context: ChannelContext, skipping: Mirror) -> None:
    logger.warning(
        "A message on %s goes unanswered: %s, and stock Parlant cannot withhold tools. "
        "Pass answer_unverified=True to add_channel if every tool is safe for anyone.",
        context.binding.name,
        _UNVERIFIED,
    )
    alerts = context.binding.alerts
    if alerts.reach_person(skipping.conversation.public):
        await context.database.run(remote_turns.hand_off, skipping.session.id, _UNVERIFIED, alerts)
    else:
        refusal = Finished(0, "error", f"{alerts.not_taken} ({_UNVERIFIED})", is_notice=True)
        await context.database.run(remote_turns.give_up, skipping, refusal, alerts)


async def _post(context: ChannelContext, mirror: Mirror, batch: list[Event]) -> None:
    link = mirror.link
    assert link.id
    if (described := _description(context, mirror)) != link.described:
        await context.client.update(link.id, **described)
    # Even if the thread has been given back since: what a colleague answered needs no turn.
    taken_over = any(event.source != "customer" for event in mirror.unsent)
    newly_manual = (mirror.mode, link.mode) == ("manual", "auto")
    # An unguarded session may have been given back there since we last looked.
    if taken_over or newly_manual or _is_unguarded(context, mirror):
        link = await _silence(context, link)
    posted = await _post_once(context, link, batch)
    if (end := posted.offset) < link.read:
        logger.warning("The server's session %s has lost its latest events", link.id)
        link = replace(link, read=end, unfinished_from=end, muted_below=min(link.muted_below, end))
    # A post that turns out to have been made already may cover less than this batch.
    sent = posted.metadata[MARK]["upto"]
    starts_turn = link.mode == "auto" and sent > mirror.unsent[-1].offset
    asked = mirror.session.open_trace if starts_turn else link.asked
    link = replace(link, described=described, sent=sent, posted=posted.offset, asked=asked)
    await _save(context, mirror, link)


async def _post_once(context: ChannelContext, link: Link, batch: list[Event]) -> RemoteEvent:
    assert link.id
    client, key = context.client, batch[0].id
    if link.to_our_server:
        uploaded = []
        for file in request_bodies.files_of(batch):
            stored = await context.database.run(attachments.read, batch[0].session_id, file["id"])
            uploaded.append(await client.upload(link.id, stored))
        return await client.post(link.id, request_bodies.for_our_server(batch, uploaded), key)
    for event in await client.events(link.id, link.posted + 1):
        if event.metadata.get(MARK, {}).get("key") == key:
            return event
    return await client.post(link.id, request_bodies.for_stock_parlant(batch), key)


async def _silence(context: ChannelContext, link: Link) -> Link:
    """Put the remote session in manual mode, and disown what its agent has begun to say."""
    assert link.id
    await context.client.update(link.id, mode="manual")
    unread = await context.client.events(link.id, link.read)
    for event in unread if link.to_our_server else ():
        if (event.kind, event.source) == ("message", "ai_agent"):
            await context.client.retract(link.id, event.trace_id)
    end = unread[-1].offset + 1 if unread else link.read
    return replace(link, mode="manual", asked=None, muted_below=end)


def _description(context: ChannelContext, mirror: Mirror) -> dict[str, Any]:
    audience = replace(context.audience(mirror.conversation), live=False)
    return {"agent_id": mirror.session.agent_id, "audience": asdict(audience)}


async def _save(context: ChannelContext, mirror: Mirror, link: Link) -> None:
    await context.database.run(mirrors.save, mirror.session.id, link)
