import asyncio
import sqlite3
import stat

import pytest
import sqlalchemy
import sqlmodel
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import parlant_core as p
from mapping_store import Database, customers
from mapping_store.migrations import VERSION_TABLE, upgrade
from mapping_store.tables import Model
from parlant_core.testing import serving


def schema(path):
    with sqlalchemy.create_engine(f"sqlite:///{path}").connect() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        indexes = "SELECT sql FROM sqlite_master WHERE type = 'index' AND sql NOT NULL ORDER BY 1"
        return (
            compare_metadata(context, Model.metadata),
            context.get_current_revision(),
            connection.exec_driver_sql(indexes).scalars().all(),
        )


async def test_a_new_store_is_private_and_the_same_as_a_migrated_one(tmp_path):
    migrated = tmp_path / "migrated.db"
    with sqlalchemy.create_engine(f"sqlite:///{migrated}").begin() as connection:
        upgrade(connection)
    for store in (tmp_path, f"sqlite:///{migrated}"):
        async with serving(store, model="canned") as server:
            await server.create_customer("Dana")
    differences, *_ = new = schema(tmp_path / "parlant.db")
    assert differences == []
    assert schema(migrated) == new
    assert stat.S_IMODE((tmp_path / "parlant.db").stat().st_mode) == 0o600
    assert not sqlmodel.SQLModel.metadata.tables


async def test_one_failing_operation_does_not_undo_those_committed_with_it(tmp_path):
    async with serving(tmp_path, model="canned") as server:
        made = [server.create_customer("N", id=str(number // 2)) for number in range(40)]
        outcomes = await asyncio.gather(*made, return_exceptions=True)
    assert [isinstance(outcome, p.Conflict) for outcome in outcomes] == [False, True] * 20
    async with serving(tmp_path, model="canned") as server:
        assert [(await server.get_customer(str(n))).name for n in range(20)] == ["N"] * 20


async def test_an_operation_that_reads_writes_and_then_fails_leaves_nothing(store):
    def half_done(connection):
        customers.ensure(connection, "ann", "Ann")
        customers.read(connection, "nobody")

    database = Database(store)
    await database.open()
    try:
        with pytest.raises(p.NotFound):
            await database.run(half_done)
        assert await database.run(customers.find, "ann") is None
    finally:
        await database.close()


async def test_changes_made_side_by_side_are_all_kept(store):
    async with serving(store, model="canned") as server:
        customer = await server.create_customer("Ann")
        await asyncio.gather(*(customer.metadata.set(str(n), n) for n in range(20)))
        assert len((await server.get_customer(customer.id)).metadata) == 20


async def test_stores_can_be_created_side_by_side(tmp_path):
    async def create(name):
        async with serving(tmp_path / name, model="canned") as server:
            return (await server.get_customer("guest")).name

    assert await asyncio.gather(*map(create, "abcd")) == ["Guest"] * 4


async def test_a_second_server_on_one_file_is_refused_with_the_reason(tmp_path):
    async with serving(tmp_path, model="canned"):
        with pytest.raises(p.StoreError, match="another process is using"):
            async with serving(tmp_path, model="canned"):
                pass


async def test_a_store_from_a_newer_version_is_refused_untouched(tmp_path):
    async with serving(tmp_path, model="canned"):
        pass
    connection = sqlite3.connect(tmp_path / "parlant.db", isolation_level=None)
    connection.execute(f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
    connection.close()
    before = (tmp_path / "parlant.db").read_bytes()
    with pytest.raises(p.StoreError, match="newer parlant-channels"):
        async with serving(tmp_path, model="canned"):
            pass
    assert (tmp_path / "parlant.db").read_bytes() == before


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("data.db", "not a URL"),
        ("sqlite://", "must be a file"),
        ("mysql://user:hunter2@127.0.0.1/db", "mysql is not supported"),
        ("sqlite:///notes.txt", "not a database"),
    ],
)
async def test_a_wrong_database_url_names_its_fault(tmp_path, monkeypatch, url, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("Some notes, long enough to fill a header. " * 9)
    with pytest.raises(p.StoreError, match=cause) as raised:
        async with serving(tmp_path, model="canned", database_url=url):
            pass
    assert "hunter2" not in str(raised.value)
