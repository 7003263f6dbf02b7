import pytest

from tests.plants import PLANT, casts
from tests.servers import Installation
from tuyere_models.bundle import unpack
from tuyere_training.simulated import eaf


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
def test_a_wrong_request_is_refused_in_one_line(tmp_path, arguments, said):
    site = Installation(tmp_path, PLANT)
    done = site.run("train", *arguments, "--data", "absent.csv", "--out", "b.zip", check=False)
    assert done.returncode == 1 and said in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.parametrize("out", ["furnace", "furnace.csv"])
def test_a_simulated_furnace_is_read_by_import(tmp_path, out):
    site = Installation(tmp_path, PLANT)
    site.run("simulate", "blast-furnace", "--seed", 3, "--days", 2, "--out", out)
    said = " ".join(site.run("import", out, "--unit", "bf2", "--dry-run").stdout.split())
    assert "2024-01-01T00:00:00Z to 2024-01-02T23:59:00Z Step 1 min" in said
    assert "top_temperature, blast_temperature" in said and "si, s, hot_metal_temperature" in said
    assert "Suspect units none" in said


@pytest.mark.parametrize("out", ["furnace", "furnace.csv"])
def test_a_simulated_arc_furnace_is_read_by_import(tmp_path, out):
    site = Installation(tmp_path, eaf.PLANT)
    site.run("simulate", "eaf", "--seed", 3, "--heats", 30, "--out", out)
    said = " ".join(site.run("import", out, "--unit", "eaf1", "--dry-run").stdout.split())
    assert "graphite_balls" in said and "Bad values none Suspect units none" in said
