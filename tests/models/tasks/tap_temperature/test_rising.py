"""More energy, with the power-on time that it takes, never predicts a colder heat."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.bundles import first_release
from tests.melters import KWH_A_MINUTE, melted
from tests.plants import T0, read, unit
from tuyere_models.core.times import HOUR
from tuyere_models.core.withheld import Withheld
from tuyere_models.plant.file import parse_plant
from tuyere_models.runtime.bundle import unpack
from tuyere_models.runtime.task import Question
from tuyere_models.tasks.loading import load_model
from tuyere_models.tasks.tap_temperature.energy import heating_inputs
from tuyere_training.simulators.histories.eaf import PLANT

RULED, FREE = unit('energy_input = "energy"', "eaf"), unit(kind="eaf")
FINISHED = read(melted(30, 12, seed=1).to_csv(index=False), FREE).events


def asked(probe, energy, power_on, described=RULED):
    inputs = {"probe_temperature": probe, "energy": energy, "power_on_min": power_on}
    return Question(described, T0 + 30 * HOUR, {}, FINISHED, inputs)


@pytest.mark.parametrize("method", ["bp", "xgboost", "linear", "knn", "tree"])
@pytest.mark.parametrize("unrecorded", [0, 12])
@settings(max_examples=25)
@given(
    probe=st.none() | st.floats(1540, 1620),
    energy=st.floats(0, 4000),
    power_on=st.floats(0, 9),
    more=st.floats(0, 1500),
    slowness=st.floats(0, 2),
)
def test_more_energy_never_predicts_a_colder_heat(
    model_of, method, unrecorded, probe, energy, power_on, more, slowness
):
    model, longer = model_of(method, unrecorded), slowness * more / KWH_A_MINUTE
    before = model.answer(asked(probe, energy, power_on))
    after = model.answer(asked(probe, energy + more, power_on + longer))
    if not (isinstance(before, Withheld) or isinstance(after, Withheld)):
        assert after["value"] >= before["value"]
        whole = after["usual"] + after["drift"] + sum(after["contributions"].values())
        assert whole == pytest.approx(after["value"], abs=0.05)


def test_without_the_rule_a_melter_who_knows_more_than_the_records_turns_the_sign(model_of):
    model = model_of("linear", 12)
    less, more = (model.answer(asked(1580, e, e / KWH_A_MINUTE, FREE)) for e in (1200, 2400))
    assert more["value"] < less["value"] - 3
    assert model.task.unguarded(asked(1580, 2400, 4.8))["value"] == more["value"]


def test_the_same_energy_over_a_longer_time_may_still_be_colder(model_of):
    quick, slow = (model_of("linear").answer(asked(1580, 1800, each)) for each in (3.6, 5.6))
    assert slow["value"] - quick["value"] == pytest.approx(-4, abs=2)


@pytest.mark.parametrize("method", ["knn", "tree"])
@settings(max_examples=25)
@given(st.floats(1560, 1620), st.floats(0, 30), st.floats(500, 3000))
def test_a_colder_probe_still_gives_no_hotter_answer(model_of, method, probe, colder, energy):
    model = model_of(method, 12)
    warm, cold = (model.answer(asked(each, energy, 4)) for each in (probe, probe - colder))
    assert cold["value"] <= warm["value"] + 5.02


@cache
def released():
    return load_model(unpack(first_release("tap-temperature")))


@settings(max_examples=25)
@given(st.integers(0, 1000), st.sampled_from([0, 1]), st.sampled_from([0, 1]))
def test_a_released_bundle_follows_the_rule_through_its_totals_and_stages(seed, totals, time):
    model, random = released(), np.random.default_rng(seed)
    heat = {
        e.name: e.usual + e.width * random.uniform(-1, 1) for e in model.task.settings.space.inputs
    }
    along = {"energy_since_probe": 1, "power_on_min": time / 1100}
    along |= dict.fromkeys(("total_energy", "energy_stage_4"), totals)
    described, said = parse_plant(PLANT).unit("eaf1"), []
    for more in (0, 20, 40, 300, 1500):
        inputs = heat | {name: heat[name] + more * each for name, each in along.items()}
        said.append(model.answer(Question(described, T0, given=inputs))["value"])
    assert said == sorted(said) and said[-1] > said[0] + 15


@pytest.mark.parametrize(
    ("plant", "rising"),
    [
        ('energy_input = "z1"', "z1 arc_time total_kwh p_on 通电时间"),
        ('energy_input = "z1"\nwith_energy = "z2"', "z1 z2"),
        ('energy_input = "z1"\nsignals.z2.unit = "MWh"', "z1 z2 arc_time total_kwh p_on 通电时间"),
        (
            'energy_input = "e"\nwith_energy = []\nsignals.e.stages = "counter"',
            "e_stage_4 e_stage_1",
        ),
        ("", ""),
    ],
)
def test_what_rises_with_the_energy_is_found_by_name_or_is_stated(plant, rising):
    names = "z2 arc_time total_kwh p_on 通电时间 z1 e_stage_1 e_stage_4 power_off_min carbon"
    names += " prev_heat_energy power_factor minutes_since_probe"
    assert heating_inputs(names.split(), unit(plant, "eaf")) == rising.split()
