"""The outbox worker's side: what to send next, and its record before and after each send."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, select

from mapping_store import alerts, outbox, replies, tables, threads
from mapping_store.alerts import Alerts
from mapping_store.common import Row, now
from mapping_store.outbox import Kind, State
from mapping_store.signals import Topic, signal

_table = tables.outbox
_is_open = _table.c.closed_at.is_(None)
_HEAD = (
    select(_table)
    .where(_table.c.channel == bindparam("channel"), _table.c.lane == bindparam("lane"), _is_open)
    .where(_table.c.state != State.HELD)
    .order_by(_table.c.id)
    .limit(1)
)


def open_lanes(connection: Connection) -> list[str]:
    rows = connection.execute(select(_table.c.channel, _table.c.lane).where(_is_open).distinct())
    return [f"{channel}\n{lane}" for channel, lane in rows]


def head(connection: Connection, channel: str, lane: str) -> Row | None:
    return connection.execute(_HEAD, {"channel": channel, "lane": lane}).first()


def claim(connection: Connection, entry: Row, part: dict[str, Any]) -> bool:
    """Record that a part is about to be sent.

    False if the entry has moved on since it was read: withdrawn, or taken by another process.
    """
    current = outbox.find(connection, entry.key)
    if not current or current.closed_at or current.in_flight or current.sends != entry.sends:
        return False
    outbox.change(
        connection,
        entry.key,
        in_flight=part,
        error=None,
        first_tried_at=current.first_tried_at or now(),
    )
    return True


def confirm(
    connection: Connection,
    entry: Row,
    part: dict[str, Any],
    message_id: str,
    links: Sequence[str],
    is_last: bool,
) -> None:
    current = outbox.find(connection, entry.key)
    if not current or current.sends != entry.sends:
        return
    values = {"sent": [*current.sent, {"id": message_id, **part}], "sends": entry.sends + 1}
    values |= {"in_flight": None, "to_repeat": None, "unknowns": 0, "error": None}
    if is_last:
        values |= {"state": State.SENT, "closed_at": now()}
    outbox.change(connection, entry.key, **values)
    if entry.kind != Kind.ALERT:
        threads.link(connection, entry.channel, entry.thread, links)


def release(connection: Connection, entry: Row, /, **values: Any) -> None:
    """The part in flight is not out, or may safely be sent again."""
    current = outbox.find(connection, entry.key)
    if current and current.sends == entry.sends:
        outbox.change(connection, entry.key, in_flight=None, **values)
        if entry.session_id:
            replies.withdraw_overtaken(connection, entry.session_id)


def finish(connection: Connection, entry: Row) -> None:
    """Close an entry that needs no further call. One with nothing out was a discarded draft."""
    went_out = entry.sent or entry.kind == Kind.FLAG
    outbox.close(connection, entry.key, State.SENT if went_out else State.WITHDRAWN)


def give_up(connection: Connection, to_team: Alerts, entry: Row, state: State, error: str) -> None:
    outbox.close(connection, entry.key, state, error)
    if entry.session_id:
        signal(connection, Topic.EVENTS, entry.session_id)
    if entry.kind in (Kind.REPLY, Kind.OPERATOR):
        outcome = "may not have arrived" if state == State.PARKED else "could not be sent"
        alerts.about_session(
            connection, to_team, entry.key, f"A reply {outcome}: {error}", entry.session_id
        )
