"""Readiness while the database takes no writes.

Only root can mount a small disk to fill, so each database is made to refuse in another way.
"""

import resource
import sqlite3
from contextlib import closing, contextmanager

import psycopg
import pytest
from sqlalchemy import event

from tests.bundles import deploy, promote, serving
from tests.forks import Site, metric
from tests.plants import PLANT, T0, as_body, casts
from tests.servers import eventually, new_database
from tuyere.storage import write_health
from tuyere_models.core.times import HOUR, iso

UNIT = "/v1/units/bf1"
SAMPLES = {"time": [iso(T0 + n) for n in range(2000)], "values": {"other": [1] * 2000}}


@contextmanager
def files_cannot_grow(client, _):
    before = resource.prlimit(client.server.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(client.server.pid, resource.RLIMIT_FSIZE, (40_000, before[1]))
    yield "disk refuses writes"
    resource.prlimit(client.server.pid, resource.RLIMIT_FSIZE, before)


@contextmanager
def read_only(_, url):
    """As a hosted PostgreSQL turns when its disk is nearly full."""
    with psycopg.connect(url, autocommit=True) as own:

        def switch(state):
            own.execute(
                f"ALTER DATABASE {own.info.dbname} SET default_transaction_read_only={state}"
            )
            own.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                "WHERE datname = current_database() AND pid <> pg_backend_pid()"
            )

        switch("on")
        yield "read-only"
        switch("off")


@pytest.mark.parametrize("trouble", [files_cannot_grow, read_only])
def test_readiness_finds_out_by_itself_both_ways(tmp_path, postgres_url, other_silicon, trouble):
    url = new_database(postgres_url) if trouble is read_only else None
    with Site(tmp_path, PLANT, **{"database_url": url} if url else {}).serving() as client:
        client.post(f"{UNIT}/samples", json=as_body(casts(20))).raise_for_status()
        deploy(client, f"{UNIT}/models/silicon", other_silicon.bundle)
        with trouble(client, url) as cause:
            eventually(lambda: cause in client.get("/readyz").text, 10)
            assert client.get("/readyz").status_code == 503
            assert cause in client.get("/v2/health/ready").json()["error"]
            assert metric(client.get("/metrics").text, "database_writable") == 0
            said = client.get(f"{UNIT}/silicon", params={"at": iso(T0 + 38 * HOUR)})
            assert said.json()["status"] == "ok"
        eventually(lambda: client.get("/readyz").is_success)
        assert metric(client.get("/metrics").text, "database_writable") == 1
        assert client.post(f"{UNIT}/samples", json=SAMPLES).json()["stored"] == 2000


@contextmanager
def no_room_for_samples(database):
    """The database's own error for a full disk, which a small trial elsewhere does not meet."""
    if database.is_sqlite:

        def limit(connection, *_):
            connection.execute(f"PRAGMA max_page_count = {pages}")

        pages = 1
        event.listen(database._engine, "checkout", limit)
        yield
        pages = 1 << 30
    else:
        with database.writing() as connection:
            connection.exec_driver_sql(
                "CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS "
                "'BEGIN RAISE disk_full; END'; "
                "CREATE TRIGGER fail BEFORE INSERT ON sample_log EXECUTE FUNCTION fail()"
            )
        yield
        with database.writing() as connection:
            connection.exec_driver_sql("DROP TRIGGER fail ON sample_log")


def test_a_write_that_finds_the_disk_full_says_so_and_ends_readiness(
    worker, backend, other_silicon, monkeypatch
):
    monkeypatch.setattr(write_health, "FAULT_SECONDS", 2)
    api = worker(**backend)
    api.post("/bf1/samples", json=as_body(casts(20))).raise_for_status()
    version = promote(api, other_silicon)
    with no_room_for_samples(api.service.database):
        for reply in (api.post("/bf1/samples", json=SAMPLES), api.get("http://test/readyz")):
            assert reply.status_code == 503 and "disk is full" in reply.json()["detail"]
        assert serving(api) == version
    eventually(lambda: api.get("http://test/readyz").is_success)
    assert api.post("/bf1/samples", json=SAMPLES).json()["stored"] == 2000


def test_the_trial_write_waits_for_no_writer_and_leaves_nothing(api, tmp_path):
    with closing(sqlite3.connect(tmp_path / "data" / "tuyere.db")) as other:
        before = other.execute("SELECT * FROM sqlite_schema").fetchall()
        other.execute("BEGIN IMMEDIATE")
        assert api.get("http://test/readyz").is_success
        other.rollback()
        assert api.get("http://test/readyz").is_success
        assert other.execute("SELECT * FROM sqlite_schema").fetchall() == before
