"""Several processes on one PostgreSQL database."""

from mapping_store.postgres.runner import PostgresRunner

__all__ = ["PostgresRunner"]
