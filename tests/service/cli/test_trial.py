import pandas as pd
import pytest

from tests import changes
from tests.chutes import MATRIX
from tests.plants import PLANT, casts, heats
from tests.reports import shown
from tuyere.reports.replay_table import FIRST_COLUMNS
from tuyere_models.core.times import time_of
from tuyere_models.plant.file import load_plant
from tuyere_models.runtime.bundle import unpack


def test_an_export_alone_gives_a_report_on_rows_that_no_model_has_seen(
    command, tmp_path, monkeypatch
):
    monkeypatch.setenv("TUYERE_DATABASE_URL", "postgresql://never-opened.invalid/plant")
    monkeypatch.setattr("tuyere.cli.trial_unit.get_localzone_name", lambda: "Europe/Berlin")
    (table := casts(300)).rename(columns={"喷煤": "设定喷煤量"}).to_csv("casts.csv", index=False)
    status, said = command("trial", "casts.csv", "--unit", "bf9", "--out", "out")
    assert status == 0 and "health It lacks pressure_drop" in said
    assert "It ran without coal_rate: remove the # from the right line in out/plant.toml" in said
    assert {path.name for path in tmp_path.iterdir()} == {"casts.csv", "out"}
    unit = load_plant(tmp_path / "out" / "plant.toml").unit("bf9")
    assert (unit.kind, unit.timezone) == ("blast_furnace", "Europe/Berlin")

    _, learned = unpack((tmp_path / "out" / "silicon.zip").read_bytes()).manifest.provenance.learned
    rows = pd.read_csv("out/silicon.csv", encoding="utf-8-sig")
    assert learned == time_of(table["time"][209]) < time_of(rows["at"][0])
    assert len(rows) == 90 and (rows["status"] == "ok").all()
    assert "缺少压差" in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_changes_of_matrix_in_the_part_that_was_trained_on_are_reported_too(command, tmp_path):
    (table := casts(300)).to_csv("casts.csv", index=False)
    rows = [MATRIX.columns(), changes.TILTED.columns()]
    pd.DataFrame(rows).assign(time=table["time"][[0, 50]].tolist()).to_csv("m.csv", index=False)
    (tmp_path / "plant.toml").write_text(changes.PLANT + "signals.si.tag = 'Si'")
    assert command("trial", "casts.csv", "m.csv", "--unit", "bf1", "--out", "out")[0] == 0
    assert changes.SAID in shown(tmp_path / "out" / "report.html", "matrices")


def test_made_up_times_are_called_so_and_no_result_of_an_earlier_trial_stays(command, tmp_path):
    casts(300).drop(columns="time").to_csv("casts.csv", index=False)
    (out := tmp_path / "out").mkdir()
    (out / "health.csv").write_text(",".join(FIRST_COLUMNS))
    for name in ("health.zip", "health.html", "forecast.zip"):  # the last is the user's own
        (out / name).touch()
    assert command("trial", "casts.csv", "--unit", "bf9", "--out", "out")[0] == 0
    assert "its dates are made up" in (out / "report.html").read_text("utf-8")
    assert not [*out.glob("health.*")] and (out / "forecast.zip").exists()


def test_a_table_that_would_be_overwritten_is_found_before_the_training(command, tmp_path):
    casts(300).to_csv("casts.csv", index=False)
    (tmp_path / "silicon.csv").write_text("my own")
    assert "is not from a replay" in command("trial", "casts.csv", "--unit", "u", "--out", ".")[0]
    assert not (tmp_path / "silicon.zip").exists()


def test_a_plant_file_that_has_the_unit_is_used_with_the_given_split(command, tmp_path):
    (tmp_path / "plant.toml").write_text(PLANT, "utf-8")
    (table := heats(150)).to_csv("heats.csv", index=False)
    asked = ["trial", "heats.csv", "--unit", "eaf1", "--out", "out"]
    assert "plant.toml has UTC for eaf1" in command(*asked, "--timezone", "Asia/Tokyo")[0]
    assert "--split must be within the data" in command(*asked, "--split", "2020-01-01")[0]
    status, said = command(*asked, "--split", table["time"][50])
    assert "no task can be trained" in status and "it has 51" in said
    assert not (tmp_path / "out" / "plant.toml").exists()


@pytest.mark.parametrize(
    ("name", "out", "said"),
    [
        ("silicon.csv", ".", "would overwrite or join"),
        ("levels.csv", "out", "do not show which kind"),
    ],
)
def test_what_cannot_be_tried_is_refused_and_left_as_it_was(command, tmp_path, name, out, said):
    (tmp_path / name).write_text(content := "time,level\n2024-03-01 00:00,1\n2024-03-01 01:00,2\n")
    assert said in command("trial", name, "--unit", "u", "--out", out)[0]
    assert (tmp_path / name).read_text() == content
