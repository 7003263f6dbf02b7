import sys

import pytest

from tests.plants import PLANT, casts
from tests.servers import Installation
from tuyere.cli import main
from tuyere_models.runtime.bundle import unpack
from tuyere_training.simulators.histories import eaf


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """A command's words or its error. In this process, which has the training libraries loaded."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TUYERE_PLANT", "both.toml")
    (tmp_path / "both.toml").write_text(PLANT.split("[units.eaf1]")[0] + eaf.PLANT, "utf-8")

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["tuyere", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = " ".join(capsys.readouterr().out.split())
        return ended.value.code or printed

    return command


def test_a_cast_table_without_times_trains_with_no_service(tmp_path):
    site = Installation(tmp_path, PLANT)
    casts().drop(columns="time").to_csv(tmp_path / "casts.csv")
    done = site.run(
        "train", "silicon", "--unit", "bf1", "--data", "casts.csv", "--out", "out/si.zip"
    )
    bundle = unpack((tmp_path / "out" / "si.zip").read_bytes())
    assert " ".join(bundle.manifest.scores[0].shown) in " ".join(done.stdout.split())
    assert bundle.version in done.stdout and "Checking the export" in done.stderr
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
