import re
from itertools import product

import numpy as np
import pytest

from tests.bundles import reference
from tests.hearths import IRON, LEVELS, NOW, TARGETS, ask, cooled, ended, shifted, stated, steady
from tests.plants import readings, unit
from tuyere_models.core.times import HOUR, MINUTE
from tuyere_models.runtime.bundle import unpack
from tuyere_models.runtime.task import Questions
from tuyere_models.tasks.loading import load_model

STEADY = steady()
COLD = cooled(STEADY, 14)
COOL = cooled(STEADY, 6)  # which needs less than the largest change
ONLY_IRON = f"production = 10000\ntargets.{IRON} = [1480, 1510]\ncoal.limits = [40, 66]"


@pytest.fixture(scope="module")
def model():
    return load_model(unpack(reference("heat-level")))


def coming(result, cause):
    return next(each for each in result["on_its_way"] if each["cause"] == cause)


@pytest.mark.parametrize("step", [MINUTE, HOUR])
@pytest.mark.parametrize(
    ("kg", "state", "sign"), [(0, "normal", 0), (14, "cold", 1), (-14, "hot", -1)]
)
def test_a_cold_hearth_gets_more_coal_and_a_hot_one_less(model, step, kg, state, sign):
    result = ask(model, cooled(steady(step), kg))
    advice = result["advice"]
    assert (result["state"], result["heading"], np.sign(advice["change"])) == (
        state,
        "steady",
        sign,
    )
    ends = [advice["expected"][case][IRON]["value"][-1] for case in ("with", "without")]
    assert np.sign(ends[0] - ends[1]) == sign
    courses = np.array([advice["expected"][case][IRON]["value"] for case in ("with", "without")])
    assert np.diff(((courses - 1495) ** 2).sum(axis=1)) >= 0


def test_coal_that_is_on_its_way_is_not_advised_again(model):
    change = ask(model, COOL)["advice"]["change"]
    result = ask(model, shifted(COOL, 1, coal_rate=change))
    assert result["advice"]["action"] == "hold"
    assert coming(result, "coal_rate")["effect"]["si"] > 0.03


@pytest.mark.parametrize(
    ("cause", "change", "sign"),
    [
        ("coal_rate", 3, 1),
        ("blast_temperature", 40, 1),
        ("oxygen_enrichment", 1, -1),
        ("blast_volume", 200, -1),
    ],
)
def test_a_change_is_on_its_way_until_it_has_acted(model, cause, change, sign):
    soon, late = (coming(ask(model, shifted(STEADY, h, **{cause: change})), cause) for h in (2, 30))
    assert sign * soon["effect"][IRON] > 10 * abs(late["effect"][IRON])


def test_more_coal_never_predicts_a_colder_hearth(model):
    random = np.random.default_rng(0)
    for _ in range(40):
        samples = cooled(STEADY, random.uniform(-20, 20), random.uniform(1, 40))
        samples = shifted(samples, random.uniform(0, 30), coal_rate=random.uniform(-6, 6))
        samples = ended(samples, random.uniform(0, 4), "si", IRON)
        more = shifted(samples, random.uniform(0.2, 12), coal_rate=random.uniform(0.5, 8))
        before, after = (ask(model, each)["signals"] for each in (samples, more))
        for name in ("si", IRON):
            rise = np.subtract(after[name]["value"], before[name]["value"])
            assert rise.min() >= 0
            assert rise[-1] > 0


def test_advice_stays_within_its_limits(model):
    random, changes = np.random.default_rng(1), []
    for _ in range(80):
        low, high = random.uniform(42, 53.5), random.uniform(55, 60)
        step, most = random.choice([0.1, 0.5, 1]), random.uniform(1, 6)
        floor = random.uniform(2250, 2450)
        keys = f"step = {step}\nmax_change = {most}\nmin_flame_temperature = {floor}"
        described = stated(f"limits = [{low}, {high}]\n{keys}")
        result = ask(model, cooled(STEADY, random.uniform(-30, 30)), described)
        if not (advice := result["advice"]):
            assert result["no_advice"]["code"] == ("chill" if result["chill"] else "outside_limits")
            assert low > 52
            continue
        assert low <= advice["coal_rate"] <= high
        assert abs(advice["change"]) <= most
        assert advice["coal_rate"] / step == pytest.approx(round(advice["coal_rate"] / step))
        if advice["change"] > 0:
            assert advice["expected"]["flame_temperature"] >= round(floor)
            assert not result["chill"]
        changes.append(advice["change"])
    assert min(changes) < 0 < max(changes)


@pytest.mark.parametrize("only", [{"si": -0.4}, {IRON: -70}])
def test_a_chill_asks_for_coke_and_never_for_coal(model, only):
    result = ask(model, shifted(STEADY, 3, **only))
    assert (result["chill"], result["advice"]["action"]) == (True, "hold")
    assert "coke" in result["advice"]["reasons"][1]


def test_a_chill_asks_for_coke_where_the_coal_is_under_its_limits(model):
    result = ask(model, shifted(STEADY, 3, si=-0.4), stated("limits = [54, 66]"))
    assert "coke" in result["no_advice"]["message"]


@pytest.mark.parametrize(("sign", "word"), [(1, "low"), (-1, "high")])
def test_no_change_pushes_the_other_measurement_further_out_of_its_band(model, sign, word):
    described = unit(ONLY_IRON)
    calling = shifted(STEADY, 80, **{IRON: 45 * sign})
    assert sign * ask(model, calling, described)["advice"]["change"] < 0
    advice = ask(model, shifted(calling, 80, si=-0.2 * sign), described)["advice"]
    assert advice["action"] == "hold"
    assert advice["reasons"][-1].startswith(f"si is {word}")


def test_readings_of_the_hour_that_speak_against_its_advice_end_it(model):
    hot = shifted(STEADY, 80, si=-0.09, **{IRON: 45})
    assert ask(model, hot, unit(ONLY_IRON), NOW + 55 * MINUTE)["advice"]["change"] < 0
    result = ask(model, shifted(hot, 0, si=-0.17), unit(ONLY_IRON), NOW + 55 * MINUTE)
    assert result["no_advice"]["code"] == "conflict"


def test_targets_that_disagree_do_not_cool_a_cold_hearth(model):
    result = ask(model, shifted(STEADY, 80, si=0.35, **{IRON: -25}))
    assert (result["state"], result["advice"]["action"]) == ("cold", "hold")


@pytest.mark.parametrize("cause", ["blast_temperature", "cooling_water_rise"])
def test_a_sensor_that_falls_to_zero_is_no_heat_on_its_way(model, cause):
    result = ask(model, shifted(STEADY, 3, **{cause: -0.99 * LEVELS[cause]}))
    assert (result["expected_state"], result["advice"]["action"]) == ("normal", "hold")


def test_lost_coal_asks_for_coke_and_no_reason_has_an_impossible_value(model):
    wide = stated("limits = [0, 66]")
    assert ask(model, shifted(STEADY, 3, coal_rate=-52), wide)["no_advice"]["code"] == "coal_cut"
    result = ask(model, shifted(STEADY, 3, coal_rate=-35), wide)
    assert f"at {result['signals']['si']['value'][-1]:.2f} %" in result["advice"]["reasons"][1]


def test_a_production_in_tonnes_an_hour_gives_no_advice_and_scales_no_gain(model):
    samples = shifted(STEADY, 2, coal_rate=3)
    result = ask(model, samples, stated().model_copy(update={"production": 417}))
    assert "production of 417" in result["no_advice"]["message"]
    assert result["on_its_way"] == ask(model, samples, unit(TARGETS))["on_its_way"]


def test_a_cool_flame_gets_no_more_coal(model):
    advice = ask(model, COLD, stated("limits = [40, 66]\nmin_flame_temperature = 2480"))["advice"]
    assert advice["action"] == "hold"
    assert "flame under 2480" in advice["reasons"][-1]


def test_zeros_and_the_low_readings_of_a_fresh_taphole_are_no_cold_hearth(model):
    iron = STEADY[IRON][STEADY[IRON].time < NOW - 10 * MINUTE]
    value = iron.value + np.append(np.zeros(len(iron) - 3), [-iron.value[-3], -60, -45])
    result = ask(model, STEADY | {IRON: readings(iron.time, value)})
    assert (result["state"], result["chill"], result["advice"]["action"]) == (
        "normal",
        False,
        "hold",
    )


@pytest.mark.parametrize(("lost", "left"), [("si", IRON), (IRON, "si")])
def test_either_measurement_will_do(model, lost, left):
    result = ask(model, {name: each for name, each in COLD.items() if name != lost})
    assert (list(result["signals"]), result["withheld"][lost]["code"]) == ([left], "stale")
    assert (result["state"], result["advice"]["change"] > 0) == ("cold", True)


@pytest.mark.parametrize(
    ("samples", "code"),
    [
        (shifted(COLD, 0.5, blast_volume=-1300, blast_pressure=-90, top_pressure=-40), "upset"),
        (shifted(COLD, 0.5, blast_pressure=45), "upset"),
        (shifted(COLD, 0.5, top_temperature=200), "upset"),
        (ended(COLD, 7, "si", IRON), "stale"),
        (ended(COLD, 0.3, *COLD), "stale"),
        (ended(COLD, 3, "coal_rate"), "no_coal_rate"),
    ],
)
def test_a_forecast_is_given_where_advice_is_not(model, samples, code):
    result = ask(model, samples)
    assert (result["advice"], result["no_advice"]["code"]) == (None, code)
    assert len(result["signals"]["si"]["value"]) == 8


def test_a_stop_has_no_answer_and_a_restart_no_advice(model):
    off = {"blast_volume": -6300, "blast_pressure": -420, "top_pressure": -245}
    stopped = shifted(STEADY, 9, **off)
    assert ask(model, stopped).code == "off_blast"
    restarted = shifted(stopped, 4, **{name: -change for name, change in off.items()})
    assert ask(model, restarted)["no_advice"]["code"] == "restart"


def test_a_failed_blast_meter_is_neither_an_upset_nor_heat_on_its_way(model):
    assert ask(model, shifted(STEADY, 3, blast_volume=-2000))["advice"]["action"] == "hold"


def test_advice_names_what_the_plant_has_not_stated(model):
    result = ask(model, COLD, unit(TARGETS))
    assert result["state"] == "cold"
    assert result["no_advice"]["message"].endswith("states production, coal.limits.")
    assert ask(model, COLD, unit())["signals"]["si"]["band"]["source"] == "training"


def test_the_plants_own_gain_is_used_and_named(model):
    own = stated(more='[units.u.heat_gains.coal_rate]\nsi = 0.06\ndead_time = "8h"')
    advice = ask(model, COLD, own)["advice"]
    assert (advice["basis"], advice["gain"]) == ("plant", {"si": 0.06, IRON: 6})
    assert 0 < advice["change"] < ask(model, COLD)["advice"]["change"]
    assert advice["expected"]["with"] == advice["expected"]["without"]


def test_advice_stands_for_its_hour_unless_the_coal_has_moved(model):
    advice = ask(model, COOL)["advice"]
    assert ask(model, cooled(COOL, 3, 0), at=NOW + 59 * MINUTE)["advice"] == advice
    taken = shifted(COOL, -0.2, coal_rate=advice["change"])
    assert ask(model, taken, at=NOW + 30 * MINUTE)["no_advice"]["code"] == "coal_changed"
    assert ask(model, taken, at=NOW + HOUR)["advice"]["action"] == "hold"


def test_noise_in_the_coal_flow_is_no_change(model):
    coal = steady(MINUTE)["coal_rate"]
    noisy = readings(coal.time, np.random.default_rng(0).normal(coal.value, 0.4))
    results = [
        ask(model, COLD | {"coal_rate": noisy}, at=NOW + n * MINUTE) for n in range(0, 60, 3)
    ]
    assert len({result["advice"]["id"] for result in results}) == 1


def test_many_times_are_answered_as_each_alone(model):
    at = NOW + 25 * MINUTE * np.arange(-3, 4)
    together = model.task.answer_times(Questions(stated(), at, COLD))
    assert together == [ask(model, COLD, at=time) for time in at.tolist()]


def test_the_reason_for_a_change_never_speaks_against_it(model):
    """A level far from training's is forecast to return, which the held course leaves out."""
    changes = []
    for middle, kg in product(range(1470, 1520, 3), (-20, -10, 10, 20)):
        band = f"targets.{IRON} = [{middle - 15}, {middle + 15}]"
        described = unit(f"production = 10000\ncoal.limits = [40, 66]\n{band}")
        advice = ask(model, cooled(STEADY, kg, hours=70), described)["advice"]
        if advice and advice["change"]:
            [expected] = re.findall(r"expected at (\d+) °C", advice["reasons"][1])
            assert advice["change"] * (middle - int(expected)) >= 0
            changes.append(advice["change"])
    assert min(changes) < 0 < max(changes)
