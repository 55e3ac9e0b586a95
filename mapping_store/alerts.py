"""Telling the team that a message needs a person."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from mapping_store import customers, outbox, sessions, threads


@dataclass(frozen=True)
class Alerts:
    """The ways in which one channel can reach the team, and its words for the customer."""

    flags: bool
    destination: tuple[str, Any] | None
    handed_off: str
    not_taken: str

    def reach_person(self, public: bool) -> bool:
        return self.flags or public or self.destination is not None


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
    _flag(
        connection, alerts, cause, reason, channel, address, about.get("session_id"), about["who"]
    )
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


def flag_for_person(
    connection: Connection, alerts: Alerts, cause: str, channel: str, address: Any, session_id: str
) -> None:
    """Mark a message in a conversation that a person has already. Nobody is alerted again."""
    _flag(
        connection, alerts, cause, "the conversation is with a person", channel, address, session_id
    )


def _flag(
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
