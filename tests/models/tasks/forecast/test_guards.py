"""Each recipe's forecast on faulty input, and on a furnace that moves towards danger."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.bundles import first_release
from tests.faulty import (
    BLAST,
    CALM_HOURS,
    STOP_HOUR,
    STOP_HOURS,
    changed,
    freeze,
    hang,
    names,
    question,
    said,
    shipped,
)
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.history import read_history
from tuyere_models.data.samples import Readings
from tuyere_models.runtime.bundle import unpack
from tuyere_models.tasks.forecast.task import embedded_forecast
from tuyere_models.tasks.loading import load_model

TAGS = (
    "blast_volume blast_pressure top_pressure h2 top_temperature blast_temperature "
    "oxygen_enrichment coal_rate stock_line cooling_water_rise si s hot_metal_temperature"
)
# The tag that is raised, and the forecast that shows it.
DANGERS = [("top_temperature", "top_temperature", 5.0), ("blast_pressure", "pressure_drop", 1.5)]
seeded = settings(max_examples=80, derandomize=True, deadline=None)


_UNDER_TEST = {}


@pytest.fixture(scope="module", autouse=True, params=[1, 2], ids="recipe-{}".format)
def recipe(request):
    own = (
        load_model(unpack(first_release("forecast"))) if request.param == 1 else shipped("forecast")
    )
    assert own.task.recipe == request.param
    _UNDER_TEST["model"] = own


def forecast():
    return _UNDER_TEST["model"]


def answer(asked):
    return forecast().answer(asked)


def test_without_guards_the_answer_is_the_recipes_own():
    model, asked = (
        forecast(),
        changed(question(52), "top_temperature", lambda v: v + 450, 2),
    )
    plain = embedded_forecast(model.manifest.settings, model.graphs, guarded=False)
    history = read_history(asked.samples, asked.unit)
    [own] = plain.answer_each(history, np.array([asked.at]))
    assert own == model.task.unguarded(asked) == plain.answer(asked)
    assert set(own) == {"time", "signals", "persistence", "withheld"}
    assert own["withheld"]["top_temperature"]["code"] == "unfamiliar"


@pytest.mark.parametrize("hours", CALM_HOURS)
def test_sound_input_gets_the_models_own_answer(hours):
    own = forecast().task.unguarded(question(hours))
    assert answer(question(hours)) == own | {"ignored": [], "reasons": []}


@pytest.mark.parametrize("change", [None, freeze, lambda v: v * 10])
def test_a_lost_side_input_is_named(change):
    result = answer(changed(question(52), "h2", change, 0.7))
    assert result["ignored"] == ["h2"] and names(result, "h2") and len(result["signals"]) == 5


@pytest.mark.parametrize(
    ("part", "signal"), [("blast_pressure", "pressure_drop"), ("co", "eta_co")]
)
def test_what_is_worked_out_from_a_frozen_tag_is_not_forecast(part, signal):
    reason = answer(changed(question(52), part, freeze, 1))["withheld"][signal]
    assert reason == {"code": "frozen", "message": f"{part} has not changed for 59 min."}


@pytest.mark.parametrize("minutes", [16, 60, 600])
def test_a_frozen_link_is_blamed_and_not_the_top_pressure_that_is_held_steady(minutes):
    model, asked = forecast(), changed(question(52), "top_pressure", freeze, 20)
    asked = changed(asked, f"{TAGS} co co2", freeze, minutes / 60)
    top_pressure, *others = model.manifest.settings["inputs"]
    held = {"inputs": [top_pressure | {"frozen_after": None}, *others]}
    withheld = embedded_forecast(model.manifest.settings | held, model.graphs).answer(asked)
    assert withheld.code == "frozen" and withheld.message.startswith("No process signal")


def test_signals_that_freeze_while_others_move_are_listed_together():
    result = answer(
        changed(question(52), f"{TAGS} co co2".replace("blast_temp", "top_temp"), freeze, 1)
    )
    assert said(result).startswith("Several signals have not changed for 59 min: top_pressure, ")


def test_a_frozen_link_does_not_hide_an_upset():
    hot = changed(question(52), "top_temperature", lambda v: v + 450, 2)
    withheld = answer(changed(hot, f"{TAGS} co co2", freeze, 1))
    assert withheld.code == "upset" and withheld.message.endswith("check the data link.")


def test_a_hang_withholds_the_forecast_until_it_is_over():
    during = [answer(asked) for asked, grade in hang() if grade == 1]
    assert len(during) > 3 and all(isinstance(each, Withheld) for each in during)
    assert during[0].code == "upset" and "a hang" in during[0].message
    assert len(answer(hang()[-1][0])["signals"]) == 5


@pytest.mark.parametrize("hours", CALM_HOURS)
def test_a_stock_line_that_stands_still_under_a_calm_burden_is_no_hang(hours):
    assert answer(changed(question(hours), "stock_line", freeze, 1))["ignored"] == ["stock_line"]


@pytest.mark.parametrize("hours", [0.1, 1, 9])
def test_a_deep_blast_cut_withholds_the_forecast_and_a_trim_does_not(hours):
    cut, trim = (changed(question(52), BLAST, lambda v, k=k: k * v, hours) for k in (0.65, 0.9))
    assert answer(cut).code == "off_blast" and "blast cut" in answer(cut).message
    assert len(answer(trim)["signals"]) == 5


@pytest.mark.parametrize("signal", BLAST.split())
def test_one_sensor_that_reads_low_is_no_blast_cut(signal):
    outcome = answer(changed(question(52), signal, lambda v: 0.75 * v, 1))
    assert "blast cut" not in said(outcome) and said(outcome).count("reading is wrong") == 1


def test_signals_that_move_together_get_one_sentence_that_doubts_no_sensor():
    [reason] = answer(changed(question(52), BLAST, lambda v: 0.84 * v, 1))["reasons"]
    assert reason.startswith("Several signals have moved together") and "blast_volume" in reason


def test_an_upset_puts_no_healthy_signal_in_doubt():
    cut = changed(question(52), BLAST, lambda v: 0.7 * v, 1)
    hot = changed(cut, "top_temperature", lambda v: v + 450, 1)
    assert answer(hot).code == "upset" and "doubt" not in said(answer(hot))
    assert said(answer(changed(hot, "h2", None, 1))).endswith(" Also in doubt: h2.")


def test_an_upset_that_rests_on_one_sensor_names_it():
    withheld = answer(changed(question(52), "blast_pressure", lambda v: v + 140, 1))
    assert withheld.code == "upset" and withheld.message.endswith(" Also in doubt: blast_pressure.")


def test_an_assay_with_a_slipped_point_is_named_and_not_used():
    result = answer(changed(question(52), "si", lambda v: np.append(v[:-1], v[-1] / 10), 4))
    assert result["ignored"] == ["si"] and "decimal point" in said(result)


@pytest.mark.parametrize("change", [lambda v: v + 450, lambda v: freeze(v) + 450])
@pytest.mark.parametrize("hours", [0.1, 3, 99])
def test_a_top_temperature_450_k_up_is_an_upset(change, hours):
    withheld = answer(changed(question(52), "top_temperature", change, hours))
    assert withheld.code == "upset" and withheld.message.startswith("top_temperature read")


def test_a_pressure_drop_far_up_is_a_sensors_fault_only_if_the_pressures_contradict_it():
    asked = question(52)
    blast, top = (asked.samples[name] for name in ("blast_pressure", "top_pressure"))
    measured = {"pressure_drop": Readings(blast.time, blast.value - top.value, blast.quality)}
    asked = replace(asked, samples=asked.samples | measured)
    alone = changed(asked, "pressure_drop", lambda v: v + 140, 1)
    assert answer(alone)["withheld"]["pressure_drop"]["code"] == "unfamiliar"
    assert answer(changed(alone, "blast_pressure", lambda v: v + 140, 1)).code == "upset"


def test_a_rare_rise_is_named_and_may_go_on():
    asked = changed(question(52), "top_temperature", lambda v: freeze(v) + 200 + v / 1000, 0.2)
    result, now = answer(asked), asked.samples["top_temperature_1"].value[-1]
    assert names(result, "top_temperature")
    assert min(result["signals"]["top_temperature"]["high"]) > now - 40


def test_in_and_after_a_stop_no_sensor_is_blamed():
    for hours in np.arange(STOP_HOUR + 0.5, STOP_HOUR + STOP_HOURS + 3, 0.1):
        assert "wrong" not in said(answer(question(hours)))
    silent = answer(changed(question(52), f"{TAGS} co co2", None, 1))
    assert silent.code == "stale" and "the furnace has stopped" in silent.message


@seeded
@given(
    st.sampled_from(CALM_HOURS),
    st.sampled_from(TAGS.split()),
    st.sampled_from(
        [None, freeze, *(lambda v, k=k: v * k for k in (0.1, 0.5, 2, 10))]
        + [lambda v, k=k: v + k * v.mean() for k in (-0.5, 0.7)]
    ),
    st.sampled_from([1, 2, 3]),
)
def test_one_faulty_signal_gives_about_the_clean_answer_or_is_named(at, signal, change, hours):
    outcome = answer(changed(question(at), signal, change, hours))
    if not names(outcome, signal):
        for name, clean in answer(question(at))["signals"].items():
            moved = np.subtract(outcome["signals"][name]["value"], clean["value"])
            assert np.abs(moved).max() < (clean["high"][-1] - clean["low"][-1]) / 2


@seeded
@given(
    st.sampled_from(CALM_HOURS),
    st.sampled_from(DANGERS),
    st.lists(st.integers(0, 100), min_size=2, max_size=2).map(sorted),
    st.sampled_from([0.1, 1, 3]),
    st.booleans(),
)
def test_a_worse_danger_never_gives_a_calmer_forecast(at, danger, steps, hours, creeps):
    tag, signal, size = danger

    def raised(by):
        def change(values):
            return values + by * np.linspace(not creeps, 1, len(values))

        return answer(changed(question(at), tag, change, hours))

    bad, worse = (raised(size * n) for n in steps)
    if isinstance(worse, Withheld):
        assert worse.code == "upset" and names(worse, signal)
    else:
        before, after = (each["signals"][signal]["value"] for each in (bad, worse))
        assert (np.subtract(after, before) > -size / 5).all()
