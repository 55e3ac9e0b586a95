"""What a program does to a session directly, rather than through a channel."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection

from mapping_store import attachments, customers, events, outbox, sessions
from mapping_store.common import Conflict, Row, new_id
from mapping_store.events import Event
from mapping_store.session_log import writing

GUEST_ID = "guest"


def open_session(
    connection: Connection,
    agent_id: str,
    customer_id: str,
    *,
    title: str | None,
    mode: str,
    meta: dict[str, Any] | None,
    labels: Sequence[str],
) -> Row:
    customers.read(connection, customer_id)
    return sessions.create(
        connection, agent_id, customer_id, title=title, mode=mode, meta=meta, labels=labels
    )


def post(
    connection: Connection,
    session_id: str,
    kind: str,
    source: str,
    data: Any,
    meta: dict[str, Any] | None = None,
    key: str | None = None,
) -> Event:
    """Append an event. A customer's message opens a turn; an operator's goes to the channel."""
    with writing(connection, session_id) as log:
        if key and (earlier := events.find(connection, session_id, idempotency_key=key)):
            return earlier
        if (kind, source) == ("message", "customer"):
            customer_id = log.row.customer_id
            named = data.get("participant") or {
                "display_name": customers.read(connection, customer_id).name
            }
            data = data | {"participant": named | {"id": customer_id}}
            return log.customer_message(data, meta=meta, key=key)
        event = log.append(kind, source, new_id(), data, meta, key)
        by_operator = kind == "message" and source in events.OPERATORS
        if by_operator and not log["open_trace"]:
            log.set(unanswered_from=None)
        if by_operator and log.row.channel:
            name = data["participant"]["display_name"] if source == "human_agent" else None
            stored = [file for file in data.get("attachments", ()) if file.get("id")]
            details = {"operator": name, "attachments": stored}
            outbox.add_for_event(
                connection, outbox.Kind.OPERATOR, event, attachments.text_with_links(data), details
            )
        return event


def update_session(
    connection: Connection,
    /,
    session_id: str,
    *,
    mode: str | None = None,
    agent_id: str | None = None,
    customer_id: str | None = None,
    bookmarks: dict[str, Any] | None = None,
    audience: dict[str, Any] | None = None,
    **annotations: Any,
) -> Row:
    with writing(connection, session_id) as log:
        if customer_id and customer_id != log.row.customer_id:
            if log.row.customer_id != GUEST_ID:
                raise Conflict("only a guest's session can pass to another customer")
            log.set(customer_id=customers.read(connection, customer_id).id)
        if agent_id:
            log.set(agent_id=agent_id)
        if bookmarks:
            log.set(state=log["state"] | {"bookmarks": bookmarks})
        if audience:
            log.set(state=log["state"] | {"audience": audience})
        if mode == "manual":
            log.take_over()
        elif mode == "auto":
            log.give_back()
    return sessions.change(connection, session_id, **annotations)


def hand_off(connection: Connection, session_id: str) -> None:
    with writing(connection, session_id) as log:
        log.hand_off()


def cancel_turn(connection: Connection, session_id: str) -> Event | None:
    with writing(connection, session_id) as log:
        return log.cancel_turn()


def request_turn(
    connection: Connection, session_id: str, utterance: Any = None, key: str | None = None
) -> Event | None:
    """Open a turn that no message started. None if one is open or the mode is manual."""
    with writing(connection, session_id) as log:
        if key and (earlier := events.find(connection, session_id, idempotency_key=key)):
            return earlier
        if log["open_trace"] or log["mode"] == "manual":
            return None
        event = log.open_turn(new_id(), utterance)
    if key:
        events.rewrite(connection, session_id, event.offset, idempotency_key=key)
    return event
