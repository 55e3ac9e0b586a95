"""Deleting what is too old to be of use."""

from sqlalchemy import Connection, delete, select, tuple_

from mapping_store import sessions, tables
from mapping_store.common import now
from mapping_store.outbox import SETTLED

_DAY = 86_400
_BATCH = 200
_outbox = tables.outbox
# Each table, the time that ages its rows, the days for which they are kept, and which rows.
_SCHEDULE = (
    (tables.reports, tables.reports.c.created_at, 30, ()),
    (_outbox, _outbox.c.closed_at, 30, (_outbox.c.state.in_(SETTLED),)),
    (tables.received, tables.received.c.received_at, 90, ()),
    (tables.skipped, tables.skipped.c.created_at, 90, ()),
)


def prune(connection: Connection, retention_days: float | None) -> bool:
    """Delete one small batch, so that no turn waits long. Returns whether more may be left."""
    for table, age, days, which in _SCHEDULE:
        old = select(*table.primary_key).where(age < now() - days * _DAY, *which).limit(_BATCH)
        if connection.execute(delete(table).where(tuple_(*table.primary_key).in_(old))).rowcount:
            return True
    if retention_days is None:
        return False
    session = tables.sessions.c
    waiting = select(_outbox.c.id).where(
        _outbox.c.session_id == session.id, _outbox.c.closed_at.is_(None)
    )
    timer = select(tables.timers.c.id).where(tables.timers.c.session_id == session.id)
    expired = select(session.id).where(
        session.modified_at < now() - retention_days * _DAY,
        session.open_trace.is_(None),
        session.unannounced_trace.is_(None),
        ~waiting.exists(),
        ~timer.exists(),
    )
    rows = connection.execute(expired.limit(_BATCH // 10).with_for_update(skip_locked=True)).all()
    for row in rows:
        sessions.remove(connection, row.id)
    return bool(rows)
