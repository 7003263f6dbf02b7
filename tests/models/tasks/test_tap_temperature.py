import pytest

from tests.plants import T0, UNITS, unit
from tuyere_models.task import Question

HEAT = {"probe_temperature": 1610, "energy": 1500, "minutes": 4}


def ask(tap, inputs, described=UNITS["eaf1"]):
    return tap.model.answer(Question(described, T0, given=inputs))


def test_the_value_follows_the_heat_balance(tap):
    assert ask(tap, HEAT)["value"] == pytest.approx(1610 + 45 - 12, abs=6)


def test_contributions_add_up_to_the_difference_from_a_usual_heat(tap):
    usual = ask(tap, {each.name: each.usual for each in tap.model.task.settings.inputs})
    answer = ask(tap, HEAT)
    assert sum(answer["contributions"].values()) == pytest.approx(
        answer["value"] - usual["value"], abs=0.03
    )
    assert answer["contributions"]["energy"] == pytest.approx(15, abs=5)


@pytest.mark.parametrize("absent", [None, -9999])
def test_a_missing_input_is_named_and_widens_the_interval(tap, absent):
    whole, partial = ask(tap, HEAT), ask(tap, HEAT | {"probe_temperature": absent})
    assert partial["missing"] == ["probe_temperature"]
    assert partial["high"] - partial["low"] > 1.5 * (whole["high"] - whole["low"])
    assert partial["value"] == pytest.approx(1600 + 45 - 12, abs=12)


@pytest.mark.parametrize(
    ("inputs", "code"),
    [
        ({}, "missing"),
        (HEAT | {"probe_temperature": 161}, "bad_data"),
        (HEAT | {"probe_temperature": 1e39}, "bad_data"),
    ],
)
def test_an_empty_or_impossible_heat_is_withheld(tap, inputs, code):
    withheld = ask(tap, inputs)
    assert withheld.code == code and "probe_temperature" in withheld.message


@pytest.mark.parametrize("minutes", [240, -4])
def test_an_input_in_a_wrong_unit_is_withheld(tap, minutes):
    withheld = ask(tap, HEAT | {"minutes": minutes})
    assert (withheld.code, withheld.message.split()[0]) == ("unfamiliar", "minutes")


def test_an_input_may_come_by_its_tag_and_unit_or_by_its_name(tap):
    described = unit('signals.probe_temperature = { tag = "T1", unit = "degF" }', "eaf")
    by_tag = ask(tap, {"t1": 2930, "energy": 1500, "minutes": 4}, described)
    assert by_tag == ask(tap, HEAT, described) == ask(tap, HEAT)
