"""tuyere replay: its files, its choice of models, and its errors."""

import csv
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.bundles import altered, reference
from tests.plants import T0
from tests.replays import HOURS, Site, furnace_history
from tuyere_models.core.times import HOUR, MINUTE, iso
from tuyere_models.runtime.bundle import unpack
from tuyere_training.simulators.histories.blast_furnace import PLANT

END = T0 + HOURS * HOUR
SPAN = "--from", iso(END - 2 * HOUR), "--to", iso(END + 10 * MINUTE)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    made = Site(tmp_path_factory.mktemp("site"), PLANT.replace("UTC", "Asia/Shanghai"))
    made.imported(furnace_history())
    for task in ("health", "forecast", "silicon"):
        made.promote(task)
    return made


@pytest.fixture
def replay(site, command, monkeypatch):
    monkeypatch.setenv("TUYERE_PLANT", str(site.service.settings.plant))
    monkeypatch.setenv("TUYERE_DATA_DIR", str(site.service.settings.data_dir))
    monkeypatch.setattr("tuyere.core.logs.configure_logs", lambda level: None)

    def run(*arguments, out="out"):
        status, printed = command("replay", "--unit", "bf1", "--out", out, *arguments)
        return status or printed

    return run


def table(task):
    with Path("out", f"{task}.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_live_models_get_a_row_a_step_and_nothing_stored_changes(site, replay):
    with closing(sqlite3.connect(site.service.database.place)) as other:
        before = other.execute("PRAGMA data_version").fetchone()
        assert "health live 131 131 8 (stale 8)" in replay(*SPAN)
        assert other.execute("PRAGMA data_version").fetchone() == before
    files = {file.name for file in Path("out").iterdir()}
    assert files == {"report.html", "alarms.csv", "health.csv", "forecast.csv", "silicon.csv"}

    first, *_, last = table("health")
    said = site.api.get("health", params={"at": first["at"]}).json()["result"]
    assert (first["at"], first["local_time"]) == (SPAN[1], "2024-03-03 02:00:00")
    assert (first["status"], first["grade"]) == ("ok", str(said["grade"]))
    assert (last["status"], last["reason"], last["grade"]) == ("withheld", "stale", "")
    assert "no sample" in last["message"]

    silicon, forecast = table("silicon")[0], table("forecast")[0]
    steps = site.api.get("silicon", params={"at": silicon["at"]}).json()["result"]["steps"]
    assert [float(silicon["value"]), float(silicon["low_2"])] == [
        steps[0]["value"],
        steps[1]["low"],
    ]
    said = site.api.get("forecast", params={"at": forecast["at"]}).json()["result"]
    assert float(forecast["eta_co_4h_high"]) == said["signals"]["eta_co"]["high"][-1]


def test_a_bundle_stands_beside_the_live_model_with_its_own_training_marked(replay):
    provenance = unpack(reference("health")).manifest.provenance
    splits = {"training": (iso(T0), iso(END - HOUR)), "test": (iso(END - HOUR + 1), iso(END))}
    new = altered(reference("health"), provenance=provenance.model_copy(update={"splits": splits}))
    Path("=new.zip").write_bytes(new)
    replay(*SPAN, "--bundle", "=new.zip", "--bundle", "live", "--language", "zh")
    rows = table("health")
    own = [row for row in rows if row["version"] == unpack(new).version]
    assert len(rows) == 2 * len(own) and {row["model"] for row in rows} == {"在线", "'=new.zip"}
    assert [row["in_training"] for row in own] == ["true"] * 61 + ["false"] * 70
    assert not own[-1]["message"].isascii() and not Path("out/silicon.csv").exists()


def test_a_given_bundle_needs_no_live_model_and_a_wide_span_is_narrowed(replay):
    Path("charging.zip").write_bytes(reference("charging"))
    replay("--from", iso(END - 3 * HOUR), "--to", "2199-01-01", "--bundle", "charging.zip")
    rows = table("charging")
    assert [row["at"] for row in rows] == [iso(END - n * HOUR) for n in (3, 2, 1, 0)]
    assert rows[-1]["action"] in ("hold", "adjust") and float(rows[-1]["expected_gain"]) >= -0.1


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["--from", "2025-01-01"], "nothing stored in that span: its history is from 2024-03-01"),
        (["--from", iso(END), "--to", iso(T0)], "before its start"),
        (["--task", "silicon", "--from", iso(T0 + HOUR), "--to", iso(T0 + HOUR)], "no step"),
        (["--task", "charging"], "no live model for charging"),
        (["--task", "tap-temperature"], "but health, forecast"),
        (["--bundle", "absent.zip"], "absent.zip is no file"),
        (["--bundle", "silicon.csv"], "silicon.csv: "),
        (["--bundle", "tap.zip"], "tap.zip: the bundle is for a unit of kind eaf"),
        (["--bundle", "silicon.zip", "--task", "health"], "which no --task names"),
        (["--out", "tap.zip"], "the folder tap.zip cannot be written: it is a file"),
        (["--out", "tap.zip/out"], "the folder tap.zip/out cannot be written"),
        (["--out", "."], "silicon.csv is not from a replay"),
    ],
)
def test_a_wrong_request_is_refused_and_writes_no_file(replay, arguments, error):
    Path("tap.zip").write_bytes(reference("tap-temperature"))
    Path("silicon.zip").write_bytes(reference("silicon"))
    Path("silicon.csv").write_text("time,si\n")
    assert error in replay(*arguments)
    assert sum(each.is_file() for each in Path().rglob("*")) == 3


def test_a_limit_is_tried_on_the_past_without_any_model(replay, tmp_path, monkeypatch):
    (folder := tmp_path / "bare").mkdir()
    bare = Site(folder, PLANT + '[alarms.low]\nsignal = "top_temperature"\nbelow = 900')
    bare.imported(furnace_history())
    monkeypatch.setenv("TUYERE_PLANT", str(bare.service.settings.plant))
    monkeypatch.setenv("TUYERE_DATA_DIR", str(bare.service.settings.data_dir))
    assert "Alarms: 2." in replay(*SPAN)
    assert [row["alarm"] for row in table("alarms")] == ["low", "data_lost"]
