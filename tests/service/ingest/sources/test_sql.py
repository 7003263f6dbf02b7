import sqlite3
from contextlib import closing
from datetime import datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import psycopg
import pytest

from tests.chutes import MATRIX, UNBOUNDED, block, plant
from tests.plants import ms
from tests.polled import Polled
from tests.servers import new_database
from tuyere.ingest.sources import sql, tables
from tuyere.ingest.sources.sql import connection, new_rows
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import DAY, HOUR, LATEST, MINUTE, SECOND, iso
from tuyere_models.data.events import Recent
from tuyere_models.plant.chute import DEFAULT_CHUTE

LONG = "SELECT time, tag, value FROM h WHERE time >= :since"


@pytest.fixture(autouse=True)
def stepped(monkeypatch, clock):
    """The sources go by the test's clock, and each resumption is a poll and a sweep."""
    ticks = iter(range(0, 10**9, 10_000))
    monkeypatch.setattr(sql, "time", SimpleNamespace(monotonic=lambda: next(ticks)))
    for module in (sql, new_rows, tables):
        monkeypatch.setattr(module, "now", lambda: clock.now)


@pytest.fixture(params=["sqlite", "postgresql"])
def historian(request, tmp_path):
    if request.param == "sqlite":
        url = f"sqlite:///{tmp_path / 'plant.db'}"
        own = sqlite3.connect(tmp_path / "plant.db", isolation_level=None)
    else:
        url = new_database(request.getfixturevalue("postgres_url"))
        own = psycopg.connect(url, autocommit=True)
    with closing(own):
        own.execute("CREATE TABLE h (time timestamp, tag text, value float)")
        yield SimpleNamespace(url=url, run=own.execute, kind=request.param)


def local(time, zone="Asia/Shanghai"):
    return f"{datetime.fromtimestamp(time / SECOND, ZoneInfo(zone)):%Y-%m-%d %H:%M:%S}"


def add(historian, time, value, tag="si", zone="Asia/Shanghai"):
    historian.run(f"INSERT INTO h VALUES ('{local(time, zone)}', '{tag}', {value})")


def polled(api, historian, query=LONG, unit="bf1", more=""):
    table = f'kind="sql"\nunit="{unit}"\nurl="{historian.url}"\nquery="""{query} """\n{more}'
    return Polled(api, table).poll()


def test_late_rows_and_corrections_are_caught_and_nothing_else_is_sent_again(api, historian, clock):
    now = clock.now
    for age, value in ((8 * DAY, 0.1), (2 * DAY, 0.2), (MINUTE, -1)):
        add(historian, now - age, value)
    source = polled(api, historian)
    assert source.values("si") == {now - 2 * DAY: 0.2, now - MINUTE: -1}
    assert source.poll().sent == 0

    add(historian, now - 7 * HOUR, 0.3)
    for before, after in ((-1, -2), (-2, -1)):
        historian.run(f"UPDATE h SET value = {after} WHERE value = {before}")
        stored = source.poll().values("si")
        assert stored == {now - 2 * DAY: 0.2, now - 7 * HOUR: 0.3, now - MINUTE: after}


@pytest.mark.parametrize("historian", ["postgresql"], indirect=True)
def test_since_may_be_cast(api, historian, clock):
    add(historian, clock.now, 1)
    assert polled(api, historian, LONG + "::timestamp").values("si") == {clock.now: 1}


def test_it_resumes_after_an_outage_longer_than_its_reach(api, historian, clock, monkeypatch):
    monkeypatch.setattr(connection, "_PIECE_CELLS", 9)
    add(historian, start := clock.now, 0)
    source = polled(api, historian)
    for day in range(1, 11):
        add(historian, start + day * DAY, day)
    clock.now += 10 * DAY
    source.restart()
    assert source.poll(2).values("si") == {start + day * DAY: day for day in range(11)}


def test_a_row_from_the_future_is_named_and_waits_for_its_time(api, historian, clock):
    add(historian, planned := clock.now + HOUR, 0.5)
    add(historian, clock.now + 3650 * DAY, 9)
    source = polled(api, historian)
    assert not source.values("si") and "ahead of the clock" in source.warnings[0]
    add(historian, late := clock.now - HOUR, 0.4)
    clock.now += HOUR
    assert source.poll().values("si") == {late: 0.4, planned: 0.5}


@pytest.mark.parametrize("where", ["WHERE ts >= :since", "WHERE ms >= :since_ms", ""])
def test_wide_rows_in_utc_are_read_for_a_unit_in_another_zone(api, historian, clock, where):
    historian.run("CREATE TABLE w (ts timestamptz, ms bigint, coal text, pumping boolean)")
    for time in (clock.now - 30 * DAY, clock.now):
        historian.run(f"INSERT INTO w VALUES ('{iso(time)}', {time}, '41,500', true)")
    query = f'SELECT ts, coal AS "喷煤", pumping FROM w {where}'
    source = polled(api, historian, query, more='reach_back = "1h"')
    assert source.values("喷煤") == {clock.now: 41.5}
    assert source.values("pumping") == {clock.now: 1}


def test_a_source_may_have_its_own_time_zone(api, historian, clock):
    add(historian, clock.now, 0.5, zone="UTC")
    source = polled(api, historian, more='timezone = "utc"\nreach_back = "1h"')
    assert source.values("si") == {clock.now: 0.5}


def test_local_times_keep_their_places_when_the_clocks_go_back(api, historian, clock):
    times = range(ms("2025-10-25T23:40Z"), ms("2025-10-26T02:20Z"), 10 * MINUTE)
    clock.now = times[0]
    source = polled(api, historian, f"{LONG} ORDER BY time, value", "bf2")
    for n, clock.now in enumerate(times):
        add(historian, clock.now, n, zone="Europe/Berlin")
        source.poll()
    source.restart()
    assert source.poll(2).values("si") == {time: n for n, time in enumerate(times)}


def test_a_heat_is_completed_and_a_bad_row_costs_no_other(api, historian, clock):
    historian.run("CREATE TABLE l2 (time timestamp, heat text, energy float, temperature float)")
    for heat, age in (("A1", 2), ("x" * 300, 1), ("A3", 0)):
        time = local(clock.now - age * HOUR, "UTC")
        historian.run(f"INSERT INTO l2 VALUES ('{time}', '{heat}', 30, NULL)")
    query = "SELECT time, heat, energy, temperature AS tap_temperature FROM l2 WHERE time >= :since"
    source = polled(api, historian, query, "eaf1")
    assert "too long" in source.warnings[0]
    historian.run("UPDATE l2 SET temperature = 1620 WHERE heat = 'A1'")
    source.poll()
    heats = api.get("eaf1/heats", params={"from": iso(clock.now - DAY)}).json()["heats"]
    assert [(h["heat"], h["tap_temperature"]) for h in heats] == [("A1", 1620), ("A3", None)]


def test_a_matrix_that_is_logged_all_the_time_counts_when_it_changes(api, historian, clock):
    def cell(name):
        return 50 - 2 * DEFAULT_CHUTE.columns.index(name) % 22 if "angle" in name else "value"

    columns = ", ".join(f"{cell(name)} AS {name}" for name in DEFAULT_CHUTE.columns)
    source = polled(api, historian, f"SELECT time, {columns} FROM h WHERE time >= :since")
    start = clock.now
    for rings in (1, 1, 2, 2, 1):
        clock.now += MINUTE
        add(historian, clock.now, rings)
        assert not source.poll().warnings
    changes = api.service.events.recent("bf1", Recent("matrix", LATEST, 0), LATEST)
    assert [(each.time - start) // MINUTE for each in changes] == [1, 3, 5]


def test_a_matrix_whose_rows_come_one_by_one_is_stored_when_it_is_whole(worker, historian, clock):
    positions = ", ".join(f"p{n} float" for n in range(1, 7))
    historian.run(f"CREATE TABLE m (time timestamp, dump text, kind text, {positions})")
    api = worker(plant(UNBOUNDED))
    source = polled(api, historian, "SELECT * FROM m WHERE time >= :since")
    for dump, kind, *cells in block(MATRIX, blank="NULL"):
        assert not api.get("/bf1/matrices").json()["matrices"]
        values = f"'{local(clock.now, 'UTC')}', '{dump}', '{kind}', {', '.join(map(str, cells))}"
        historian.run(f"INSERT INTO m VALUES ({values})")
        source.poll()
    assert [each["matrix"] for each in api.get("/bf1/matrices").json()["matrices"]] == [
        MATRIX.body()
    ]
    assert not source.poll().warnings


WRITES = [
    "DELETE FROM h",
    "DELETE FROM h RETURNING *",
    "SELECT 1; COMMIT; DELETE FROM h",
    "WITH gone AS (DELETE FROM h RETURNING *) SELECT * FROM gone",
    "SELECT * INTO copied FROM h",
    "/* SELECT */ DROP TABLE h",
    "VACUUM INTO 'copy.db'",
    "ATTACH 'copy.db' AS copy",
]


def test_it_cannot_write(api, historian, clock, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    add(historian, clock.now, 0.5)
    for query in WRITES:
        with pytest.raises(InputError, match="never writes"):
            polled(api, historian, query)
    hidden = []
    if historian.kind == "postgresql":
        historian.run("CREATE SEQUENCE counter")
        historian.run(
            "CREATE FUNCTION wipe() RETURNS int AS 'DELETE FROM h; SELECT 1' LANGUAGE sql"
        )
        hidden = ["SELECT wipe()", "SELECT nextval('counter')"]
    for query in WRITES + hidden:  # the connection refuses them too, without the plant file's check
        with (
            closing(connection.Reader(historian.url, None, query, ZoneInfo("UTC"), 9000)) as reader,
            pytest.raises(InputError, match="the query failed"),
        ):
            list(reader.read(0))
    assert historian.run("SELECT value FROM h").fetchall() == [(0.5,)]
    assert not (tmp_path / "copy.db").exists()


def test_a_query_may_name_a_statement_in_its_text_or_comments(api, historian, clock):
    add(historian, clock.now, 0.5)
    query = f"-- never delete; ever\n{LONG} AND tag <> 'update; insert';"
    assert polled(api, historian, query).values("si") == {clock.now: 0.5}


def test_a_missing_file_is_not_made(api, tmp_path):
    with pytest.raises(InputError, match="there is no file"):
        polled(api, SimpleNamespace(url=f"sqlite:///{tmp_path / 'none.db'}"))
    assert not (tmp_path / "none.db").exists()


def test_postgresql_ends_a_query_that_hangs(postgres_url):
    query = "SELECT pg_sleep(60)"
    reader = connection.Reader(f"{postgres_url}/postgres", None, query, ZoneInfo("UTC"), 50)
    with closing(reader), pytest.raises(InputError, match="statement timeout"):
        list(reader.read(0))
