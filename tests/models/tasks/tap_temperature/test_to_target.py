import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.melters import KELVIN_PER_KWH, KWH_A_MINUTE, melted
from tests.plants import T0, trained_without_plots, unit
from tuyere_models.core.errors import InputError
from tuyere_models.data.heats import UNDER_WAY
from tuyere_models.runtime.task import Question
from tuyere_models.tasks.tap_temperature.to_target import ASKED_TARGET

NAMED = 'energy_input = "energy"\n'
HEAT = {"probe_temperature": 1580, "energy": 1800, "power_on_min": 4.6}
TRUE = KELVIN_PER_KWH - 2 / KWH_A_MINUTE  # with the cooling in the time that it takes


def ask(model, target, plant=NAMED, **changes):
    inputs = HEAT | changes | {ASKED_TARGET: target}
    return model.answer(Question(unit(plant, "eaf"), T0, given=inputs))


def warning(answer, code):
    return next(each["message"] for each in answer["warnings"] if each["code"] == code)


@pytest.mark.parametrize("target", [1610, 1650])
def test_a_heat_that_follows_the_advice_is_predicted_at_its_target(model_of, target):
    answer = ask(model := model_of("linear"), target)
    advice = answer["to_target"]
    assert (advice["input"], advice["basis"], advice["reaches"]) == ("energy", "records", target)
    assert advice["kelvin_per_unit"] == pytest.approx(TRUE, rel=0.1)
    assert advice["low"] < (target - 1580 - 54 + 9.2) / TRUE < advice["high"]
    longer = advice["along"]["power_on_min"]
    assert longer == pytest.approx(advice["change"] / KWH_A_MINUTE, rel=0.15)
    followed = ask(model, target, energy=1800 + advice["change"], power_on_min=4.6 + longer)
    assert followed["value"] == pytest.approx(target, abs=0.2)


@pytest.mark.parametrize("method", ["bp", "xgboost", "linear", "knn", "tree"])
@settings(max_examples=20)
@given(st.floats(1550, 1640), st.floats(0, 3500), st.floats(1350, 1900))
def test_advice_has_the_right_sign_and_stays_within_its_limits(
    model_of, method, probe, energy, target
):
    heat = {"probe_temperature": probe, "energy": energy, "power_on_min": 1 + energy / KWH_A_MINUTE}
    answer = ask(model_of(method), target, **heat)
    if not (advice := answer["to_target"]):
        assert "beyond this furnace's records" in warning(answer, "no_advice")
        assert abs(target - answer["value"]) > 5
        return
    gap = target - answer["value"]
    assert advice["low"] <= advice["change"] <= advice["high"] and advice["change"] * gap >= 0
    assert energy + advice["low"] >= 0 and energy + advice["change"] < 4500
    assert abs(advice["change"]) * TRUE <= 2.3 * abs(gap)


def test_a_missing_probe_does_not_inflate_the_advice(model_of):
    answer = ask(model_of("linear"), 1640, probe_temperature=None)
    assert answer["to_target"]["change"] * TRUE == pytest.approx(1640 - answer["value"], rel=0.1)


def test_energy_that_is_in_cannot_be_taken_back(model_of):
    planned = ask(model_of("linear"), 1600, probe_temperature=1620, energy=300, power_on_min=1.6)
    assert planned["to_target"]["change"] == planned["to_target"]["low"] == -300
    assert planned["to_target"]["reaches"] == pytest.approx(1618, abs=3)
    assert "over its target of 1600 °C" in warning(planned, "too_hot")
    delivered = ask(model_of("linear"), 1610, **{UNDER_WAY: True})
    assert delivered["to_target"]["change"] == 0
    assert delivered["to_target"]["reaches"] == delivered["value"] and warning(delivered, "too_hot")


@pytest.mark.parametrize(
    ("unrecorded", "target", "plant", "changes", "why"),
    [
        (0, 1800, NAMED, {}, "beyond this furnace's records"),
        (0, 1640, "", {}, "names no energy_input"),
        (0, 1640, NAMED, {"energy": None}, "no value for energy"),
        (0, 1640, NAMED, {"minutes_since_probe": 0.1}, "probe is in doubt"),
        (12, 1640, NAMED, {}, "do not show what energy does"),
        (12, 1640, NAMED + "kelvin_per_unit = 30", {}, "unit of measure"),
        (12, 1640, NAMED + "kelvin_per_unit = 0.00003", {}, "unit of measure"),
    ],
)
def test_no_advice_comes_with_its_cause(model_of, unrecorded, target, plant, changes, why):
    answer = ask(model_of("linear", unrecorded), target, plant, **changes)
    assert answer["to_target"] is None and why in warning(answer, "no_advice")


@pytest.mark.parametrize(("method", "unrecorded"), [("linear", 12), ("mean", 0)])
def test_a_stated_effect_serves_where_the_records_show_none(model_of, method, unrecorded):
    stated = NAMED + "kelvin_per_unit = 0.025"
    answer = ask(model_of(method, unrecorded), 1650, stated)
    advice = answer["to_target"]
    assert advice["basis"] == "stated" and "only once" in advice["reasons"][1]
    assert advice["change"] == pytest.approx((1650 - answer["value"]) / 0.025, abs=1)
    assert ask(model_of("linear"), 1650, stated)["to_target"]["basis"] == "records"


def test_a_heat_may_bring_its_own_target(model_of):
    model = model_of("linear")
    assert ask(model, None, target_temperature=1640) == ask(model, 1640, target_temperature=1600)
    for answer in (
        ask(model, None, target_temperature=0),
        ask(model, None, "", target_temperature=1640),
    ):
        assert answer["target"] is answer["to_target"] is None
        assert [each["code"] for each in answer["warnings"]] == ["no_recent_heats"]


def test_advice_is_as_exact_in_any_unit_and_training_says_what_it_rests_on(tmp_path, model_of):
    table, plant = melted(200), NAMED + 'signals.energy.unit = "GWh"'
    table["energy"] /= 1e6
    options = {"method": "linear", "described": unit(plant, "eaf")}
    trained = trained_without_plots(tmp_path, "tap-temperature", table, **options)
    advice = ask(trained.model, 1640, plant, energy=1800e-6)["to_target"]
    in_kwh = ask(model_of("linear"), 1640)["to_target"]["change"]
    assert (advice["change"], advice["unit"]) == (pytest.approx(in_kwh / 1e6, rel=0.01), "GWh")
    assert any(note.startswith("Advice rests on the heats") for note in trained.fitted.notes)
    assert "Energy to target" in trained.report


@pytest.mark.parametrize(
    ("plant", "said"),
    [
        ('inputs = "energy"\nenergy_input = "enrgy"', "did you mean energy"),
        ('energy_input = "probe_temperature"', "is a temperature"),
        ('energy_input = "Z1"\nsignals.energy.tag = "Z1"', "is a tag"),
        ("kelvin_per_unit = 0.03", "need an energy_input"),
        (NAMED + "kelvin_per_unit = -0.03", "kelvin_per_unit"),
    ],
)
def test_a_wrong_key_is_refused(plant, said):
    with pytest.raises(InputError, match=said):
        unit(plant, "eaf")


def test_training_refuses_an_energy_that_no_heat_has(tmp_path):
    described = unit('energy_input = "kwh"', "eaf")
    with pytest.raises(InputError, match="kwh"):
        trained_without_plots(tmp_path, "tap-temperature", melted(100), described=described)


def test_the_mean_of_earlier_heats_does_not_pose_as_a_model(model_of):
    said = " ".join(each["message"] for each in ask(model_of("mean"), None)["warnings"])
    assert "takes no account of this heat" in said and "drift" not in said and "better" not in said
