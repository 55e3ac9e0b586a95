"""Transactions that begin at the first write or lock, since each round trip is costly.

Under READ COMMITTED every statement has a snapshot of its own, so a plain SELECT means the same
just before a transaction as inside it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, Engine, event

ON_ITS_OWN = {"parlant_on_its_own": True}
"""Execution options for a write that is the whole of its operation, and safe to repeat."""


def begin_lazily(engine: Engine) -> None:
    # Unlike a connection's events, the dialect's add no cost to each checkout.
    for name in ("do_execute", "do_executemany"):
        event.listen(engine, name, _begin_if_needed)


@contextmanager
def transaction(engine: Engine) -> Iterator[Connection]:
    with engine.begin() as connection:
        driver: Any = connection.connection.driver_connection
        driver.autocommit = True
        yield connection


def _begin_if_needed(cursor: Any, sql: str, parameters: Any, context: Any) -> None:
    if cursor.connection.autocommit and not context.execution_options.get("parlant_on_its_own"):
        is_select = context.compiled and context.compiled.statement.is_select
        if not is_select or " FOR " in sql:
            cursor.connection.autocommit = False
