"""Time limits, PgBouncer and TLS, on real servers."""

import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest
from alembic import command
from sqlalchemy import func, select
from sqlalchemy.exc import OperationalError

from tests import servers
from tests.bundles import deploy
from tests.forks import Site
from tests.plants import PLANT, T0, as_body, casts
from tests.servers import eventually, require
from tuyere.cli.database import export
from tuyere.core.settings import Settings
from tuyere.reports import exporting
from tuyere.storage import postgresql
from tuyere.storage.database import Database, lock_unit
from tuyere.storage.migration import NEWEST
from tuyere_models.core.times import HOUR, iso

OTHERS = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"


@pytest.fixture
def direct(postgres_url):
    return servers.new_database(postgres_url)


@pytest.fixture
def pooled(direct):
    require(servers.pgbouncer_program(), "pgbouncer")
    with servers.pgbouncer(direct, sessions=3) as url:
        yield url


@pytest.fixture(params=["direct", "pooled"])
def url(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def short_limits(monkeypatch):
    monkeypatch.setattr(postgresql, "STATEMENT_SECONDS", 0.3)
    monkeypatch.setattr(postgresql, "IDLE_SECONDS", 0.3)


def waiting(url):
    with psycopg.connect(url) as own:
        return own.execute(f"SELECT count(*) {OTHERS} AND wait_event_type = 'Lock'").fetchone()[0]


def test_a_statement_that_timed_out_has_ended_in_the_server(direct, url, monkeypatch):
    database = Database.of(Settings(database_url=url))
    monkeypatch.setattr(postgresql, "STATEMENT_SECONDS", 0.3)

    def within(transaction):
        with transaction() as connection:
            lock_unit(connection, "bf1")

    with psycopg.connect(direct) as holder:
        holder.execute("LOCK TABLE unit_heads")
        with pytest.raises(OperationalError):
            database.revision("bf1")
        for transaction in (database.reading, database.writing):
            with pytest.raises(OperationalError):
                within(transaction)
        assert waiting(direct) == 0
        database.check_ready()
    within(database.writing)


def test_a_shorter_limit_of_the_administrators_stays_and_a_longer_one_does_not(direct):
    for theirs, ours in (("5s", "5s"), ("1h", "1min")):
        settings = Settings(database_url=f"{direct}?options=-cstatement_timeout%3D{theirs}")
        with Database.of(settings).reading() as connection:
            assert connection.scalar(select(func.current_setting("statement_timeout"))) == ours


@pytest.mark.usefixtures("short_limits")
def test_migrations_and_exports_take_as_long_as_they_need(url, tmp_path, monkeypatch):
    upgrade, finished = command.upgrade, []

    def dawdle(connection):
        connection.execute(select(func.pg_sleep(0.5)))
        time.sleep(0.5)
        finished.append(connection.scalar(select(1)))
        return {"file": 1}

    def slow_upgrade(config, to):
        if to == NEWEST:
            dawdle(config.attributes["connection"])
        upgrade(config, to)

    monkeypatch.setattr(command, "upgrade", slow_upgrade)
    monkeypatch.setattr(exporting, "export", lambda stored, *_: dawdle(stored.connection))
    monkeypatch.setenv("TUYERE_DATABASE_URL", url)
    monkeypatch.chdir(Site(tmp_path, PLANT).folder)
    export("bf1", Path("out"))
    assert finished == [1, 1]


def test_the_wait_of_a_migration_that_was_killed_ends_too(direct, tmp_path):
    site = Site(tmp_path, PLANT, database_url=direct)
    site.run("migrate")
    with psycopg.connect(direct) as holder:
        holder.execute("LOCK TABLE alembic_version")
        with site.started("migrate") as migration:
            eventually(lambda: waiting(direct))
            migration.kill()
        eventually(lambda: not waiting(direct), 20)


def test_through_pgbouncer_all_works_and_its_sessions_stay_clean(pooled, tmp_path, other_silicon):
    site, sent = Site(tmp_path, PLANT, database_url=pooled), as_body(casts(20))
    rows = [
        f"{at},{tag},{value}"
        for tag, values in sent["values"].items()
        for at, value in zip(sent["time"], values, strict=True)
    ]
    (tmp_path / "casts.csv").write_text("\n".join(["time,tag,value", *rows]))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(site.run, ["migrate"] * 2))
        site.run("import", "casts.csv", "--unit", "bf1")
        with site.serving() as client:
            deploy(client, "/v1/units/bf1/models/silicon", other_silicon.bundle)

            def post_and_ask(number):
                body = {"time": [iso(T0 + number)], "values": {"other": [1]}}
                client.post("/v1/units/bf1/samples", json=body).raise_for_status()
                said = client.get("/v1/units/bf1/silicon", params={"at": iso(T0 + 38 * HOUR)})
                return said.raise_for_status().json()["status"]

            assert set(pool.map(post_and_ask, range(40))) == {"ok"}
    assert f"{len(rows) + 40:,} rows" in site.run("export", "--unit", "bf1", "--out", "out.csv")

    left = """SELECT name FROM pg_settings WHERE name LIKE '%timeout' AND source = 'session'
        UNION SELECT name FROM pg_prepared_statements UNION SELECT name FROM pg_cursors
        UNION SELECT locktype FROM pg_locks WHERE locktype = 'advisory'"""
    others = [psycopg.connect(pooled) for _ in range(3)]  # each keeps the session that it gets
    assert [each.execute(left).fetchall() for each in others] == [[]] * 3
    for each in others:
        each.close()


@pytest.mark.usefixtures("postgres_url")
def test_verify_full_takes_the_plants_authority_and_no_other(tmp_path, monkeypatch):
    for name in ("PGSSLROOTCERT", "PGSSLMODE", "SSL_CERT_FILE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    stranger, _ = servers.certify(tmp_path / "stranger")
    with tempfile.TemporaryDirectory() as folder:
        postgres = servers.Postgres(folder)
        authority, key = servers.certify(Path(folder, "tls"))
        shutil.chown(key, Path(folder).stat().st_uid)

        def is_encrypted(query="sslmode=verify-full", **variables):
            with monkeypatch.context() as patch:
                for name, value in variables.items():
                    patch.setenv(name, str(value))
                database = Database.of(Settings(database_url=f"{postgres.url}/postgres?{query}"))
                with database.reading() as connection:
                    return connection.connection.driver_connection.pgconn.ssl_in_use

        with postgres.running(ssl="on", ssl_cert_file=authority, ssl_key_file=key):
            assert is_encrypted(SSL_CERT_FILE=authority)
            assert is_encrypted("", PGSSLMODE="verify-full", SSL_CERT_FILE=authority)
            for variables in ({}, {"SSL_CERT_FILE": stranger}):
                with pytest.raises(OperationalError, match="certificate verify failed"):
                    is_encrypted(**variables)
            with pytest.raises(OperationalError, match="does not match host name"):
                is_encrypted(
                    "sslmode=verify-full&host=other&hostaddr=127.0.0.1", SSL_CERT_FILE=authority
                )
            # What libpq is told in its own ways comes first.
            assert is_encrypted(f"sslmode=verify-full&sslrootcert={authority}")
            assert is_encrypted(PGSSLROOTCERT=authority, SSL_CERT_FILE=stranger)
            (tmp_path / ".postgresql").mkdir()
            shutil.copy(authority, tmp_path / ".postgresql" / "root.crt")
            assert is_encrypted(SSL_CERT_FILE=stranger)
