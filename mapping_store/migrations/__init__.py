"""Alembic migrations. A revision's id is the number that its file name starts with."""

import threading
from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, inspect, select

from mapping_store.tables import Model

VERSION_TABLE = "parlant_schema_version"
_VERSION = Table(VERSION_TABLE, MetaData(), Column("version_num", String(32), primary_key=True))
_FOLDER = Path(__file__).parent
# Alembic keeps the running migration in module globals.
_ALEMBIC_LOCK = threading.Lock()


class NewerSchema(Exception):
    pass


def migrate(connection: Connection) -> None:
    """Alembic is slow to import and stays in memory, so only an older store pays for it."""
    known = sorted(path.name.partition("_")[0] for path in _FOLDER.glob("versions/[0-9]*.py"))
    if not inspect(connection).has_table(VERSION_TABLE):
        Model.metadata.create_all(connection, checkfirst=False)
        _VERSION.create(connection)
        connection.execute(_VERSION.insert(), {"version_num": known[-1]})
        return
    current = connection.scalar(select(_VERSION))
    if current and current not in known:
        raise NewerSchema(
            f"a newer parlant-channels wrote it (schema {current}; this one knows {known[-1]}). "
            "Upgrade the package."
        )
    if current != known[-1]:
        upgrade(connection)


def upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    with _ALEMBIC_LOCK:
        command.upgrade(config, "head")
