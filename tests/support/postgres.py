"""Throwaway databases on the PostgreSQL server at TEST_POSTGRES_URL."""

import os
import uuid
from contextlib import contextmanager

import psycopg
from sqlalchemy import make_url


def admin():
    return psycopg.connect(os.environ["TEST_POSTGRES_URL"], autocommit=True)


@contextmanager
def fresh_database():
    name = f"test_{uuid.uuid4().hex}"
    with admin() as connection:
        connection.execute(f"CREATE DATABASE {name}")
    try:
        url = make_url(os.environ["TEST_POSTGRES_URL"]).set(database=name)
        yield url.render_as_string(hide_password=False)
    finally:
        with admin() as connection:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
