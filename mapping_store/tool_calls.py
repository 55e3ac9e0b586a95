"""The record that keeps a tool call from being repeated unnoticed."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from mapping_store import attachments, tables
from mapping_store.common import Row
from mapping_store.session_log import writing

_table = tables.tool_calls
_FOR_SESSION = select(_table).where(_table.c.session_id == bindparam("id"))
_BY_ID = select(_table).where(_table.c.id == bindparam("id"))
_SETTLE = update(_table).where(_table.c.id == bindparam("call_id"))


def for_session(connection: Connection, session_id: str) -> Sequence[Row]:
    return connection.execute(_FOR_SESSION, {"id": session_id}).all()


def described(row: Row) -> dict[str, Any]:
    """A call as tool events describe it."""
    return {"id": row.id, "tool_id": row.tool, "arguments": row.arguments}


def start(
    connection: Connection,
    session_id: str,
    trace_id: str,
    call: dict[str, Any],
    needs_approval: bool,
) -> dict[str, Any] | bool:
    """True: run it. False: this run of the turn stops here. Otherwise its earlier result."""
    with writing(connection, session_id) as log:
        if log["open_trace"] != trace_id:
            return False
        earlier = connection.execute(_BY_ID, {"id": call["id"]}).first()
        if earlier and earlier.approval != "approved":
            return earlier.outcome or False
        if earlier:
            connection.execute(_SETTLE, {"call_id": earlier.id, "approval": None})
        else:
            row = {
                "id": call["id"],
                "session_id": session_id,
                "unanswered_from": log["unanswered_from"] or 0,
                "tool": call["tool_id"],
                "arguments": call["arguments"],
                "approval": "waiting" if needs_approval else None,
                "outcome": None,
            }
            connection.execute(insert(_table), row)
        waits = needs_approval and not earlier
        stage = "Waiting for approval" if waits else "Running tools"
        log.status(trace_id, "processing", stage=stage, tool=call["tool_id"])
        return not waits


def settle(
    connection: Connection,
    session_id: str,
    trace_id: str,
    call: dict[str, Any],
    files: Sequence[attachments.NewFile] = (),
) -> dict[str, Any]:
    """Store a call's result and log it, under the turn that will use it. Returns the result."""
    with writing(connection, session_id) as log:
        result: dict[str, Any] = call["result"]
        if files:
            result = result | {"attachments": attachments.add(connection, session_id, files)}
        connection.execute(_SETTLE, {"call_id": call["id"], "outcome": result, "approval": None})
        data = {"tool_calls": [call | {"result": result}]}
        log.append("tool", "system", log["open_trace"] or trace_id, data)
        return result


def clear_earlier(connection: Connection, session_id: str, unanswered_from: int | None) -> None:
    earlier = _table.c.unanswered_from != unanswered_from
    connection.execute(delete(_table).where(_table.c.session_id == session_id, earlier))
