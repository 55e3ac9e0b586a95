"""A diagnostic report for each turn."""

from typing import Any

from sqlalchemy import Connection, insert, select

from mapping_store import events, sessions, tables
from mapping_store.common import NotFound, now

_table = tables.reports
_INSERT = insert(_table)


def add(connection: Connection, session_id: str, trace_id: str, report: dict[str, Any]) -> None:
    row = {"trace_id": trace_id, "session_id": session_id, "report": report, "created_at": now()}
    connection.execute(_INSERT, row)


def add_if_absent(
    connection: Connection, session_id: str, trace_id: str, report: dict[str, Any]
) -> None:
    """For a cancelled turn. One that is only paused will write its own when it ends."""
    is_over = sessions.read(connection, session_id).open_trace != trace_id
    if is_over and not connection.scalar(select(_table.c.trace_id).filter_by(trace_id=trace_id)):
        add(connection, session_id, trace_id, report)


def read(connection: Connection, trace_id: str) -> tuple[str, dict[str, Any], list[events.Event]]:
    """The session id, the report, and the trace's events."""
    row = connection.execute(select(_table).filter_by(trace_id=trace_id)).first()
    if not row:
        raise NotFound(f"no finished turn has the trace id {trace_id!r}")
    return (
        row.session_id,
        row.report,
        events.matching(connection, row.session_id, trace_id=trace_id),
    )
