"""The record that keeps a tool call from being repeated unnoticed."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from mapping_store import attachments, tables
from mapping_store.common import Row
from mapping_store.log import writing

_table = tables.tool_calls
_FOR_SESSION = select(_table).where(_table.c.session_id == bindparam("id"))
_BY_ID = select(_table).where(_table.c.id == bindparam("id"))
_SETTLE = update(_table).where(_table.c.id == bindparam("call_id"))


def for_session(connection: Connection, session_id: str) -> Sequence[Row]:
    return connection.execute(_FOR_SESSION, {"id": session_id}).all()


def start(
    connection: Connection,
    session_id: str,
    trace_id: str,
    id: str,
    unanswered_from: int,
    tool: str,
    arguments: Any,
) -> Row | bool:
    """True: run it. False: the turn is over. A row: this call was made before."""
    with writing(connection, session_id) as log:
        if log["open_trace"] != trace_id:
            return False
        if earlier := connection.execute(_BY_ID, {"id": id}).first():
            return earlier
        row = {"id": id, "session_id": session_id, "unanswered_from": unanswered_from}
        connection.execute(
            insert(_table), row | {"tool": tool, "arguments": arguments, "outcome": None}
        )
        log.status(trace_id, "processing", stage="Running tools", tool=tool)
        return True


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
        connection.execute(_SETTLE, {"call_id": call["id"], "outcome": result})
        data = {"tool_calls": [call | {"result": result}]}
        log.append("tool", "system", log["open_trace"] or trace_id, data)
        return result


def clear(connection: Connection, session_id: str) -> None:
    connection.execute(delete(_table).filter_by(session_id=session_id))
