"""What a correction replaces stays on record, with who wrote it and when."""

import getpass
import json

import pytest
from alembic import command
from alembic.config import Config
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import MetaData

from tests.forks import Site
from tests.plants import PLANT, T0
from tuyere.api.routes.tasks.charging.schemas import MatricesOut
from tuyere.api.schemas import examples
from tuyere.core.roles import Role
from tuyere.core.settings import Settings
from tuyere.storage.database import Database, database_url
from tuyere.storage.events import put_events, read_versions
from tuyere_models.core.times import DAY, EARLIEST, HOUR, LATEST, MINUTE, iso
from tuyere_models.data.events import Event, Version, settle_events
from tuyere_models.plant.matrix import Matrix

A = examples.WHAT_IF["matrix"]
B = A | {"ore_rings": [1, *A["ore_rings"][1:]]}
SPAN = {"from": iso(T0), "to": iso(T0 + DAY)}


def table_of(matrix):
    row = {"time": iso(T0), **Matrix(**matrix).columns()}
    return "".join(",".join(map(str, each)) + "\n" for each in (row, row.values()))


def story(row, part):
    return [(each[part], each["who"], each["recorded"]) for each in (*row["replaced"], row)]


def test_a_replaced_matrix_is_kept_with_its_author(worker, backend, clock):
    api, told = worker(**backend), []
    for name, role, matrix, path, is_news in [
        ("anna", Role.OPERATOR, A, "matrices", True),
        ("dcs", Role.INGEST, B, "matrices", True),
        ("echo", Role.INGEST, B, "matrices", False),
        ("files", Role.INGEST, A, "samples", True),
    ]:
        clock.now += MINUTE
        key = {"Authorization": f"Bearer {api.service.keys.create(name, role)}"}
        as_json = json.dumps({"time": iso(T0), "matrix": matrix})
        body = as_json if path == "matrices" else table_of(matrix)
        assert api.post(f"/bf1/{path}", content=body, headers=key).json()["stored"] == is_news
        told += [(matrix["ore_rings"], name, iso(clock.now))] * is_news
    for span in (SPAN, {}):  # within the span, and in force from before it
        listed = api.get("/bf1/matrices", params=span).json()
        MatricesOut.model_validate(listed)
        [row] = listed["matrices"]
        assert [(m["ore_rings"], *rest) for m, *rest in story(row, "matrix")] == told
    assert api.get("/bf2/matrices", params=SPAN).json() == {"matrices": []}


def test_imports_are_on_record_and_so_in_backups_and_exports(tmp_path):
    site, me = Site(tmp_path / "site", PLANT), f"import ({getpass.getuser()})"
    for matrix, temperature in ((A, 1620), (B, 1640), (B, 1640)):
        (site.folder / "bf1.csv").write_text(table_of(matrix))
        (site.folder / "eaf1.csv").write_text(
            f"heat,time,tap_temperature\n7,{iso(T0)},{temperature}"
        )
        for unit in ("bf1", "eaf1"):
            site.run("import", f"{unit}.csv", "--unit", unit)
    site.run("backup", tmp_path / "copy.db")
    restored = Site(tmp_path / "restored", PLANT)
    restored.run("restore", tmp_path / "copy.db")
    with restored.serving() as client:
        [heat] = client.get("/v1/units/eaf1/heats", params=SPAN).json()["heats"]
    assert [each[:2] for each in story(heat, "tap_temperature")] == [(1620, me), (1640, me)]
    restored.run("export", "--unit", "bf1", "--out", "out")
    line = json.loads((restored.folder / "out" / "corrections.jsonl").read_text())
    assert [(each["values"], each["who"]) for each in line["versions"]] == [(A, me), (B, me)]
    assert " 0 new or corrected" in restored.run("import", "out", "--unit", "bf1")


def test_what_an_earlier_release_stored_has_no_author_and_is_kept_too(tmp_path, backend, worker):
    (tmp_path / "data").mkdir()
    old = Database(database_url(Settings(data_dir=tmp_path / "data", **backend)), 1)
    config, tables = Config(), MetaData()
    config.set_main_option("script_location", "tuyere_migrations:")
    with old.writing() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "0002")
        tables.reflect(connection)
        row = {"unit": "eaf1", "kind": "heat", "key": "7", "time": T0, "arrival": T0 + MINUTE}
        connection.execute(
            tables.tables["events"].insert(), row | {"body": '{"tap_temperature":1620}'}
        )
    old.close()
    api = worker(**backend)
    api.post("/eaf1/heats", json=[{"heat": 7, "time": iso(T0), "tap_temperature": 1640}])
    [heat] = api.get("/eaf1/heats", params=SPAN).json()["heats"]
    first, second = story(heat, "tap_temperature")
    assert (first, second[:2]) == ((1620, None, iso(T0 + MINUTE)), (1640, "engineer0"))


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    return Database.of(Settings(data_dir=tmp_path_factory.mktemp("events")))


HEATS = st.builds(
    Event,
    st.just("heat"),
    st.sampled_from("78"),
    st.integers(0, 20).map(lambda hours: T0 + hours * HOUR),
    st.dictionaries(st.sampled_from("ab"), st.integers(0, 2)),
)


@given(st.lists(st.lists(HEATS, min_size=1, max_size=3), max_size=10))
def test_whatever_was_once_stored_is_found_once_under_a_present_event(database, requests):
    present, written = [], []
    with database.writing() as connection:
        for n, sent in enumerate(requests):
            put_events(connection, "eaf1", sent, n, f"key {n}")
            stored = [Version(event, 0, None) for event in present]
            before, present = present, settle_events(sent, stored)
            written += [(event, n, f"key {n}", True) for event in present if event not in before]
        found = list(read_versions(connection, "eaf1", "heat", EARLIEST, LATEST))
        connection.rollback()
    assert [versions[-1].event for versions in found] == present
    kept = [version for versions in found for version in versions]
    assert len(kept) == len(written) and all(each in kept for each in written)
