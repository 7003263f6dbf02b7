"""The shipped policy on its own simulated furnace, with one signal spoiled or made dangerous."""

import copy
import re
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.bundles import reference
from tuyere_models.core.times import HOUR, MINUTE, iso
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.history import read_history
from tuyere_models.data.matrices import charged
from tuyere_models.plant.matrix import Matrix
from tuyere_models.runtime.bundle import unpack
from tuyere_models.runtime.task import Question
from tuyere_models.tasks.health import watch
from tuyere_models.tasks.health.task import Health
from tuyere_models.tasks.loading import load_model
from tuyere_training.simulators.blast_furnace import Upset
from tuyere_training.simulators.histories import START
from tuyere_training.simulators.histories.blast_furnace import demo_furnace
from tuyere_training.tasks.health.dataset import samples_of
from tuyere_training.tasks.health.risk import PRIOR

BUNDLE = unpack(reference("charging"))
DUE = START + 40 * HOUR
AT = DUE + 3 * HOUR + 30 * MINUTE
UPTAKES = tuple(f"top_temperature_{n}" for n in range(1, 5))
# The tags that a fault strikes, by the words that name them.
SENSORS = {
    "blast_volume|Blast |at this blast": ("blast_volume",),
    "blast_pressure|Pressure drop": ("blast_pressure",),
    "top_pressure|Pressure drop": ("top_pressure",),
    "top_temperature|Top temperature": UPTAKES,
    "top_temperature|Top temperature|uptakes": UPTAKES[:1],
    "stock_line|stock line|slipped": ("stock_line",),
    "cooling_water_rise|Cooling-water": ("cooling_water_rise",),
    r"\bco\b": ("co",),
    r"\bco2\b": ("co2",),
    **{name: (name,) for name in ("h2", "blast_temperature", "oxygen_enrichment", "coal_rate")},
}
FAULTS = {
    "frozen": lambda values, size: np.full(len(values), values[0]),
    "silent": lambda values, size: values * np.nan,
    "scaled": lambda values, size: values * 2**size,
    "offset": lambda values, size: values + size * values.mean() / 2,
}
# The tags, a move that is surely an upset, and a far greater one that is still possible.
DANGERS = {
    "tight": (("blast_pressure",), 60, 260),
    "hot top": (UPTAKES, 300, 950),
    "hot wall": (("cooling_water_rise",), 5, 50),
}


@cache
def task():
    return load_model(BUNDLE).task


@cache
def lead_in():
    furnace = demo_furnace(1001)
    return furnace, furnace.advance(32 * 60)


@cache
def calm(after_a_step=False):
    """The question at AT. A step is charged so that the next may follow at DUE."""
    furnace, first = copy.deepcopy(lead_in())
    events = [charged(START, furnace.matrix)]
    if after_a_step:
        before = Question(BUNDLE.cases.unit, DUE - 8 * HOUR, samples_of([first]), events)
        furnace.set_matrix(Matrix(**task().answer(before)["matrix"]))
        events.append(charged(before.at, furnace.matrix))
    return Question(BUNDLE.cases.unit, AT, samples_of([first, furnace.advance(12 * 60)]), events)


def changed(question, tags, start, end, change):
    samples = dict(question.samples)
    for tag in tags:
        value, within = samples[tag].value.copy(), (samples[tag].time > start)
        within &= samples[tag].time <= end
        value[within] = change(value[within])
        samples[tag] = replace(samples[tag], value=value)
    return replace(question, samples=samples)


def raised(question, danger, by, start, minutes):
    """It comes on over five minutes, as no sensor's fault does."""

    def change(values):
        return values + by * np.minimum(np.arange(1, len(values) + 1) / 5, 1)

    return changed(question, DANGERS[danger][0], start, start + minutes * MINUTE, change)


def said(outcome):
    return outcome.message if isinstance(outcome, Withheld) else " ".join(outcome["reasons"])


@pytest.mark.parametrize("after_a_step", [False, True])
def test_a_calm_furnace_gets_the_recipes_own_advice(after_a_step):
    advice = task().answer(calm(after_a_step))
    own = task().unguarded(calm(after_a_step))
    assert advice["issued"] == iso(DUE) and advice | {"reasons": own["reasons"]} == own
    assert advice["reasons"][: len(own["reasons"])] == own["reasons"]


@settings(max_examples=20)
@given(st.sampled_from(list(DANGERS)), st.integers(-15, 120), st.integers(10, 40))
def test_an_upset_at_any_minute_voids_advice_until_it_expires(danger, begins, minutes):
    upset = raised(calm(), danger, DANGERS[danger][1], DUE + begins * MINUTE, minutes)
    for at in (AT, DUE + 4 * HOUR - 1):
        assert task().answer(replace(upset, at=at)).code in ("voided", "upset")


def test_advice_waits_for_a_warning_of_the_bundles_own_health_model():
    warns = copy.copy(task())
    settings = warns.health.settings.model_dump() | {"method": "rule", "risk": PRIOR}
    warns.health = Health(settings, {})
    warns.signals |= warns.health.signals
    off = changed(calm(), ["oxygen_enrichment"], AT - 3 * MINUTE, AT, lambda values: 0 * values)
    assert warns.answer(off).code == "warning"
    assert warns.answer(replace(off, at=AT + 10 * MINUTE)) == task().answer(calm())


def test_a_stop_that_is_called_off_voids_advice_too():
    gas = ("blast_volume", "blast_pressure", "top_pressure")
    cut = changed(calm(), gas, DUE + HOUR, DUE + HOUR + 12 * MINUTE, lambda values: 0.8 * values)
    assert task().answer(cut).code == "voided"


def test_the_recipe_itself_forgets_an_upset_as_stored_bundles_recorded():
    upset = raised(calm(), "hot top", 300, DUE + 20 * MINUTE, 20)
    assert task().unguarded(upset) == task().unguarded(calm())


def test_looking_closer_only_at_suspicions_misses_no_minute_of_upset():
    furnace = demo_furnace(3)
    parts = [furnace.advance(300)]
    for upset in (Upset.HANGING, Upset.CHANNELLING, Upset.SLIP, Upset.WALL_OVERHEAT):
        furnace.bring_on(upset)
        parts.append(furnace.advance(300))
    history, health = read_history(samples_of(parts), BUNDLE.cases.unit), task().health
    firsts = []
    for start in range(START + 283 * MINUTE, START + 1400 * MINUTE, HOUR):
        minutes = start + MINUTE * np.arange(61)
        every = dict(zip(minutes.tolist(), health.answer_each(history, minutes), strict=True))
        firsts.append(watch.first_disturbance(every))
        some = watch.grades_between(health, history, start, start + HOUR)
        assert watch.first_disturbance(some) == firsts[-1]
    assert None in firsts and any(each and each.time % (5 * MINUTE) for each in firsts)


@pytest.mark.parametrize(("minutes", "stands"), [(10, True), (45, False)])
def test_advice_outlasts_a_short_gap_but_not_one_that_could_hide_an_upset(minutes, stands):
    gap = DUE + HOUR, DUE + HOUR + minutes * MINUTE
    outcome = task().answer(changed(calm(), ["top_pressure"], *gap, lambda values: np.nan))
    assert outcome == task().answer(calm()) if stands else "top_pressure" in outcome.message


@settings(max_examples=25)
@given(
    st.sampled_from(list(DANGERS)),
    st.lists(st.floats(0, 1), min_size=3, max_size=3),
    st.integers(15, 600),
    st.integers(15, 600),
)
def test_making_a_danger_worse_never_turns_a_refusal_into_advice(danger, shares, ago, minutes):
    sizes = np.sort(shares) ** 2 * DANGERS[danger][2]
    questions = (raised(calm(), danger, by, AT - ago * MINUTE, minutes) for by in sizes)
    refused = [isinstance(task().answer(each), Withheld) for each in questions]
    assert refused == sorted(refused)


@pytest.mark.parametrize("danger", DANGERS)
@pytest.mark.parametrize("ago", [25, 180])
def test_a_huge_move_towards_danger_is_not_taken_for_a_sensors_fault(danger, ago):
    _, least, most = DANGERS[danger]
    for by in np.geomspace(least, most, 4):
        outcome = task().answer(raised(calm(), danger, by, AT - ago * MINUTE, 25))
        assert isinstance(outcome, Withheld), by


def test_a_pressure_that_the_others_contradict_is_named_as_the_fault():
    outcome = task().answer(changed(calm(), ["blast_pressure"], AT - HOUR, AT, lambda values: 0))
    assert outcome.code == "bad_data" and outcome.message.startswith("blast_pressure")


@settings(max_examples=80)
@given(
    st.sampled_from(list(SENSORS)),
    st.sampled_from(list(FAULTS)),
    st.sampled_from([-3, -1, -0.4, -0.15, -0.05, 0.05, 0.15, 0.4, 1, 3]),
    st.integers(1, 40),
    st.booleans(),
)
def test_one_bad_sensor_gives_about_the_clean_advice_or_is_named(names, fault, size, hours, step):
    clean = task().answer(calm(step))
    start, spoil = AT - hours * HOUR, partial(FAULTS[fault], size=size)
    outcome = task().answer(changed(calm(step), SENSORS[names], start, AT, spoil))
    if not re.search(names, said(outcome)):
        assert not isinstance(outcome, Withheld), outcome
        assert not outcome["going_back"]
        # Among steps that are about as good, holding too, a few % on one sensor may tip the choice.
        gains = [each["expected"]["gain"] for each in (outcome, clean)]
        assert outcome["matrix"] == clean["matrix"] or np.ptp(gains) < 0.1


@pytest.mark.parametrize("signal", ["stock_line", "cooling_water_rise", "blast_volume", "h2"])
def test_a_signal_that_a_carried_model_does_without_is_named(signal):
    advice = task().answer(changed(calm(), [signal], DUE - 5 * HOUR, AT, lambda values: np.nan))
    assert signal in " ".join(advice["reasons"])


def test_advice_that_follows_one_sensors_drift_says_so():
    drifted = changed(calm(), ["cooling_water_rise"], START, AT, lambda values: 0.75 * values)
    assert "if you doubt it, check cooling_water_rise." in said(task().answer(drifted))
