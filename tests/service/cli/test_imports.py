"""Taking wrong data out: tuyere imports list and undo."""

import getpass

import pandas as pd
import pytest
from typer.testing import CliRunner

from tests.forks import Site
from tests.plants import PLANT, T0, heats
from tests.record import stored
from tuyere.cli import app
from tuyere.core.errors import ConflictError
from tuyere.ingest.intake import Intake
from tuyere.storage.data_changes import DataChanges
from tuyere.storage.events import EventStore
from tuyere_models.core.times import DAY, EARLIEST, HOUR, LATEST
from tuyere_models.data.events import Event
from tuyere_models.files.batches import Batch


@pytest.fixture
def site(tmp_path, backend):
    return Site(tmp_path, PLANT, **backend)


def words(output):
    return " ".join(output.split())


def test_an_import_under_the_wrong_time_zone_is_taken_out_and_the_right_one_stays(
    site, monkeypatch
):
    time = pd.date_range("2024-03-01", periods=48, freq="h")
    table = pd.DataFrame({"time": time, "co": range(48), "set point": 7})
    table.to_csv(site.folder / "march.csv", index=False)

    def load(zone):
        (site.folder / "plant.toml").write_text(PLANT.replace("Europe/Berlin", zone), "utf-8")
        return words(site.run("import", "march.csv", "--unit", "bf2"))

    assert "tuyere imports undo 1 --unit bf2" in load("Asia/Shanghai")
    assert "40 of them replace other values" in load("UTC")
    monkeypatch.chdir(site.folder)
    settings = {f"TUYERE_{name.upper()}": value for name, value in site.settings.items()}
    declined = CliRunner().invoke(app, "imports undo 1 --unit bf2", input="n\n", env=settings)
    assert declined.exit_code == 1 and "march.csv" in declined.output
    said = site.run("imports", "undo", "1", "--unit", "bf2", "--yes")
    assert "16 values are gone" in said and "Import 2, of march.csv, covers" in said
    with site.database() as database:
        assert stored(database, "bf2") == {
            (tag, T0 + n * HOUR): n if tag == "co" else 7
            for tag in ("co", "set_point")
            for n in range(48)
        }
    listed, user = words(site.run("imports", "list", "--unit", "bf2")), getpass.getuser()
    span = "2024-02-29T16:00:00Z 2024-03-02T15:00:00Z"
    assert f"import ({user}) import of march.csv {span} 96 undone" in listed
    assert f"undo ({user}) undo of 1 {span} 16 done" in listed


def test_undoing_the_last_import_twice_takes_out_only_one(site):
    for rows in (3, 5):
        heats(rows).to_csv(site.folder / "f.csv", index=False)
        site.run("import", "f.csv", "--unit", "eaf1")
    site.run("imports", "undo", "last", "--unit", "eaf1", "--yes")
    again = site.run("imports", "undo", "last", "--unit", "eaf1", "--yes", status=1)
    assert "import 2 was undone already" in again
    for number, unit in (("3", "eaf1"), ("1", "bf1"), ("last", "bf1")):
        assert "has no import" in site.run("imports", "undo", number, "--unit", unit, status=1)
    with site.database() as database:
        assert len(EventStore(database).versions("eaf1", "heat", EARLIEST, LATEST)) == 3


def heat(key, hours, **body):
    return Event("heat", key, T0 + hours * HOUR, body)


def test_undo_restores_heats_and_keeps_those_that_others_have_sent_or_corrected(site):
    with site.database() as database:
        intake, changes = Intake(database, lambda _: T0 + DAY), DataChanges(database)
        posted = [heat("moved", 0, t=1), heat("reused", 0, t=2), heat("reused", 8, t=3)]
        intake.store("eaf1", Batch(events=posted), "mes")
        wrong = [heat("moved", 1, t=9, more=9), heat("reused", 4, t=9), heat("new", 0, t=9)]
        wrong += [heat("repeated", 0, t=4), heat("corrected", 0, t=9)]
        intake.store_import("eaf1", [Batch(events=wrong)], "ana", "f.csv")
        later = [heat("repeated", 0, t=4), heat("corrected", 0, t=5)]
        assert intake.store("eaf1", Batch(events=later), "mes").changed == 1

        def versions():
            found = EventStore(database).versions("eaf1", "heat", T0, T0 + DAY)
            return [[(version.event, version.who) for version in each] for each in found]

        assert [(later[0], "ana")] in versions()
        changes.undo(changes.all("eaf1")[0], "ana", T0)
        expected = sorted(posted + later, key=lambda event: (event.time, event.key))
        assert versions() == [[(event, "mes")] for event in expected]


@pytest.mark.parametrize("repeats_it", [False, True])
def test_a_later_correction_does_not_keep_the_fields_of_an_import_that_is_undone(site, repeats_it):
    with site.database() as database:
        intake, changes = Intake(database, lambda _: T0 + DAY), DataChanges(database)
        intake.store("eaf1", Batch(events=[heat("1", 0, t=1, oxygen=4)]), "mes")
        intake.store_import("eaf1", [Batch(events=[heat("1", 0, oxygen=9, lime=9)])], "ana", "f")
        intake.store("eaf1", Batch(events=[heat("1", 0, t=2)]), "li")
        intake.store("eaf1", Batch(events=[heat("1", 0, t=3)]), "li")
        if repeats_it:
            intake.store("eaf1", Batch(events=[heat("1", 0, lime=9)]), "li")
        assert changes.undo(changes.all("eaf1")[0], "ana", T0).count == 1
        [versions] = EventStore(database).versions("eaf1", "heat", T0, T0 + DAY)
    bodies = [{"t": t, "oxygen": 4} for t in (1, 2, 3)]
    assert [each.event.body for each in versions] == bodies + [bodies[2] | {"lime": 9}] * repeats_it


def test_an_import_that_is_undone_while_it_runs_stops(site):
    with site.database() as database:
        changes = DataChanges(database)

        def batches():
            yield Batch(events=[heat("1", 0, t=1)])
            changes.undo(changes.all("eaf1")[0], "li", T0)
            yield Batch(events=[heat("2", 1, t=1)])

        with pytest.raises(ConflictError, match="undone by li"):
            Intake(database, lambda _: T0).store_import("eaf1", batches(), "ana", "f.csv")
        assert not EventStore(database).versions("eaf1", "heat", T0, T0 + DAY)
