"""A person's decisions in draft mode, on held replies and on tool calls that wait."""

from collections.abc import Sequence

from sqlalchemy import Connection, select, update

from mapping_store import events, outbox, replies, tables, tool_calls
from mapping_store.common import Conflict, NotFound, Row
from mapping_store.session_log import writing
from mapping_store.signals import Topic, signal

_calls = tables.tool_calls
_DECLINED = "A colleague declined this call, so it was not made. Do not try it again."


def approve_draft(connection: Connection, key: str, edited: str | None) -> None:
    entry = _held(connection, key)
    with writing(connection, entry.session_id) as log:
        entry = _held(connection, key)
        if edited is not None and edited != entry.text:
            _rewrite_reply(connection, entry, edited)
        outbox.reopen(connection, entry, text=entry.text if edited is None else edited)
        if not log["open_trace"]:
            log.set(unanswered_from=None)
    signal(connection, Topic.EVENTS, entry.session_id)


def discard_draft(connection: Connection, key: str) -> None:
    with writing(connection, _held(connection, key).session_id):
        replies.withdraw(connection, _held(connection, key))


def waiting_calls(connection: Connection, session_id: str | None) -> Sequence[Row]:
    query = select(_calls).where(_calls.c.approval.is_not(None), _calls.c.approval == "waiting")
    return connection.execute(query.filter_by(session_id=session_id) if session_id else query).all()


def decide_call(connection: Connection, id: str, approved: bool) -> None:
    with writing(connection, _waiting(connection, id).session_id) as log:
        row = _waiting(connection, id)
        decision = "approved" if approved else None
        connection.execute(update(_calls).filter_by(id=id).values(approval=decision))
        signal(connection, Topic.TURN, log.id)
        signal(connection, Topic.EVENTS, log.id)
    if not approved:
        call = tool_calls.described(row) | {"result": {"error": _DECLINED}}
        tool_calls.settle(connection, log.id, log["open_trace"], call)


def _held(connection: Connection, key: str) -> Row:
    entry = outbox.find(connection, key)
    if not entry:
        raise NotFound(f"no draft has the key {key!r}")
    if entry.state != outbox.State.HELD:
        raise Conflict(f"the draft is no longer waiting: it is {entry.state}")
    return entry


def _waiting(connection: Connection, id: str) -> Row:
    if row := connection.execute(select(_calls).filter_by(id=id, approval="waiting")).first():
        return row
    raise Conflict("the call is no longer waiting")


def _rewrite_reply(connection: Connection, entry: Row, text: str) -> None:
    """The agent's history must hold what the customer really gets."""
    first, *rest = events.replies(connection, entry.session_id, entry.trace_id)
    data, meta = first.data | {"message": text}, {"edited": True}
    events.rewrite(connection, entry.session_id, first.offset, data=data, meta=meta)
    for event in rest:
        events.rewrite(connection, entry.session_id, event.offset, deleted=True)
