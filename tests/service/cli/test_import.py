import sqlite3

import numpy as np
import pandas as pd
import pytest

from tests.forks import Site
from tests.plants import PLANT, T0, casts, heats
from tests.servers import eventually
from tuyere_models.core.times import MINUTE, iso, iso_each


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path, PLANT)


def words(output):
    return " ".join(output.split())


def test_a_dry_run_reports_the_file_and_stores_nothing(site):
    times = [*range(10), *range(70, 80)]
    rows = [f"{iso(T0 + n * MINUTE)},2.2,{'Shutdown' if n == 3 else 0.4},1" for n in times]
    (site.folder / "f.csv").write_text(
        "\n".join(["time,top_pressure,si,[b]old", *rows, "soon,1,1,1"])
    )
    said = words(site.run("import", "f.csv", "--unit", "bf2", "--dry-run"))
    for line in (
        "Rows 20",
        "Span 2024-03-01T00:00:00Z to 2024-03-01T01:19:00Z",
        "Step 1 min",
        "Gaps 1; the longest is 1 h, after 2024-03-01T00:09:00Z",
        "Unmapped [b]old",
        "Bad values si: 1 not a number",
        'top_pressure fits unit = "bar"',
        "Left out 1 rows: the time cannot be read. The first: f.csv, row 22",
    ):
        assert line in said
    assert not (site.folder / "tuyere-data").exists()


def test_start_dates_a_cast_table_without_times(site):
    casts(3).drop(columns="time").to_csv(site.folder / "f.csv")
    assert "--start" in site.run("import", "f.csv", "--unit", "bf1", status=1)
    said = words(site.run("import", "f.csv", "--unit", "bf1", "--start", "2024-03-01 08:00"))
    assert "Span 2024-03-01T00:00:00Z to 2024-03-01T04:00:00Z" in said and "Stored 12 new" in said


def test_a_heat_table_is_imported_once(site):
    heats(1500).to_csv(site.folder / "f.csv", index=False)
    assert "Stored 1,500 new" in words(site.run("import", "f.csv", "--unit", "eaf1"))
    assert "Stored 0 new" in words(site.run("import", "f.csv", "--unit", "eaf1"))


def test_live_data_gets_in_during_an_import_and_a_killed_import_can_be_run_again(site):
    rows, tags = 60_000, 20
    table = pd.DataFrame(np.random.default_rng(0).random((rows, tags)).round(3)).add_prefix("t")
    table.set_axis(iso_each(T0 + MINUTE * np.arange(rows))).to_csv(
        site.folder / "f.csv", index_label="time"
    )
    command = ["import", "f.csv", "--unit", "bf1"]
    with site.serving() as client:
        database = sqlite3.connect(site.folder / "tuyere-data" / "tuyere.db")

        def imported():
            return database.execute(
                "SELECT coalesce(sum(standing), 0) FROM blocks JOIN tags ON tags.id = tag"
                " WHERE name LIKE 't%'"
            ).fetchone()[0]

        with site.started(*command) as importing:
            eventually(imported)
            for minute in range(1, 4):
                live = {"time": [iso(T0 - minute * MINUTE)], "values": {"si": [0.4]}}
                assert client.post("/v1/units/bf1/samples", json=live).json()["stored"] == 1
            importing.kill()
    before = imported()
    assert 0 < before < rows * tags
    assert f"Stored {rows * tags - before:,} new" in words(site.run(*command))
    assert imported() == rows * tags
