"""What holds of a tap temperature whatever the model has learned."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.plants import T0, UNITS, heats, read, trained_without_plots, unit
from tuyere_models.core.times import HOUR
from tuyere_models.core.withheld import Withheld
from tuyere_models.runtime.task import Question
from tuyere_models.tasks.tap_temperature.probe import Probe, probe_time_inputs

AT = T0 + 64 * HOUR
EAF = UNITS["eaf1"]
INPUTS = ["probe_temperature", "energy", "minutes"]


def aimed_heats(count=300):
    """The melter taps at one temperature, so the probe says little, as in many plants' records."""
    table, random = heats(count), np.random.default_rng(5)
    table["minutes"] = random.integers(1, 9, count).astype(float)
    hotter = 0.15 * (table["probe_temperature"] - 1600)
    return table.assign(tap_temperature=1648 + hotter + random.normal(0, 9, count))


@pytest.fixture(scope="module", params=["mean", "linear", "knn", "tree"])
def aimed(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    return trained_without_plots(folder, "tap-temperature", aimed_heats(), request.param).model


def asked(probe, minutes, energy=1000):
    inputs = {"probe_temperature": probe, "minutes": minutes, "energy": energy}
    return Question(EAF, AT, given=inputs | {"heat": "A1"})


def doubts(answer):
    return [each["message"] for each in answer["warnings"] if each["code"] == "probe_doubted"]


@pytest.mark.parametrize(
    ("probe", "minutes", "said"),
    [(1560, 1, "too cold"), (1560, 0, "too cold"), (1540, 2, "too cold"), (1710, 1, "too hot")],
)
def test_a_change_that_no_furnace_can_make_asks_for_another_probe(aimed, probe, minutes, said):
    answer = aimed.answer(asked(probe, minutes))
    [message] = doubts(answer)
    assert said in message and f"{probe} °C" in message and "another probe" in message
    assert answer["low"] <= probe <= answer["high"]
    assert not doubts(aimed.task.unguarded(asked(probe, minutes)))


@pytest.mark.parametrize(("probe", "minutes"), [(1560, 6), (1630, 1), (1680, 8), (1560, None)])
def test_a_change_that_there_was_time_for_is_not_doubted(aimed, probe, minutes):
    assert not doubts(aimed.answer(asked(probe, minutes)))


def test_an_impossible_probe_is_never_passed_over(aimed):
    answer = aimed.answer(asked(1200, 5))
    assert "probe_temperature" in answer.message if isinstance(answer, Withheld) else doubts(answer)


@pytest.mark.parametrize(
    ("plant", "row", "minutes"),
    [
        ("", {"minutes_since_probe": 2}, 2),
        ("", {"minutes_since_probe": -1}, 0),
        ('signals.minutes_since_probe = { tag = "Z7", unit = "s" }', {"z7": 30}, 0.5),
        ('signals.minutes_since_probe = { tag = "Z7", unit = "h" }', {"z7": 0.05}, 3),
        ('signals.pause = { tag = "ProbeAge", unit = "s" }', {"probeage": 30}, 0.5),
        ("", {"seconds_since_probe": 45, "power_on_min": 40}, 0.75),
        ("", {"secondssinceprobe": 45}, 0.75),
        ("", {"probe_age_s": 30, "energy_since_probe": 900}, 0.5),
        ("", {"hours_after_temp": 0.05}, 3),
        ("", {"time_since_probe": 240}, 4),
        ("", {"time_since_probe": 4, "power_on_min_since_probe": 1}, 4),
        ("", {"测温后时间": 2}, 2),
        ('at_tapping = ["wait_s", "oxygen"]', {"wait_s": 30, "oxygen": 7}, 0.5),
        ('at_tapping = ["wartezeit"]', {"wartezeit": 2}, 2),
        ("", {"power_on_min": 1, "sample_s": 0.03, "min_probe_temperature": 1600}, np.nan),
        ('at_tapping = ["energy_since_probe"]', {"energy_since_probe": 0}, np.nan),
    ],
)
def test_the_time_since_the_probe_is_found_under_other_names_and_units(plant, row, minutes):
    probe = Probe.of([row | {"probe_temperature": 1560}], unit(plant, "eaf"), {})
    assert probe.minutes == pytest.approx(minutes, nan_ok=True)


def test_a_time_without_a_unit_is_in_seconds_if_it_is_usually_long():
    short, described = {"probe_delay": 40}, unit("", "eaf")
    assert Probe.of([short], described, {"probe_delay": 250}).minutes == pytest.approx(40 / 60)
    assert Probe.of([short, *[{"probe_delay": 250}] * 5], described, {}).minutes < 1


def test_training_says_which_input_it_takes_for_that_time(tap):
    assert probe_time_inputs(INPUTS, EAF) == ["minutes"]
    assert any("with minutes as the time" in note for note in tap.fitted.notes)


@given(st.floats(1500, 1720), st.floats(0, 60), st.floats(0, 8), st.floats(0, 2000))
def test_a_colder_probe_never_gives_a_calmer_answer(aimed, probe, colder, minutes, energy):
    warm, cold = (aimed.answer(asked(each, minutes, energy)) for each in (probe, probe - colder))
    if isinstance(cold, Withheld) or isinstance(warm, Withheld):
        return
    assert cold["value"] <= warm["value"] + 5.02
    whole = cold["usual"] + cold["drift"] + sum(cold["contributions"].values())
    assert whole == pytest.approx(cold["value"], abs=0.05)
    if any("too cold" in each for each in doubts(warm)) and colder > 5:
        assert doubts(cold)


@given(st.floats(1500, 1720), st.floats(0, 8))
def test_a_probe_is_never_dropped_without_a_word(aimed, probe, minutes):
    answer = aimed.answer(asked(probe, minutes))
    if not isinstance(answer, Withheld) and not doubts(answer):
        assert -15 - 10 * minutes <= answer["value"] - probe <= 15 + 35 * minutes


FAULTS = {
    "frozen": lambda column, size: np.full(len(column), column[0]),
    "scaled": lambda column, size: column * 10 ** (3 * size**3),
    "offset": lambda column, size: column + 4 * size * column.std(),
    "silent": lambda column, size: column * np.nan,
}


def after_a_run(tap, table):
    *finished, last = read(table.to_csv(index=False), EAF).events
    inputs = {name: last.body.get(name) for name in INPUTS}
    return tap.model.answer(Question(EAF, AT, {}, finished, inputs | {"heat": last.key}))


@pytest.mark.parametrize("fault", FAULTS)
@given(name=st.sampled_from(INPUTS), size=st.floats(-1, 1), seed=st.integers(1, 1000))
def test_a_meter_that_has_failed_gives_about_the_clean_answer_or_is_named(
    tap, fault, name, size, seed
):
    clean = heats(65, seed)
    faulty = clean.copy()
    faulty.loc[15:, name] = FAULTS[fault](clean[name].to_numpy()[15:], size)
    sound, answer = after_a_run(tap, clean), after_a_run(tap, faulty)
    if isinstance(answer, Withheld):
        assert name in answer.message
    elif name not in answer["unusual"] + answer["missing"]:
        assert answer["value"] == pytest.approx(sound["value"], abs=15)


def test_sound_meters_are_seldom_named(tap):
    answers = [after_a_run(tap, heats(65, seed)) for seed in range(1, 61)]
    assert sum(bool(each["unusual"]) for each in answers) <= 2


def test_the_guards_leave_a_sound_heats_answer_as_it_is(tap):
    finished = read(heats(60, 1).to_csv(index=False), EAF).events
    question = replace(asked(1610, 4, 1500), events=finished)
    no_target = {"target": None, "to_target": None}
    assert tap.model.answer(question) == tap.model.task.unguarded(question) | no_target
