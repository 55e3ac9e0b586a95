"""Taking in a channel's message: deduplicate, map, append and move the cursor, all at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, bindparam, insert, update

from mapping_store import (
    alerts,
    attachments,
    cursors,
    customers,
    outbox,
    received,
    sessions,
    skipped,
    tables,
    threads,
)
from mapping_store.alerts import Alerts
from mapping_store.common import new_id, now, upsert
from mapping_store.cursors import Position
from mapping_store.session_log import Log, writing

_REFRESH = update(tables.conversations).where(tables.conversations.c.session_id == bindparam("id"))


class Outcome(StrEnum):
    STORED = "stored"
    DUPLICATE = "duplicate"
    IGNORED = "ignored"
    """It was not for the agent, and no session in the thread is concerned."""
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Message:
    channel: str
    id: str
    thread: str
    identity: str
    name: str
    verified: bool
    text: str
    files: Sequence[attachments.NewFile]
    address: Any
    public: bool
    addressed: bool
    title: str | None
    context: str
    links: Sequence[str]
    url: str | None
    needs_person: str | None


@dataclass(frozen=True)
class Intake:
    """How one channel's messages are to be treated."""

    agent_id: str
    settle_seconds: float
    caps: received.Caps
    alerts: Alerts


def accept_customer(
    connection: Connection,
    message: Message,
    customer_id: str,
    intake: Intake,
    position: Position | None,
) -> Outcome:
    cursors.save(connection, position)
    if received.has_seen(connection, message.channel, message.id):
        return Outcome.DUPLICATE
    present = threads.conversations(connection, message.channel, message.thread)
    session_id = next((row.session_id for row in present if row.customer_id == customer_id), None)
    # Their customer id may have changed in mid-thread, which must not make them a bystander.
    if not (
        session_id
        or message.addressed
        or threads.has_session(connection, message.channel, message.thread, message.identity)
    ):
        return Outcome.IGNORED
    reason = message.needs_person or received.cap_reached(
        connection, intake.caps, message.channel, customer_id, session_id
    )
    if reason and not intake.alerts.reach_person(message.public):
        skipped.turn_away(connection, _as_skip(message, reason), message.thread, intake.alerts)
        return Outcome.SKIPPED
    session_id = _session_for(connection, message, customer_id, session_id, intake.agent_id)
    with writing(connection, session_id) as log:
        answered = _append(log, message, customer_id, reason, intake)
    received.remember(
        connection, message.channel, message.id, *((customer_id, session_id) if answered else ())
    )
    return Outcome.STORED


def accept_operator(connection: Connection, message: Message, position: Position | None) -> Outcome:
    outcome, session_ids = _receive_once(
        connection, message.channel, message.id, message.thread, position
    )
    # Even with no session yet, so that an answer to a colleague's mail can be recognised.
    threads.link(connection, message.channel, message.thread, message.links)
    for session_id in session_ids:
        with writing(connection, session_id) as log:
            log.take_over()
            data = _message_data(log, message, message.identity)
            log.append("message", "human_agent", new_id(), data, {"channel": message.channel})
    return outcome


def give_back(
    connection: Connection, channel: str, id: str, thread: str, position: Position | None
) -> Outcome:
    outcome, session_ids = _receive_once(connection, channel, id, thread, position)
    for session_id in session_ids:
        with writing(connection, session_id) as log:
            log.give_back()
    return outcome


def _receive_once(
    connection: Connection, channel: str, id: str, thread: str, position: Position | None
) -> tuple[Outcome, list[str]]:
    cursors.save(connection, position)
    if received.has_seen(connection, channel, id):
        return Outcome.DUPLICATE, []
    session_ids = [row.session_id for row in threads.conversations(connection, channel, thread)]
    if not session_ids:
        return Outcome.IGNORED, []
    received.remember(connection, channel, id)
    return Outcome.STORED, session_ids


def _session_for(
    connection: Connection,
    message: Message,
    customer_id: str,
    session_id: str | None,
    agent_id: str,
) -> str:
    threads.link(connection, message.channel, message.thread, message.links)
    latest = {"address": message.address, "public": message.public, "active_at": now()}
    if session_id:
        connection.execute(_REFRESH, latest | {"id": session_id})
        return session_id
    customers.ensure(connection, customer_id, message.name)
    identity = {"channel": message.channel, "identity": message.identity}
    upsert(connection, tables.identities, identity, customer_id=customer_id)
    session = sessions.create(
        connection, agent_id, customer_id, title=message.title, channel=message.channel
    )
    mapping = {
        "session_id": session.id,
        "channel": message.channel,
        "thread": message.thread,
        "customer_id": customer_id,
        "verified": message.verified,
        "url": message.url,
    }
    connection.execute(insert(tables.conversations), mapping | latest)
    return str(session.id)


def _append(
    log: Log, message: Message, customer_id: str, reason: str | None, intake: Intake
) -> bool:
    """Returns whether the agent will answer."""
    connection = log.connection
    data = _message_data(log, message, customer_id)
    if message.context and not log["next_offset"]:
        data["context"] = message.context
    log.set(agent_id=intake.agent_id)
    with_a_person = log["mode"] == "manual" and not log["resumes_on_message"]
    if reason:
        log.hand_off()
    event = log.customer_message(
        data, meta={"channel": message.channel}, settle_seconds=intake.settle_seconds
    )
    if with_a_person:
        alerts.flag_for_person(
            connection, intake.alerts, message.id, message.channel, message.address, log.id
        )
    elif reason:
        skipped.record(connection, _as_skip(message, reason), log.id)
        alerts.about_session(connection, intake.alerts, message.id, reason, log.id)
        if not intake.alerts.flags:
            outbox.add_for_event(
                connection, outbox.Kind.NOTICE, event, intake.alerts.handed_off, {}
            )
    return not (with_a_person or reason)


def _message_data(log: Log, message: Message, author_id: str) -> dict[str, Any]:
    data: dict[str, Any] = {
        "message": message.text,
        "participant": {"id": author_id, "display_name": message.name},
    }
    if message.files:
        data["attachments"] = attachments.add(log.connection, log.id, message.files)
    return data


def _as_skip(message: Message, reason: str) -> skipped.Skip:
    sender = message.identity.removeprefix("unverified:")
    return skipped.Skip(
        message.channel, message.id, reason, sender, message.title or "", message.address
    )
