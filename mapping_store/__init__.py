"""The tables and every operation on them.

An operation is a synchronous function of a connection, written in portable SQLAlchemy Core.
`Database.run` gives it a transaction of its own.
"""

from sqlalchemy import Connection

from mapping_store.common import Conflict, NotFound, StoreError
from mapping_store.database import Database
from mapping_store.signals import Topic

__all__ = ["Conflict", "Connection", "Database", "NotFound", "StoreError", "Topic"]
