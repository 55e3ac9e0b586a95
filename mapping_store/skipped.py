"""Messages that the agent does not answer, each with its reason."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, insert, select

from mapping_store import alerts, cursors, outbox, received, tables
from mapping_store.alerts import Alerts
from mapping_store.common import NotFound, Row, now
from mapping_store.cursors import Position

_table = tables.skipped
_SECONDS_BETWEEN_NOTICES = 3600


class Skip(NamedTuple):
    channel: str
    message_id: str
    reason: str
    sender: str
    subject: str
    address: Any


def add(
    connection: Connection,
    skip: Skip,
    thread: str,
    to_team: Alerts | None,
    position: Position | None,
) -> bool:
    """Returns whether the message is new."""
    cursors.save(connection, position)
    id = skip.message_id
    if received.has_seen(connection, skip.channel, id):
        return False
    received.remember(connection, skip.channel, id)
    record(connection, skip)
    if to_team:
        about = {"who": skip.sender, "title": skip.subject}
        alerts.tell_team(connection, to_team, id, skip.reason, skip.channel, skip.address, about)
        _tell_sender(connection, to_team, skip, thread, cause=id)
    return True


def turn_away(connection: Connection, skip: Skip, thread: str, words: Alerts) -> None:
    """No person can be reached, so say so; once an hour, or the notices would feed a loop."""
    received.remember(connection, skip.channel, skip.message_id)
    record(connection, skip)
    cause = f"{thread} {now() // _SECONDS_BETWEEN_NOTICES}"
    _tell_sender(connection, words, skip, thread, cause)


def record(connection: Connection, skip: Skip, session_id: str | None = None) -> None:
    row = skip._asdict() | {"session_id": session_id, "created_at": now()}
    connection.execute(insert(_table), row)


def latest(connection: Connection, limit: int, before: int | None) -> Sequence[Row]:
    query = select(_table).order_by(_table.c.id.desc()).limit(limit)
    if before is not None:
        query = query.where(_table.c.id < before)
    return connection.execute(query).all()[::-1]


def read(connection: Connection, id: int) -> Row:
    if row := connection.execute(select(_table).filter_by(id=id)).first():
        return row
    raise NotFound(f"no skipped message has the id {id}")


def remove(connection: Connection, id: int) -> None:
    connection.execute(delete(_table).filter_by(id=id))


def _tell_sender(
    connection: Connection, words: Alerts, skip: Skip, thread: str, cause: str
) -> None:
    if not words.flags and (thread or skip.address is not None):
        outbox.add(
            connection,
            outbox.key_for("not taken", skip.channel, cause),
            outbox.Kind.NOTICE,
            channel=skip.channel,
            thread=thread,
            address=skip.address,
            text=f"{words.not_taken} ({skip.reason})",
            details={"who": skip.sender},
        )
