from dataclasses import replace

import pandas as pd
import pytest

from tests.bundles import altered
from tests.plants import PLANT, casts
from tuyere.app import Service
from tuyere.core.settings import Settings
from tuyere.storage.models import Slot, in_place
from tuyere_models.runtime.bundle import unpack
from tuyere_training.pipeline import several_tasks
from tuyere_training.pipeline.run import ExportError

SLOT = Slot("bf1", "silicon")
CASTS = casts(520)  # of which the `silicon` fixture knows nothing after the first 400


@pytest.fixture
def service(command, tmp_path, silicon):
    (tmp_path / "plant.toml").write_text(PLANT, "utf-8")
    service = Service(Settings())
    version = service.deployment.upload(SLOT, silicon.bundle, "ann")
    service.deployment.promote(SLOT, version, "ann", None, None)
    yield service
    service.database.close()


def store(command, table):
    table.to_csv("casts.csv", index=False)
    assert command("import", "casts.csv", "--unit", "bf1")[0] == 0


def test_it_waits_for_a_week_of_data_then_starts_a_shadow_and_never_promotes(
    command, service, silicon
):
    store(command, CASTS[:470])
    before = service.models.changes(SLOT)
    status, said = command("retrain", "--unit", "bf1")
    assert status == 0 and "too little new data" in said and "5 of 7 days" in said
    assert service.models.changes(SLOT) == before

    store(command, CASTS)
    status, said = command("retrain", "--unit", "bf1")
    after = service.models.changes(SLOT)
    assert status == 0 and [change.action for change in after[2:]] == ["upload", "shadow"]
    assert in_place(SLOT, after) == silicon.model.version
    assert f"{in_place(SLOT.shadow, after)} is the shadow" in said and after[-1].note in said
    splits = unpack(service.models.content(SLOT, after[-1].version)).manifest.provenance.splits
    assert splits["refit"][1] >= CASTS["time"].iloc[-2]

    assert "0 of 7 days" in command("retrain", "--unit", "bf1")[1]
    assert service.models.changes(SLOT) == after


def test_a_shadow_that_rests_on_the_simulator_is_started_and_said_to_need_a_reason(
    command, service, silicon, monkeypatch
):
    store(command, CASTS)
    content = altered(silicon.bundle, lost_to_naive=False, trained_on="plant_and_simulated")
    monkeypatch.setattr(several_tasks, "train", lambda *_: replace(silicon, bundle=content))
    status, said = command("retrain", "--unit", "bf1", "--min-days", "0")
    assert status == 0 and "is the shadow" in said
    assert '--override "REASON"' in said and "rests mostly on the simulator" in said


def test_sensors_that_ran_on_without_assays_start_no_shadow(command, service):
    store(command, CASTS.assign(Si=CASTS["Si"][:400], S=CASTS["S"][:400]))
    status, said = command("retrain", "--unit", "bf1")
    assert status == 0 and "too little new data that it can use" in said
    assert len(service.models.changes(SLOT)) == 2


def test_an_engineers_shadow_is_left_in_place(command, service, other_silicon):
    store(command, CASTS)
    version = service.deployment.upload(SLOT, other_silicon.bundle, "ann")
    service.deployment.shadow(SLOT, version, "ann", None, None)
    status, said = command("retrain", "--unit", "bf1")
    assert status == 0 and f"{version} was started by ann" in said
    assert in_place(SLOT.shadow, service.models.changes(SLOT)) == version


def test_a_task_that_cannot_be_trained_fails_the_command_and_says_why(command, service):
    store(command, CASTS)
    status, said = command("retrain", "health", "--unit", "bf1")
    assert status == 1 and "bf1 health was not retrained: It lacks pressure_drop" in said
    assert "bf2 has no live model" in command("retrain", "--unit", "bf2")[0]
    assert "is for a unit of kind eaf" in command("retrain", "tap-temperature", "--unit", "bf1")[0]


@pytest.mark.parametrize(
    ("who", "said"), [("retrain (cron)", "nothing was done"), ("ann", "by ann")]
)
def test_a_shadow_that_was_started_during_the_training_stays_and_is_no_failure(
    command, service, other_silicon, monkeypatch, who, said
):
    def overtaken(task, job):
        version = service.deployment.upload(SLOT, rival, who)
        service.deployment.shadow(SLOT, version, who, None, None)
        return other_silicon

    rival = altered(other_silicon.bundle) if who == "ann" else other_silicon.bundle
    store(command, CASTS)
    monkeypatch.setattr(several_tasks, "train", overtaken)
    status, words = command("retrain", "--unit", "bf1", "--min-days", 0)
    assert status == 0 and said in words
    assert in_place(SLOT.shadow, service.models.changes(SLOT)) == unpack(rival).version


def test_a_failed_export_is_one_tasks_failure(command, service, monkeypatch):
    def failing(task, job):
        raise ExportError("the export gives another answer")

    store(command, CASTS)
    monkeypatch.setattr(several_tasks, "train", failing)
    status, said = command("retrain", "health", "silicon", "--unit", "bf1")
    assert status == 1 and "health was not" in said and "silicon was not retrained: the ex" in said


def test_a_converter_is_told_how_it_is_trained(command, tmp_path):
    (tmp_path / "plant.toml").write_text('[units.c1]\nkind = "converter"\ntimezone = "UTC"')
    (tmp_path / "frames" / "blow1").mkdir(parents=True)
    for asked in (["retrain"], ["trial", "frames", "--out", "out"]):
        assert "a folder of sorted frames" in command(*asked, "--unit", "c1")[0]


def test_history_that_is_too_old_to_be_used_is_named(command, service):
    store(command, pd.concat([CASTS, CASTS[-1:].assign(time="2026-01-01T00:00:00Z")]))
    status, said = command("retrain", "--unit", "bf1", "--min-days", "0")
    assert status == 1 and "since 2025-01-01T00:00:00Z was used: see --from" in said
