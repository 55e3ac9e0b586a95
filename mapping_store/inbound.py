"""Taking in a channel's message: deduplicate, map, append and move the cursor, all at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from mapping_store import alerts, attachments, cursors, customers, outbox, sessions, tables, threads
from mapping_store.alerts import Alerts
from mapping_store.common import NotFound, Row, new_id, now, upsert
from mapping_store.cursors import Position
from mapping_store.session_log import Log, writing

_HOUR = 3600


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
    per_thread: int | None
    per_sender: int | None
    overall: int | None
    alerts: Alerts


class Skip(NamedTuple):
    channel: str
    message_id: str
    reason: str
    sender: str
    subject: str
    address: Any


_received = tables.received
_on_channel = _received.c.channel == bindparam("channel")
_last_hour = _received.c.received_at > bindparam("since")
_SEEN = select(1).where(_on_channel, _received.c.message_id == bindparam("id"))
_REMEMBER = insert(_received)
_BY_SENDER = select(_received.c.channel, _received.c.session_id).where(
    _received.c.customer_id == bindparam("customer_id"), _last_hour
)
_OVERALL = select(func.count(_received.c.session_id)).where(_on_channel, _last_hour)
_REFRESH = update(tables.conversations).where(tables.conversations.c.session_id == bindparam("id"))


def has_seen(connection: Connection, channel: str, id: str) -> bool:
    return connection.scalar(_SEEN, {"channel": channel, "id": id}) is not None


def accept_customer(
    connection: Connection,
    message: Message,
    customer_id: str,
    intake: Intake,
    position: Position | None,
) -> Outcome:
    cursors.save(connection, position)
    if has_seen(connection, message.channel, message.id):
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
    reason = message.needs_person or _cap_reached(
        connection, message, customer_id, session_id, intake
    )
    if reason and not intake.alerts.reach_person(message.public):
        _turn_away(connection, message, reason, intake.alerts)
        return Outcome.SKIPPED
    session_id = _map(connection, message, customer_id, session_id, intake.agent_id)
    with writing(connection, session_id) as log:
        answered = _append(log, message, customer_id, reason, intake)
    _remember(
        connection, message.channel, message.id, *((customer_id, session_id) if answered else ())
    )
    return Outcome.STORED


def accept_operator(connection: Connection, message: Message, position: Position | None) -> Outcome:
    outcome, session_ids = _claim_for_thread(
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
    outcome, session_ids = _claim_for_thread(connection, channel, id, thread, position)
    for session_id in session_ids:
        with writing(connection, session_id) as log:
            log.give_back()
    return outcome


def skip(
    connection: Connection,
    skipped: Skip,
    to_team: Alerts | None,
    position: Position | None,
    thread: str = "",
) -> bool:
    """Returns whether the message is new."""
    cursors.save(connection, position)
    if has_seen(connection, skipped.channel, skipped.message_id):
        return False
    _remember(connection, skipped.channel, skipped.message_id)
    _record(connection, skipped)
    if to_team:
        about = {"who": skipped.sender, "title": skipped.subject}
        alerts.tell_team(
            connection,
            to_team,
            skipped.message_id,
            skipped.reason,
            skipped.channel,
            skipped.address,
            about,
        )
        _tell_sender(connection, to_team, skipped, thread=thread, cause=skipped.message_id)
    return True


def latest_skipped(connection: Connection, limit: int, before: int | None) -> Sequence[Row]:
    query = select(tables.skipped).order_by(tables.skipped.c.id.desc()).limit(limit)
    if before is not None:
        query = query.where(tables.skipped.c.id < before)
    return connection.execute(query).all()[::-1]


def read_skipped(connection: Connection, id: int) -> Row:
    if row := connection.execute(select(tables.skipped).filter_by(id=id)).first():
        return row
    raise NotFound(f"no skipped message has the id {id}")


def forget_skipped(connection: Connection, id: int) -> None:
    connection.execute(delete(tables.skipped).filter_by(id=id))


def _claim_for_thread(
    connection: Connection, channel: str, id: str, thread: str, position: Position | None
) -> tuple[Outcome, list[str]]:
    cursors.save(connection, position)
    if has_seen(connection, channel, id):
        return Outcome.DUPLICATE, []
    session_ids = [row.session_id for row in threads.conversations(connection, channel, thread)]
    if not session_ids:
        return Outcome.IGNORED, []
    _remember(connection, channel, id)
    return Outcome.STORED, session_ids


def _map(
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
        waiting = "the conversation is with a person"
        alerts.flag(
            connection, intake.alerts, message.id, waiting, message.channel, message.address, log.id
        )
    elif reason:
        _record(connection, _as_skip(message, reason), log.id)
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


def _cap_reached(
    connection: Connection,
    message: Message,
    customer_id: str,
    session_id: str | None,
    intake: Intake,
) -> str | None:
    values = {"channel": message.channel, "customer_id": customer_id, "since": now() - _HOUR}
    theirs = [row for row in connection.execute(_BY_SENDER, values) if row[0] == message.channel]
    overall = 0 if intake.overall is None else connection.scalar(_OVERALL, values) or 0
    for count, cap, where in (
        (sum(row.session_id == session_id for row in theirs), intake.per_thread, "in this thread"),
        (len(theirs), intake.per_sender, "from this sender"),
        (overall, intake.overall, "on this channel"),
    ):
        if cap is not None and count >= cap:
            return f"reply cap reached: {cap} messages an hour {where}"
    return None


def _turn_away(connection: Connection, message: Message, reason: str, words: Alerts) -> None:
    """No person can be reached, so say so; once an hour, or the notices would feed a loop."""
    skipped = _as_skip(message, reason)
    _remember(connection, message.channel, message.id)
    _record(connection, skipped)
    cause = f"{message.thread} {now() // _HOUR}"
    _tell_sender(connection, words, skipped, thread=message.thread, cause=cause)


def _tell_sender(
    connection: Connection, words: Alerts, skipped: Skip, *, thread: str, cause: str
) -> None:
    if not words.flags and (thread or skipped.address is not None):
        outbox.add(
            connection,
            outbox.key_for("not taken", skipped.channel, cause),
            outbox.Kind.NOTICE,
            channel=skipped.channel,
            thread=thread,
            address=skipped.address,
            text=f"{words.not_taken} ({skipped.reason})",
            details={"who": skipped.sender},
        )


def _as_skip(message: Message, reason: str) -> Skip:
    sender = message.identity.removeprefix("unverified:")
    return Skip(message.channel, message.id, reason, sender, message.title or "", message.address)


def _record(connection: Connection, skipped: Skip, session_id: str | None = None) -> None:
    row = skipped._asdict() | {"session_id": session_id, "created_at": now()}
    connection.execute(insert(tables.skipped), row)


def _remember(
    connection: Connection,
    channel: str,
    id: str,
    customer_id: str | None = None,
    session_id: str | None = None,
) -> None:
    row = {"channel": channel, "message_id": id, "customer_id": customer_id}
    connection.execute(_REMEMBER, row | {"session_id": session_id, "received_at": now()})
