import pytest

from tests.plants import PLANT, casts, heats
from tests.servers import Installation
from tuyere_models.core.times import time_of
from tuyere_models.runtime.bundle import unpack


def test_a_cast_table_without_times_trains_with_no_service(tmp_path):
    site = Installation(tmp_path, PLANT)
    casts().drop(columns="time").to_csv(tmp_path / "casts.csv")
    done = site.run(
        "train", "silicon", "--unit", "bf1", "--data", "casts.csv", "--out", "out/si.zip"
    )
    bundle = unpack((tmp_path / "out" / "si.zip").read_bytes())
    assert " ".join(bundle.manifest.scores[0].shown) in " ".join(done.stdout.split())
    assert bundle.version in done.stdout and "Checking the export" in done.stderr
    assert "tuyere models upload out/si.zip --unit bf1 --promote" in done.stdout
    assert (tmp_path / "out" / "si.html").read_bytes() == bundle.report
    assert not (tmp_path / "tuyere-data").exists()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["silicon", "--unit", "eaf1"], "silicon is for a unit of kind blast_furnace"),
        (["silicon", "--unit", "bf1", "--method", "lstm"], "choose from auto, narx"),
        (["silicon", "--unit", "bf1", "--exclude", "2024-01-01"], "is not START/END"),
        (["silicon", "--unit", "bf1"], "absent.csv: no such file"),
    ],
)
def test_a_wrong_request_is_refused_in_one_line(run, arguments, said):
    error = run("train", *arguments, "--data", "absent.csv", "--out", "b.zip")
    assert error.startswith("Error: ") and said in error and "\n" not in error


@pytest.mark.parametrize("out", ["furnace", "furnace.csv"])
def test_a_simulated_furnace_is_read_by_import(run, out):
    run("simulate", "blast-furnace", "--seed", 3, "--days", 2, "--out", out)
    said = run("import", out, "--unit", "bf2", "--dry-run")
    assert "2024-01-01T00:00:00Z to 2024-01-02T23:59:00Z Step 1 min" in said
    assert "top_temperature, blast_temperature" in said and "si, s, hot_metal_temperature" in said
    assert "Suspect units none" in said


@pytest.mark.parametrize("out", ["furnace", "furnace.csv"])
def test_a_simulated_arc_furnace_is_read_by_import(run, out):
    run("simulate", "eaf", "--seed", 3, "--heats", 30, "--out", out)
    said = run("import", out, "--unit", "eaf1", "--dry-run")
    assert "energy, oxygen, lime" in said and "Not found" not in said and "_stage_" not in said
    assert "graphite_balls" in said and "Bad values none Suspect units none" in said


def stuck_heats():
    table = heats(130)
    table.loc[60:64, "heat"] = "H60"
    return table


@pytest.mark.parametrize(
    ("task", "unit", "table", "method"),
    [("silicon", "bf1", casts(220), "narx"), ("tap-temperature", "eaf1", stuck_heats(), "linear")],
)
def test_stored_history_trains_the_model_that_its_files_do(
    command, tmp_path, task, unit, table, method
):
    (tmp_path / "plant.toml").write_text(PLANT, "utf-8")
    table.to_csv("history.csv", index=False)
    assert command("import", "history.csv", "--unit", unit)[0] == 0
    asked = ["train", task, "--unit", unit, "--method", method, "--to", table["time"].iloc[-9]]
    assert command(*asked, "--out", "files.zip", "--data", "history.csv")[0] == 0
    assert command(*asked, "--out", "stored.zip")[0] == 0
    files, stored = (unpack((tmp_path / f"{n}.zip").read_bytes()) for n in ("files", "stored"))
    assert (stored.manifest.provenance, stored.graphs) == (files.manifest.provenance, files.graphs)


def test_the_bundle_learns_from_the_test_rows_unless_told_not_to(run, tmp_path):
    casts(220).to_csv("casts.csv", index=False)
    asked = ["train", "silicon", "--unit", "bf1", "--method", "narx", "--data", "casts.csv"]
    assert "fitted again on all rows" in run(*asked, "--out", "all.zip")
    assert "fitted again" not in run(*asked, "--out", "scored.zip", "--no-refit")
    refitted, scored = (unpack((tmp_path / f"{n}.zip").read_bytes()) for n in ("all", "scored"))
    first, last = map(time_of, scored.manifest.provenance.splits["test"])
    assert scored.manifest.provenance.learned[1] < first
    assert refitted.manifest.provenance.learned[1] == last
    assert refitted.manifest.scores == scored.manifest.scores and refitted.graphs != scored.graphs
    assert b"fitted again on all" in refitted.report and b"fitted again" not in scored.report


def test_without_stored_history_the_cause_is_named(run, tmp_path):
    asked = ["train", "silicon", "--unit", "bf1", "--out", "b.zip"]
    assert "there is no database" in run(*asked) and not (tmp_path / "tuyere-data").exists()
    run("migrate")
    assert "holds none of the signals of bf1" in run(*asked)
