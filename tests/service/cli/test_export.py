import csv
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from tests.forks import Site
from tests.plants import PLANT, T0, UNITS, casts, heats, read, readings
from tests.record import write
from tuyere.reports.exporting import export
from tuyere.storage.unit_snapshot import UnitSnapshot
from tuyere_models.core.times import EARLIEST, LATEST, MINUTE, iso
from tuyere_models.files.batches import Batch, read_batches
from tuyere_models.files.source import Reading, Source
from tuyere_models.plant.file import parse_plant
from tuyere_training.pipeline.records import Selection, read_records
from tuyere_training.simulators.histories import blast_furnace, eaf

AWKWARD = f"""Tag;Time;Value;Quality
顶压;{iso(T0)};0,221;192
顶压;{iso(T0 + 1500)};I/O Timeout;0
顶压;{iso(T0 + 3000)};-9999;Good
喷煤;{iso(T0)};-0,0;Bad
喷煤;{iso(T0 + 3000)};1,234;
=A1+B2;{iso(T0)};1,5e-7;216
time;{iso(T0)};1234,5678901234;
"a ""quoted""; tag";{iso(T0)};3;
"""


def records(site, unit, path, selection=None):
    described = parse_plant((site.folder / "plant.toml").read_text()).unit(unit)
    return read_records([site.folder / path], unit, described, selection or Selection(), Reading())


def round_trip(site, unit, original, out="out", *span):
    site.run("import", original, "--unit", unit)
    site.run("export", "--unit", unit, "--out", out, *span)
    return records(site, unit, out)


def test_a_furnace_trains_from_its_export_as_from_its_files(tmp_path, backend):
    site = Site(tmp_path, blast_furnace.PLANT.replace("simulated = true", ""), **backend)
    blast_furnace.write_history(tmp_path / "files", 3, 2)
    exported, original = round_trip(site, "bf1", "files"), records(site, "bf1", "files")
    assert exported.fingerprint() == original.fingerprint() and original.events
    assert exported.simulated and not exported.unit.simulated


def test_an_arc_furnace_with_stage_totals_does_too(tmp_path):
    site = Site(tmp_path, eaf.PLANT)
    eaf.write_history(tmp_path / "files", 3, 30)
    exported, original = round_trip(site, "eaf1", "files"), records(site, "eaf1", "files")
    assert exported.fingerprint() == original.fingerprint() and original.samples
    assert exported.events == original.events != []


@pytest.mark.parametrize(
    "setting", ["", 'decimal = ","\nencoding = "gbk"\ntime_format = "%d/%m/%Y"']
)
def test_raw_tags_and_qualities_come_back_as_they_were_sent(tmp_path, setting):
    plant = PLANT.replace('quality = "opc_da"', f'quality = "opc_da"\n{setting}')
    site, unit = Site(tmp_path, plant), parse_plant(plant).unit("bf1")
    (tmp_path / "log.csv").write_bytes(AWKWARD.encode("gbk"))
    exported = round_trip(site, "bf1", "log.csv", "out.csv")
    assert exported.fingerprint() == records(site, "bf1", "log.csv").fingerprint()
    sent, back = (read((tmp_path / name).read_bytes(), unit) for name in ("log.csv", "out.csv"))
    assert sent.samples.keys() == back.samples.keys() and len(sent.samples) == 5
    for tag, each in sent.samples.items():
        for part in ("time", "value", "quality"):
            np.testing.assert_array_equal(getattr(back.samples[tag], part), getattr(each, part))
    assert "\n=" not in (text := (tmp_path / "out.csv").read_text()) and "'=a1+b2" in text


def test_heats_keep_their_text_and_none_of_it_is_a_formula(tmp_path):
    site, table = Site(tmp_path, PLANT), heats(6)
    table["@grade"] = ["=1+1", "S355", "-", "+x", 'a, "b"\nc', None]
    table["heat"] = ["=cmd|x", "007", "-5", None, "H4", "H5"]
    table["energy"] = table["energy"].astype(object).mask(table.index == 2, "No Data")
    table.assign(lime=-1.5).to_csv(tmp_path / "heats.csv", index=False)
    exported = round_trip(site, "eaf1", "heats.csv")
    assert exported.events == records(site, "eaf1", "heats.csv").events
    with (tmp_path / "out" / "heats.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = {cell for row in csv.reader(file) for cell in row}
    assert {cell for cell in cells if cell.startswith(tuple("=+-@"))} == {"-1.5"}


def test_a_span_is_what_training_would_select(tmp_path):
    site, (start, end) = Site(tmp_path, PLANT), T0 + MINUTE * np.array([121, 600])
    casts(20).to_csv(tmp_path / "casts.csv", index=False)
    exported = round_trip(site, "bf1", "casts.csv", "out", "--from", iso(start), "--to", iso(end))
    selected = records(site, "bf1", "casts.csv", Selection(start, end))
    assert exported.fingerprint() == selected.fingerprint() and len(exported.samples["si"]) == 4


def test_a_simulated_units_export_says_so_under_any_plant_file(tmp_path):
    site = Site(tmp_path, PLANT + "simulated = true")
    heats(6).to_csv(tmp_path / "heats.csv", index=False)
    round_trip(site, "eaf1", "heats.csv")
    exported = records(Site(tmp_path, PLANT), "eaf1", "out")
    assert exported.simulated and not records(site, "eaf1", "heats.csv").simulated
    assert exported.fingerprint() == records(site, "eaf1", "heats.csv").fingerprint()


def test_an_export_replaces_nothing_and_is_never_empty(tmp_path):
    site = Site(tmp_path, PLANT)
    casts(20).to_csv(tmp_path / "casts.csv", index=False)
    assert "no sample" in site.run("export", "--unit", "bf1", "--out", "out", status=1)
    site.run("import", "casts.csv", "--unit", "bf1")
    for taken in ("casts.csv", "."):
        assert "there already" in site.run("export", "--unit", "bf1", "--out", taken, status=1)
    assert len(pd.read_csv(tmp_path / "casts.csv")) == 20 and not (tmp_path / "out").exists()


def test_memory_does_not_grow_with_the_history(tmp_path):
    peaks = []
    with Site(tmp_path, PLANT).database() as database:
        for unit, minutes in (("bf1", 16_000), ("bf2", 48_000)):
            each = readings(T0 + MINUTE * np.arange(minutes), np.arange(minutes))
            write(database, unit, dict.fromkeys("e", each))
            with database.reading() as connection:
                tracemalloc.start()
                export(
                    UnitSnapshot(connection, unit, EARLIEST, LATEST), UNITS[unit], tmp_path / unit
                )
                peaks.append(tracemalloc.get_traced_memory()[1])
                tracemalloc.stop()
    batches = read_batches(Source.at(tmp_path / "bf2"), UNITS["bf2"], Reading())
    assert len(Batch.of_all(batches).samples["e"]) == 48_000 and peaks[1] < 1.5 * peaks[0]


def test_two_like_heats_under_a_stuck_number_are_read_back_as_two(api, clock, tmp_path):
    for _ in range(2):
        clock.now += 48 * MINUTE
        heat = {"heat": "7", "time": iso(clock.now), "tap_temperature": 1620, "energy": 30}
        api.post("/eaf1/heats", json=[heat]).raise_for_status()
    with api.service.samples.snapshot("eaf1", EARLIEST, LATEST) as snapshot:
        export(snapshot, UNITS["eaf1"], tmp_path / "out")
        stored = list(snapshot.events("heat"))
    batches = read_batches(Source.at(tmp_path / "out"), UNITS["eaf1"], Reading())
    again = Batch.of_all(batches).events
    assert len(stored) == 2 and [(e.time, e.body) for e in again] == [
        (e.time, e.body) for e in stored
    ]
