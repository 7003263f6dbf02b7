import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Boolean, LargeBinary, MetaData, Text, select
from sqlalchemy.exc import DBAPIError

from tests.forks import Site
from tests.plants import PLANT
from tests.servers import new_database
from tuyere.core.settings import Settings
from tuyere.storage import migration, postgresql
from tuyere.storage.database import Database, database_url, lock_unit
from tuyere.storage.schema import metadata
from tuyere_models.core.errors import InputError

MOVED = {"ledger"}  # into blocks; tests/migrations and tests/released follow their rows


def test_the_migrations_build_the_schema_that_the_code_uses(tmp_path, backend):
    with Database.of(Settings(data_dir=tmp_path, **backend)).reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_the_revision_that_counts_as_up_to_date_is_the_last():
    (config := Config()).set_main_option("script_location", "tuyere_migrations:")
    assert ScriptDirectory.from_config(config).get_heads() == [migration.NEWEST]


def test_a_database_that_is_up_to_date_opens_without_alembic(tmp_path):
    Database.of(Settings(data_dir=tmp_path)).close()
    script = (
        "import sys; from tuyere.storage.database import Database, Settings;"
        "Database.of(Settings(data_dir=sys.argv[1])); print('alembic' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True) == "False\n"


@pytest.mark.parametrize("revision", ["0001", "0002"])
def test_a_filled_database_of_an_earlier_release_keeps_every_row(tmp_path, backend, revision):
    settings, config, first = Settings(data_dir=tmp_path, **backend), Config(), MetaData()
    config.set_main_option("script_location", "tuyere_migrations:")
    old = Database(database_url(settings), 1)
    with old.writing() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, revision)
        first.reflect(connection, only=lambda name, _: name in metadata.tables.keys() - MOVED)
        made = {Text: str, LargeBinary: lambda n: bytes([n]), Boolean: bool}
        rows = {}
        for name, table in first.tables.items():
            kinds = {
                c.name: made.get(type(metadata.tables[name].c[c.name].type), int) for c in table.c
            }
            rows[name] = [{column: kind(n) for column, kind in kinds.items()} for n in (1, 2)]
            connection.execute(table.insert(), rows[name])
    old.close()
    with Database.of(settings).reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
        for name, table in first.tables.items():
            assert connection.execute(select(table)).mappings().all() == rows[name]


def test_processes_that_start_together_migrate_once(tmp_path, backend):
    site = Site(tmp_path, PLANT, **backend)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: site.run("keys", "create", name, "--role", "ingest"), "abc"))
    assert site.run("keys", "list").count("ingest") == 3


def test_a_replica_that_freezes_in_a_transaction_loses_its_lock(postgres_url, monkeypatch):
    settings = Settings(database_url=new_database(postgres_url))
    other = Database.of(settings)
    monkeypatch.setattr(postgresql, "IDLE_SECONDS", 2)
    frozen = Database.of(settings)
    with pytest.raises(DBAPIError), frozen.writing() as stuck:
        lock_unit(stuck, "bf1")
        with other.writing() as connection:
            lock_unit(connection, "bf1")
    assert frozen.revision("bf1") == other.revision("bf1") > 0


def test_only_its_owner_may_read_a_database_in_an_open_folder(tmp_path):
    tmp_path.chmod(0o755)
    with Database.of(Settings(data_dir=tmp_path)).reading():
        assert [file.stat().st_mode & 0o077 for file in tmp_path.iterdir()] == [0] * 3


def test_a_database_of_a_later_release_is_left_alone(tmp_path):
    with Database.of(Settings(data_dir=tmp_path)).writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="written by a later Tuyere"):
        Database.of(Settings(data_dir=tmp_path))
