"""Customers."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from mapping_store import sessions, tables
from mapping_store.common import Conflict, NotFound, Paging, Row, edited, now, page, patched

_table = tables.customers
_SELECT = select(_table).where(_table.c.id == bindparam("id"))
_INSERT = insert(_table).returning(_table)


def find(connection: Connection, id: str) -> Row | None:
    return connection.execute(_SELECT, {"id": id}).first()


def read(connection: Connection, id: str) -> Row:
    if row := find(connection, id):
        return row
    raise NotFound(f"no customer has the id {id!r}")


def create(
    connection: Connection,
    id: str,
    name: str,
    *,
    kind: str = "real",
    meta: dict[str, Any] | None = None,
    groups: Sequence[str] = (),
) -> Row:
    if find(connection, id):
        raise Conflict(f"a customer already has the id {id!r}")
    values = {"id": id, "name": name, "kind": kind, "meta": meta or {}, "groups": list(groups)}
    return connection.execute(_INSERT, values | {"created_at": now()}).one()


def ensure(connection: Connection, id: str, name: str) -> Row:
    return find(connection, id) or create(connection, id, name)


def change(
    connection: Connection,
    id: str,
    *,
    name: str | None = None,
    set_meta: dict[str, Any] | None = None,
    unset_meta: Sequence[str] = (),
    add_groups: Sequence[str] = (),
    remove_groups: Sequence[str] = (),
) -> Row:
    connection.execute(_SELECT.with_for_update(), {"id": id})
    row = read(connection, id)
    statement = update(_table).filter_by(id=id).returning(_table)
    values = {
        "name": row.name if name is None else name,
        "meta": patched(row.meta, set_meta or {}, unset_meta),
        "groups": edited(row.groups, add_groups, remove_groups),
    }
    return connection.execute(statement, values).one()


def search(connection: Connection, paging: Paging) -> tuple[Sequence[Row], int]:
    return page(connection, _table, [], paging)


def remove(connection: Connection, id: str) -> None:
    """Delete a customer with everything stored about them."""
    read(connection, id)
    known_as = connection.execute(select(tables.identities.c.identity).filter_by(customer_id=id))
    senders = {id} | {row.identity.removeprefix("unverified:") for row in known_as}
    connection.execute(delete(tables.skipped).where(tables.skipped.c.sender.in_(senders)))
    # Notices and alerts about their skipped messages belong to no session.
    entry = tables.outbox.c
    about_them = entry.session_id.is_(None) & entry.details["who"].as_string().in_(senders)
    connection.execute(delete(tables.outbox).where(about_them))
    sessions.remove_all(connection, customer_id=id)
    connection.execute(delete(_table).filter_by(id=id))
