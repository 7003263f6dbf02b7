"""Training health on a simulated furnace's means."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest

from benchmarks.health_coarse import as_means
from tests.bundles import deploy
from tests.plants import T0
from tuyere.api.routes.tasks.health import HealthResult
from tuyere.storage.models import Slot
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import DAY, HOUR, MINUTE, iso, iso_each
from tuyere_models.data.history import read_history
from tuyere_models.data.samples import between, merge
from tuyere_models.plant.file import parse_plant
from tuyere_models.runtime.task import Questions
from tuyere_models.tasks import requirements_of, scorer_of
from tuyere_training.pipeline.fitted import Job
from tuyere_training.pipeline.packed_samples import PackedSamples
from tuyere_training.pipeline.records import Records
from tuyere_training.pipeline.run import train
from tuyere_training.simulators.histories import START
from tuyere_training.simulators.histories.blast_furnace import PLANT
from tuyere_training.tasks.health.coarse import fit
from tuyere_training.tasks.health.dataset import run_with_upsets, samples_of

UNIT = parse_plant(PLANT).unit("bf1")


@pytest.fixture(scope="module", autouse=True)
def brief_training():
    with patch("tuyere_training.pipeline.report._png"), patch.object(fit, "CHECKS", 10):
        yield


@pytest.fixture(scope="module")
def furnace():
    parts = run_with_upsets(7, calm_days=3, upset_days=2)
    return samples_of(parts), np.concatenate([part.truth["grade"] for part in parts])


def job(samples, method="auto"):
    return Job(Records("bf1", UNIT, PackedSamples([samples]), [], True), method)


@pytest.mark.parametrize("period", [15, 60])
def test_means_train_with_defaults_and_show_most_upsets(furnace, period):
    samples, truth = as_means(furnace[0], period), furnace[1]
    history = read_history(samples, UNIT)
    assert requirements_of("health").lacks(UNIT, history, []) == []
    trained = train("health", job(between(samples, START, START + 3 * DAY)))
    assert trained.model.manifest.method == "coarse"
    assert "cannot show slips or short hangs" in trained.report
    at = history["pressure_drop"].time[1:-1]
    grades = np.array([each["grade"] for each in trained.model.task.answer_each(history, at)])
    true = np.array([truth[end - period + 1 : end + 1] for end in (at - START) // MINUTE])
    assert (grades[(true <= 4).all(axis=1)] <= 4).mean() >= 0.5
    assert (grades[(true >= 7).all(axis=1)] <= 4).mean() < 0.03


def test_the_refit_learns_the_newest_rows_and_keeps_the_scores(furnace):
    plain = job(as_means(furnace[0], 30))
    tested, refitted = train("health", plain), train("health", replace(plain, refit=True))
    assert refitted.model.manifest.scores == tested.model.manifest.scores
    assert all(score.naive is not None for score in tested.model.manifest.scores)
    assert refitted.model.manifest.settings != tested.model.manifest.settings


def test_the_ledger_notes_the_newest_row_at_every_step(furnace):
    samples = as_means(furnace[0], 60)
    model, scorer = train("health", job(samples)).model, scorer_of("health")
    questions = Questions(UNIT, START + DAY + fit.STEP * np.arange(13), samples)
    alone = [scorer.basis(model, each) for each in questions.each(model.task.needs)]
    assert scorer.bases(model, questions) == alone
    assert len({basis["inputs"]["pressure_drop"] for basis in alone}) == 2


@pytest.mark.parametrize(("first", "then", "hours"), [(1, 10, 8), (60, 10, 60), (10, 1, 3)])
def test_a_history_whose_pace_changes_gives_a_model_for_its_newest_rows(
    furnace, first, then, hours
):
    end = START + 3 * DAY
    change = end - hours * HOUR
    before, after = (as_means(furnace[0], period) for period in (first, then))
    own = job(merge([between(before, START, change), between(after, change + 1, end)]))
    model = train("health", own).model
    assert model.answer(own.records.question(end, model.task.needs))["coarse"]["minutes"] == 10


def test_the_service_records_and_words_hourly_grades(furnace, api):
    hourly = as_means(furnace[0], 60)
    shift = T0 - START - 2 * DAY
    own = {tag: hourly[tag] for tag in ("blast_volume", "blast_pressure", "top_pressure")}
    deploy(api, "/bf2/models/health", train("health", job(own)).bundle)
    time = iso_each(own["top_pressure"].time[:49] + shift)
    values = {tag: each.value[:49].tolist() for tag, each in own.items()}
    api.post("/bf2/samples", json={"time": time, "values": values}).raise_for_status()
    asked = {"at": iso(T0 + 20 * MINUTE)}
    result = api.get("/bf2/health", params=asked, headers={"Accept-Language": "zh"}).json()[
        "result"
    ]
    assert HealthResult.model_validate(result).coarse.newest == iso(T0)
    assert "崩料" in result["reasons"][-1]
    for at in range(T0 - HOUR, T0, fit.STEP):
        api.service.recorder.record(Slot("bf2", "health"), at, backfill=True)
    report = api.get("/bf2/reports/shift", params={"at": iso(T0 - MINUTE)}).json()
    assert sum(report["grades"]["minutes"].values()) == 60


def test_a_network_is_refused_on_coarse_rows(furnace):
    with pytest.raises(InputError, match=r"tcn needs a sample every 5 min.* leave out --method"):
        train("health", job(as_means(furnace[0], 10), "tcn"))
