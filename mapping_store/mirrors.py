"""Sessions that mirror one on a remote server: how far each side has heard of the other."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from typing import Any

from sqlalchemy import Connection, select

from mapping_store import customers, events, sessions, tables, threads
from mapping_store.common import Paging, Row
from mapping_store.events import Event
from mapping_store.session_log import Log, writing


@dataclass(frozen=True)
class Link:
    """Kept in the session's state. `sent` is a local offset; the others are remote ones."""

    id: str | None = None
    store: str | None = None
    """The remote database's id. Stock Parlant has none."""
    described: Any = None
    """The agent and audience that the server was last told of."""
    mode: str = "auto"
    """What both sides last agreed on. The side that differs from it has changed."""
    sent: int = 0
    posted: int = -1
    """The latest message that we posted."""
    asked: str | None = None
    """The local trace for which the server is running a turn."""
    read: int = 0
    unfinished_from: int = 0
    """Where the events of turns that have not ended begin."""
    muted_below: int = 0
    """Turns that began below this were overtaken by a person here."""

    @property
    def to_our_server(self) -> bool:
        return self.store is not None

    @classmethod
    def of(cls, state: dict[str, Any]) -> Link:
        return cls(**state.get("remote", {}))


@dataclass(frozen=True)
class Mirror:
    session: Row
    conversation: Row
    link: Link
    unsent: list[Event]
    withdrawn: list[Event]
    """Replies that never went out, though the server's log still shows them."""

    @property
    def mode(self) -> str:
        return lasting_mode(self.session.mode, self.session.resumes_on_message)


def lasting_mode(mode: str, resumes_on_message: bool) -> str:
    """A pause after a failure ends by itself on both sides, so neither tells the other."""
    return "auto" if resumes_on_message else mode


def read(connection: Connection, session_id: str) -> Mirror:
    session = sessions.read(connection, session_id)
    conversation = threads.conversation(connection, session_id)
    assert conversation, "only a channel opens a session in this store"
    link = Link.of(session.state)
    waiting = unsent(connection, session_id, link) if link.sent < session.next_offset else []
    return Mirror(session, conversation, link, waiting, _withdrawn(connection, session))


def _withdrawn(connection: Connection, session: Row) -> list[Event]:
    if not session.taken_over_at:
        return []
    deleted = select(tables.events).filter_by(session_id=session.id, deleted=True)
    found = map(Event._make, connection.execute(deleted))
    return [event for event in found if event.meta.get("remote_trace")]


def note_retracted(connection: Connection, reply: Event) -> None:
    events.rewrite(connection, reply.session_id, reply.offset, meta={})


def unsent(connection: Connection, session_id: str, link: Link) -> list[Event]:
    messages = events.matching(connection, session_id, min_offset=link.sent, kinds=["message"])
    return [event for event in messages if "channel" in event.meta]


def survey(connection: Connection) -> list[tuple[str, Link, bool, float]]:
    """Each session's id and link, whether it has work waiting, and when it last changed."""
    found = []
    mirrored = select(tables.sessions).where(tables.sessions.c.channel != "")
    for row in connection.execute(mirrored).all():
        link = Link.of(row.state)
        mode_changed = lasting_mode(row.mode, row.resumes_on_message) != link.mode
        is_behind = mode_changed or link.sent < row.next_offset
        has_work = bool(row.open_trace or is_behind or _withdrawn(connection, row))
        found.append((row.id, link, has_work, row.modified_at))
    return found


def keep(log: Log, link: Link) -> None:
    """Save a link, moving `sent` past all that there is no need to send."""
    waiting = unsent(log.connection, log.id, link)
    link = replace(link, sent=waiting[0].offset if waiting else log["next_offset"])
    log.set(state=log["state"] | {"remote": asdict(link)})


def save(connection: Connection, session_id: str, link: Link) -> None:
    with writing(connection, session_id) as log:
        keep(log, link)


def unlink(connection: Connection, session_id: str) -> None:
    """The remote session is gone. A new one will get the messages that are unanswered."""
    with writing(connection, session_id) as log:
        sent = Link.of(log["state"]).sent
        if log["open_trace"] and log["unanswered_from"] is not None:
            sent = min(sent, log["unanswered_from"])
        keep(log, Link(sent=sent))


def remove(connection: Connection, session_id: str) -> None:
    """Follow a deletion on the server, unless the customer has written again."""
    mirror = read(connection, session_id)
    if mirror.unsent:
        unlink(connection, session_id)
        return
    sessions.remove(connection, session_id)
    customer_id = mirror.session.customer_id
    # With their last session, since nothing would tell us of their deletion after that.
    if not sessions.search(connection, Paging(1), customer_id=customer_id)[1]:
        customers.remove(connection, customer_id)
