"""The mapping from a channel's threads to sessions."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, select

from mapping_store import tables
from mapping_store.common import Row, now

_table = tables.conversations
_links = tables.thread_links
_MAX_LINKS = 500
_BY_SESSION = select(_table).where(_table.c.session_id == bindparam("id"))
_IN_THREAD = select(_table).where(
    _table.c.channel == bindparam("channel"), _table.c.thread == bindparam("thread")
)
_KNOWN_LINKS = select(_links.c.link, _links.c.thread).where(
    _links.c.channel == bindparam("channel"), _links.c.link.in_(bindparam("links", expanding=True))
)
_CUSTOMER = select(tables.identities.c.customer_id).where(
    tables.identities.c.channel == bindparam("channel"),
    tables.identities.c.identity == bindparam("identity"),
)


def conversation(connection: Connection, session_id: str) -> Row | None:
    return connection.execute(_BY_SESSION, {"id": session_id}).first()


def conversations(connection: Connection, channel: str, thread: str) -> Sequence[Row]:
    return connection.execute(_IN_THREAD, {"channel": channel, "thread": thread}).all()


def customer_of(connection: Connection, channel: str, identity: str) -> str | None:
    return connection.scalar(_CUSTOMER, {"channel": channel, "identity": identity})


def has_session(connection: Connection, channel: str, thread: str, identity: str | None) -> bool:
    present = {row.customer_id for row in conversations(connection, channel, thread)}
    return customer_of(connection, channel, identity) in present if identity else bool(present)


def find(connection: Connection, channel: str, links: Sequence[str]) -> str | None:
    known = _known(connection, channel, links)
    return next((known[link] for link in links if link in known), None)


def link(connection: Connection, channel: str, thread: str, links: Sequence[str]) -> None:
    """A link stays with the thread that had it first."""
    known = _known(connection, channel, links)
    fresh = [name for name in dict.fromkeys(links[:_MAX_LINKS]) if name and name not in known]
    if fresh:
        rows = [{"channel": channel, "link": name, "thread": thread} for name in fresh]
        connection.execute(insert(_links), rows)


def recent(connection: Connection, channel: str, seconds: float) -> dict[str, Any]:
    query = (
        select(_table.c.thread, _table.c.address)
        .where(_table.c.channel == channel, _table.c.active_at >= now() - seconds)
        .order_by(_table.c.active_at.desc())
    )
    threads: dict[str, Any] = {}
    for row in connection.execute(query):
        threads.setdefault(row.thread, row.address)
    return threads


def forget_if_empty(connection: Connection, channel: str, thread: str) -> None:
    if not conversations(connection, channel, thread):
        connection.execute(delete(_links).filter_by(channel=channel, thread=thread))


def _known(connection: Connection, channel: str, links: Sequence[str]) -> dict[str, str]:
    if not links:
        return {}
    rows = connection.execute(_KNOWN_LINKS, {"channel": channel, "links": links[:_MAX_LINKS]})
    return {row.link: row.thread for row in rows}
