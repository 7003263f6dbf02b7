import numpy as np
import pytest

from tests.bundles import first_release
from tests.faulty import CALM_HOURS, question
from tests.models.tasks.silicon.test_task import ask
from tests.plants import UNITS, casts
from tuyere_models.plant.blast_furnace import Targets
from tuyere_models.runtime.bundle import unpack
from tuyere_models.tasks.loading import load_model
from tuyere_models.tasks.silicon.chances import chance_below, direction

STEP = {"value": 0.45, "low": 0.35, "high": 0.65}


def aiming_at(*band):
    return UNITS["bf1"].model_copy(update={"targets": Targets(si=band)})


@pytest.mark.parametrize(("level", "chance"), [(0.35, 0.05), (0.45, 0.5), (0.65, 0.95), (6, 1)])
def test_the_chances_agree_with_the_interval(level, chance):
    assert chance_below(level, STEP) == pytest.approx(chance)


@pytest.mark.parametrize(
    ("last", "said"), [(0.4, "up"), (0.43, "steady"), (0.5, "steady"), (0.55, "down")]
)
def test_a_direction_is_shown_only_when_it_is_likely(last, said):
    assert direction(last, STEP) == said


def test_without_a_stated_band_trainings_percentiles_stand_in(silicon):
    band = ask(silicon.model, casts(20))["band"]
    percentiles = np.percentile(casts()["Si"][:340], [15, 90])
    assert [band["low"], band["high"]] == pytest.approx(percentiles, abs=0.005)
    assert band["source"] == "training"


def test_a_band_that_is_stated_after_training_applies_at_once(silicon):
    step = ask(silicon.model, casts(20))["steps"][0]
    stated = ask(silicon.model, casts(20), described=aiming_at(step["value"], step["high"]))
    assert stated["band"] == {"low": step["value"], "high": step["high"], "source": "plant"}
    assert (stated["steps"][0]["p_low"], stated["steps"][0]["p_high"]) == (0.5, 0.05)


def test_less_coal_makes_a_cold_hearth_likely(silicon):
    table = casts(20)
    table.loc[19, ["喷煤", "Si"]] = 25, 0.4
    step = ask(silicon.model, table)["steps"][0]
    assert step["p_low"] > 0.9 and step["p_high"] < 0.01


def test_late_assays_make_leaving_the_band_more_likely(silicon):
    table, described = casts(20), aiming_at(0.3, 0.6)
    on_time = ask(silicon.model, table, described=described)["steps"][0]
    table.loc[17:, ["Si", "S"]] = np.nan
    late = ask(silicon.model, table, described=described)["steps"][0]
    assert late["p_low"] + late["p_high"] > on_time["p_low"] + on_time["p_high"]


def test_an_early_bundle_gives_no_chances_and_shows_only_likely_directions():
    model = load_model(unpack(first_release("silicon")))
    answers = [model.answer(question(hours)) for hours in CALM_HOURS]
    steps = [step for each in answers for step in each["steps"]]
    assert {each["band"] for each in answers} == {None}
    assert {(step["p_low"], step["p_high"]) for step in steps} == {(None, None)}
    assert "steady" in {step["direction"] for step in steps}
