"""Alembic migrations. A revision's id is the number that its file name starts with."""

import threading
from pathlib import Path

from sqlalchemy import Connection, column, inspect, select, table

VERSION_TABLE = "parlant_schema_version"
_FOLDER = Path(__file__).parent
# Alembic keeps the running migration in module globals.
_ALEMBIC_LOCK = threading.Lock()


class NewerSchema(Exception):
    pass


def migrate(connection: Connection) -> None:
    known = sorted(path.name.partition("_")[0] for path in _FOLDER.glob("versions/[0-9]*.py"))
    current = None
    if inspect(connection).has_table(VERSION_TABLE):
        current = connection.scalar(select(column("version_num")).select_from(table(VERSION_TABLE)))
    if current == known[-1]:
        return
    if current and current not in known:
        raise NewerSchema(
            f"a newer parlant-channels wrote it (schema {current}; this one knows {known[-1]}). "
            "Upgrade the package."
        )
    # Most starts have nothing to migrate, and Alembic is slow to import.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    with _ALEMBIC_LOCK:
        command.upgrade(config, "head")
