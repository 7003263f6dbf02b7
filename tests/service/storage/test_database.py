from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from tests.plants import PLANT
from tests.servers import Installation
from tuyere.settings import Settings
from tuyere.storage.database import Database
from tuyere.storage.schema import metadata
from tuyere_models.errors import InputError


def test_the_migrations_build_the_schema_that_the_code_uses(tmp_path, backend):
    with Database.of(Settings(data_dir=tmp_path, **backend)).reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_processes_that_start_together_migrate_once(tmp_path, backend):
    site = Installation(tmp_path, PLANT, **backend)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: site.run("keys", "create", name, "--role", "ingest"), "abc"))
    assert site.run("keys", "list").stdout.count("ingest") == 3


def test_a_database_of_a_later_release_is_left_alone(tmp_path):
    with Database.of(Settings(data_dir=tmp_path)).writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="written by a later Tuyere"):
        Database.of(Settings(data_dir=tmp_path))
