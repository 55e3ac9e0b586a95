"""Telling the team that a message needs a person."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from mapping_store import customers, outbox, sessions, threads
from mapping_store.common import Row
from mapping_store.signals import Topic, signal


@dataclass(frozen=True)
class Alerts:
    """The ways in which one channel can reach the team, and its words for the customer."""

    flags: bool
    destination: tuple[str, Any] | None
    handed_off: str
    not_taken: str

    def reach_person(self, public: bool) -> bool:
        return self.flags or public or self.destination is not None


def flag(
    connection: Connection,
    alerts: Alerts,
    cause: str,
    reason: str,
    channel: str,
    address: Any,
    session_id: str | None,
    who: str = "",
) -> None:
    if alerts.flags and address is not None:
        outbox.add(
            connection,
            outbox.key_for("flag", channel, cause),
            outbox.Kind.FLAG,
            channel=channel,
            thread="",
            address=address,
            text=reason,
            details={"who": who},
            session_id=session_id,
        )


def tell_team(
    connection: Connection,
    alerts: Alerts,
    cause: str,
    reason: str,
    channel: str,
    address: Any,
    about: dict[str, Any],
) -> None:
    """`cause` identifies what happened, so that a replay alerts nobody twice."""
    flag(connection, alerts, cause, reason, channel, address, about.get("session_id"), about["who"])
    if alerts.destination:
        outbox.add(
            connection,
            outbox.key_for("alert", channel, cause),
            outbox.Kind.ALERT,
            channel=alerts.destination[0],
            thread=channel,
            address=alerts.destination[1],
            text=reason,
            details=about | {"channel": channel},
            session_id=about.get("session_id"),
        )


def about_session(
    connection: Connection, alerts: Alerts, cause: str, reason: str, session_id: str
) -> None:
    if where := threads.conversation(connection, session_id):
        about = {
            "session_id": session_id,
            "who": customers.read(connection, where.customer_id).name,
            "customer_id": where.customer_id,
            "title": sessions.read(connection, session_id).title,
            "url": where.url,
        }
        tell_team(connection, alerts, cause, reason, where.channel, where.address, about)


def deliver_turn(
    connection: Connection,
    alerts: Alerts | None,
    session_id: str,
    trace_id: str,
    *,
    offset: int,
    text: str,
    attachments: Sequence[dict[str, Any]],
    handoff: str | None,
    hold: bool = False,
) -> None:
    """Queue all that a finished turn sends: its reply, and the alerts for its handoff."""
    outbox.add_reply(connection, session_id, trace_id, offset, text, attachments, hold)
    if handoff and alerts:
        about_session(connection, alerts, trace_id, handoff, session_id)


def give_up(
    connection: Connection, alerts: Alerts, entry: Row, state: outbox.State, error: str
) -> None:
    outbox.close(connection, entry.key, state, error)
    if entry.session_id:
        signal(connection, Topic.EVENTS, entry.session_id)
    if entry.kind in (outbox.Kind.REPLY, outbox.Kind.OPERATOR):
        outcome = "may not have arrived" if state == outbox.State.PARKED else "could not be sent"
        about_session(
            connection, alerts, entry.key, f"A reply {outcome}: {error}", entry.session_id
        )
