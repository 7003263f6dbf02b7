"""Properties of the shipped network on calm simulated windows, and the demo's troubles."""

import copy
from functools import cache
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.bundles import reference
from tests.plants import readings
from tuyere_models.core.times import MINUTE
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.history import read_history
from tuyere_models.data.samples import between
from tuyere_models.runtime.bundle import unpack
from tuyere_models.runtime.graphs import OnnxGraph
from tuyere_models.runtime.task import Question
from tuyere_models.tasks.health.task import Health
from tuyere_training.simulators.blast_furnace import Furnace, Upset
from tuyere_training.simulators.histories import DEMO_SEED, START
from tuyere_training.tasks.health.dataset import samples_of

BUNDLE = unpack(reference("health"))
UNIT = BUNDLE.cases.unit
UPTAKES = [f"top_temperature_{n}" for n in range(1, 5)]
# Each signal's tags, and the words by which an answer may name it.
SIGNALS = {
    "blast_volume": (["blast_volume"], ["blast_volume"]),
    "blast_pressure": (["blast_pressure"], ["blast_pressure", "pressure_drop"]),
    "top_pressure": (["top_pressure"], ["top_pressure", "pressure_drop"]),
    "top_temperature": (UPTAKES, ["top_temperature", "Top temperature"]),
    "one uptake": (UPTAKES[:1], ["top_temperature", "Top temperature"]),
    "co": (["co"], ["eta_co", "η_CO"]),
    "stock_line": (["stock_line"], ["stock_line"]),
    "cooling_water_rise": (["cooling_water_rise"], ["cooling_water_rise", "Cooling-water"]),
    "si": (["si"], [": si."]),
}
# The tags of each danger, and a rise that makes it a moderate upset or worse.
DANGERS = [(UPTAKES, 600), (["blast_pressure"], 80), (["cooling_water_rise"], 6)]


@cache
def health(drifts):
    known = copy.deepcopy(BUNDLE.manifest.settings)
    known["normal"]["drifts"] = drifts
    return Health(known, {"health": OnnxGraph(BUNDLE.graphs["health"])})


@cache
def calm_windows():
    samples = samples_of([Furnace(DEMO_SEED).on_other_days(5).advance(4000)])
    ends = (START + MINUTE * np.arange(300, 4000, 97)).tolist()
    asked = [Question(UNIT, at, between(samples, at - 270 * MINUTE, at)) for at in ends]
    answers = zip(asked, health(False).answer_all(asked), strict=True)
    return [q for q, a in answers if isinstance(a, dict) and a["grade"] > 6 and not a["ignored"]]


def changed(question, tags, minutes, change):
    """`change` is given the last minutes' values, and the share of those minutes that has gone."""
    samples = dict(question.samples)
    for tag in tags:
        own = samples[tag]
        gone, values = 1 - (question.at - own.time) / (minutes * MINUTE), own.value.copy()
        if (gone > 0).any():
            values[gone > 0] = change(values[gone > 0], gone[gone > 0])
        samples[tag] = readings(own.time, values)
    return Question(UNIT, question.at, samples)


windows = st.integers(0, 100).map(lambda n: calm_windows()[n % len(calm_windows())])


@given(windows, st.booleans(), st.sampled_from(DANGERS), st.integers(10, 200), st.booleans())
def test_a_worse_danger_is_never_graded_calmer(question, drifts, danger, minutes, creeps):
    tags, most = danger
    asked = [
        changed(question, tags, minutes, lambda v, gone, by=by: v + by * (gone if creeps else 1))
        for by in np.linspace(0, most, 13)
    ]
    # Grades 7 to 9 are all calm running, and differ by how steady it is.
    grades = [min(answer["grade"], 7) for answer in health(drifts).answer_all(asked)]
    assert grades == sorted(grades, reverse=True) and grades[-1] <= 3


@settings(max_examples=400)
@given(
    windows,
    st.booleans(),
    st.sampled_from(list(SIGNALS)),
    st.sampled_from([20, 60, 180, 300]),
    st.one_of(
        st.sampled_from([("frozen", 0), ("silent", 0)]),
        st.tuples(st.just("scaled"), st.sampled_from([0.01, 0.1, 0.5, 0.8, 1.25, 2, 10])),
        st.tuples(st.just("offset"), st.sampled_from([-0.6, -0.3, 0.3, 0.6, 1.5])),
    ),
)
def test_one_faulty_signal_is_named_or_changes_little(question, drifts, signal, minutes, fault):
    (tags, names), (kind, size) = SIGNALS[signal], fault
    change = {
        "frozen": lambda values, _: values[0],
        "silent": lambda values, _: np.nan,
        "scaled": lambda values, _: values * size,
        "offset": lambda values, _: values + size * np.nanmean(values),
    }[kind]
    clean = health(drifts).answer(question)
    answer = health(drifts).answer(changed(question, tags, minutes, change))
    words = answer.message if isinstance(answer, Withheld) else " ".join(answer["reasons"])
    if not any(name in words for name in names):
        assert answer["grade"] > 5 and abs(answer["grade"] - clean["grade"]) <= 2


def troubled(days, trouble):
    """The truth and the answers, by the minute, from the moment that the demo's trouble begins."""
    furnace = Furnace(DEMO_SEED).on_other_days(days)
    before = furnace.advance(300)
    furnace.stop(60) if trouble == "stop" else furnace.bring_on(Upset.HANGING, build_up=10)
    after = furnace.advance(150)
    history = read_history(samples_of([before, after]), UNIT)
    return after.truth, health(False).answer_each(history, START + MINUTE * after.minutes)


@pytest.mark.parametrize("days", [1, 2, 3, 4, 5, 15])
def test_a_hang_is_named_and_stays_a_fault_until_it_is_over(days):
    truth, answers = troubled(days, "hang")
    faults = [answer["grade"] == 1 for answer in answers]
    assert [key for key, _ in groupby(faults)].count(True) == 1
    hung = np.flatnonzero(truth["upset"] == Upset.HANGING)
    assert all("hanging" in answers[minute]["conditions"] for minute in hung[10:15])


@pytest.mark.parametrize("days", range(1, 5))
def test_a_stop_shows_within_five_minutes_and_until_it_is_over(days):
    _, answers = troubled(days, "stop")
    assert all(answer["blast_cut"] and answer["grade"] <= 6 for answer in answers[4:110])
    assert {answer["grade"] for answer in answers[40:100]} == {5}
