"""The ids of messages taken in: what deduplication looks up, and what reply caps count."""

from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, insert, select

from mapping_store import tables
from mapping_store.common import now

_HOUR = 3600
_table = tables.received
_on_channel = _table.c.channel == bindparam("channel")
_last_hour = _table.c.received_at > bindparam("since")
_INSERT = insert(_table)
_SEEN = select(1).where(_on_channel, _table.c.message_id == bindparam("id"))
# The channel is left out so that SQLite takes the customer's index, which has far fewer rows.
_BY_SENDER = select(_table.c.channel, _table.c.session_id).where(
    _table.c.customer_id == bindparam("customer_id"), _last_hour
)
_OVERALL = select(func.count(_table.c.session_id)).where(_on_channel, _last_hour)


class Caps(NamedTuple):
    """Messages answered per hour."""

    per_thread: int | None
    per_sender: int | None
    overall: int | None


def has_seen(connection: Connection, channel: str, id: str) -> bool:
    return connection.scalar(_SEEN, {"channel": channel, "id": id}) is not None


def remember(
    connection: Connection,
    channel: str,
    id: str,
    customer_id: str | None = None,
    session_id: str | None = None,
) -> None:
    """With a customer and a session, the message counts towards the caps."""
    row = {"channel": channel, "message_id": id, "customer_id": customer_id}
    connection.execute(_INSERT, row | {"session_id": session_id, "received_at": now()})


def cap_reached(
    connection: Connection, caps: Caps, channel: str, customer_id: str, session_id: str | None
) -> str | None:
    """The reason not to answer one more message, if there is one."""
    values = {"channel": channel, "customer_id": customer_id, "since": now() - _HOUR}
    theirs = [row for row in connection.execute(_BY_SENDER, values) if row.channel == channel]
    overall = 0 if caps.overall is None else connection.scalar(_OVERALL, values) or 0
    for count, cap, where in (
        (sum(row.session_id == session_id for row in theirs), caps.per_thread, "in this thread"),
        (len(theirs), caps.per_sender, "from this sender"),
        (overall, caps.overall, "on this channel"),
    ):
        if cap is not None and count >= cap:
            return f"reply cap reached: {cap} messages an hour {where}"
    return None
