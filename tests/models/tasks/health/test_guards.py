"""What holds for a health grade whatever a network says."""

import numpy as np
import pytest

from tests.furnaces import LEVELS, SAYS_GOOD, ask, blow, model, running
from tests.plants import T0, readings, unit
from tuyere_models.core.times import MINUTE
from tuyere_models.runtime.task import Question

SAYS_FAULT = [0.9, 0, 0, 0, 0, 0, 0, 0.1, 0]
EVERY_MODEL = pytest.mark.parametrize(
    "task",
    [model(says, drifts) for says in (None, SAYS_GOOD) for drifts in (False, True)],
    ids=["rule", "drifting rule", "network", "drifting network"],
)


def ramp(minutes):
    return np.clip(1 - np.arange(240)[::-1] / minutes, 0, 1)


def said(answer):
    return " ".join(answer["reasons"])


def with_gauge(signals):
    """The pressure drop measured by a gauge of its own."""
    noise = np.random.default_rng(1).normal(1, 0.1, 240)
    return signals | {"pressure_drop": signals["blast_pressure"] - signals["top_pressure"] + noise}


@EVERY_MODEL
@pytest.mark.parametrize(
    ("rise", "grade"),
    [(460 * (ramp(180) > 0), 2), (500 * ramp(120), 2), (np.full(240, 460), 2), (280 * ramp(30), 3)],
)
def test_a_hot_top_is_an_upset_for_as_long_as_it_lasts(task, rise, grade):
    signals = running()
    signals["top_temperature"] += rise
    answer = ask(signals, task)
    assert (answer["grade"], answer["probabilities"][str(grade)]) == (grade, 1)
    assert f"{rise[-1]:.0f} K above normal now" in said(answer)


@EVERY_MODEL
@pytest.mark.parametrize(
    ("rise", "grade"), [(0.18 * ramp(180), 4), (0.3 * ramp(180), 3), (0.18 * (ramp(180) > 0), 4)]
)
def test_a_pressure_drop_that_creeps_up_is_not_taken_for_drift(task, rise, grade):
    signals = running()
    signals["blast_pressure"] += 160 * rise
    answer = ask(signals, task)
    assert (answer["grade"], answer["conditions"]) == (grade, ["tight"])


@pytest.mark.parametrize("says", [None, SAYS_GOOD])
def test_a_pressure_drop_that_stays_past_its_limit_is_poor_however_old_the_rise(says):
    signals = running()
    signals["blast_pressure"] += 160 * 0.18
    answer = ask(signals, model(says, drifts=True))
    assert answer["grade"] == 6 and "18 % above its level in training" in said(answer)


def test_a_network_cannot_call_a_rise_short_of_an_upset_good():
    signals = running()
    signals["blast_pressure"] += 160 * 0.12 * ramp(180)
    assert ask(signals, model(SAYS_GOOD))["grade"] == 6


def test_a_network_cannot_raise_an_alarm_that_the_window_gives_no_reason_for():
    signals = running()
    assert ask(signals, model(SAYS_FAULT))["grade"] == 6
    signals["blast_pressure"][-20:] += 160 * 0.1
    assert ask(signals, model(SAYS_FAULT))["grade"] == 4
    signals["stock_line"][-8:] = signals["stock_line"][-9] + 0.002 * np.arange(8)
    assert ask(signals, model(SAYS_FAULT))["grade"] == 1


def test_a_surge_of_top_pressure_lets_a_network_call_a_slip_that_the_rod_missed():
    signals = running()
    for name in ("top_pressure", "blast_pressure"):
        signals[name][-5:-3] += [18, 7]
    answer = ask(signals, model(SAYS_FAULT))
    assert (answer["grade"], answer["conditions"]) == (1, ["slip"]) and "surged" in said(answer)
    assert ask(signals, model(SAYS_GOOD))["grade"] == 8


def test_a_tightening_is_not_blamed_on_the_meter_once_blast_is_trimmed_for_it():
    signals = running()
    signals["blast_pressure"][-120:-60] += 160 * 0.25
    signals["blast_volume"][-60:] *= 0.86
    answer = ask(signals, model(SAYS_GOOD))
    assert answer["grade"] == 3 and "flow meter" not in said(answer)


def test_a_short_stall_does_not_hide_the_hang_before_it():
    signals = running()
    signals["blast_pressure"][-70:] += 160 * 0.2
    signals["stock_line"][-60:-35] = signals["stock_line"][-61]
    signals["stock_line"][-14:-7] = signals["stock_line"][-15]
    assert "The stock line stalled for 25 min, until 35 min ago." in ask(signals)["reasons"]


def test_a_frozen_link_is_not_blamed_on_one_sensor():
    signals = running()
    for values in signals.values():
        values[-21:] = values[-21]
    assert ask(signals).message == "No process signal has changed for 20 min: check the data link."


@pytest.mark.parametrize("says", [None, SAYS_GOOD, SAYS_FAULT])
@pytest.mark.parametrize("drifts", [False, True])
@pytest.mark.parametrize("low", [0.12, 0.18, 0.25])
def test_a_flow_that_drifts_low_by_itself_is_a_mild_upset_at_worst(says, drifts, low):
    signals = running()
    signals["blast_volume"] *= 1 - low * ramp(180)
    answer = ask(signals, model(says, drifts))
    assert answer["grade"] == 4
    assert "either the flow meter reads low, or the burden is tightening" in said(answer)


@pytest.mark.parametrize(("name", "rise"), [("blast_pressure", 20), ("top_temperature", 120)])
def test_a_low_flow_is_believed_beside_other_evidence(name, rise):
    signals = running()
    signals["blast_volume"] *= 1 - 0.25 * ramp(180)
    signals[name][-30:] += rise
    answer = ask(signals, model(SAYS_GOOD))
    assert answer["grade"] == 2 and "flow meter" not in said(answer)


def test_a_low_flow_is_believed_beside_a_pressure_drop_that_rose_from_below_its_normal():
    signals = running()
    signals["blast_volume"] *= 1 - 0.25 * ramp(180)
    signals["blast_pressure"] += 160 * (0.16 * (ramp(60) > 0) - 0.08)
    answer = ask(signals, model(SAYS_GOOD))
    assert answer["grade"] == 2 and "flow meter" not in said(answer)


@EVERY_MODEL
@pytest.mark.parametrize("minutes", [5, 12, 100, 240])
@pytest.mark.parametrize("blast", [1.0, 0.8, 0.6])
def test_a_frozen_stock_line_is_no_hang_at_any_blast(task, minutes, blast):
    signals = running()
    blow(signals, slice(100, None), blast)
    signals["stock_line"][-minutes:] = signals["stock_line"][-minutes]
    answer = ask(signals, task)
    assert (answer["grade"] > 5, answer["ignored"], answer["conditions"]) == (
        True,
        ["stock_line"],
        [],
    )


def test_a_stock_line_that_froze_long_ago_is_not_believed_when_the_burden_tightens():
    signals = running()
    signals["stock_line"][60:] = 1.5
    signals["blast_pressure"][-20:] += 160 * 0.17
    answer = ask(signals)
    assert (answer["grade"], answer["ignored"]) == (4, ["stock_line"])


@pytest.mark.parametrize(("minutes", "grade", "ignored"), [(15, 1, []), (90, 9, ["stock_line"])])
def test_a_trembling_rod_at_rest_is_a_hang_until_nothing_else_has_shown_one(
    minutes, grade, ignored
):
    signals = running()
    signals["stock_line"][-minutes:] = np.random.default_rng(0).normal(1.2, 0.01, minutes)
    answer = ask(signals)
    assert (answer["grade"], answer["ignored"]) == (grade, ignored)
    assert "stock_line" in said(answer)


@pytest.mark.parametrize(
    ("name", "value", "grade"),
    [("top_temperature", 700, 2), ("cooling_water_rise", 30, 3), ("blast_pressure", 420, 2)],
)
def test_a_sensor_at_the_end_of_its_range_is_believed(name, value, grade):
    signals = running()
    signals[name][-40:] = value
    answer = ask(signals, model(SAYS_GOOD))
    assert (answer["grade"], answer["ignored"]) == (grade, []) and name in said(answer)


def test_a_stuck_uptake_does_not_hide_that_the_others_are_hot():
    signals, time = running(), T0 - MINUTE * np.arange(240)[::-1]
    top, hot = signals.pop("top_temperature"), ramp(60) > 0
    signals |= {"east": top + 260 * hot, "north": top + 270 * hot, "west": np.where(hot, 1250, top)}
    samples = {name: readings(time, values) for name, values in signals.items()}
    described = unit('signals.top_temperature.tag = ["east", "north", "west"]')
    assert model().answer(Question(described, T0, samples))["grade"] <= 3


@pytest.mark.parametrize("minutes", [1, 30, 240])
def test_absolute_top_pressure_is_named_and_gives_no_alarm(minutes):
    signals, task = running(), model(SAYS_FAULT)
    measured = with_gauge(signals)
    signals["top_pressure"][-minutes:] += 101.3
    answer = ask(signals, task)
    assert answer.code == "unfamiliar" and answer.message.startswith("top_pressure is far above")
    assert (ask(measured)["grade"], ask(measured)["ignored"]) == (9, ["top_pressure"])


@pytest.mark.parametrize("measured", [dict, with_gauge])
@pytest.mark.parametrize("rise", [65, 101.3])
@pytest.mark.parametrize(
    ("name", "change", "grade"),
    [("top_temperature", 0, 9), ("top_temperature", 480, 2), ("blast_pressure", 60, 2)],
)
def test_two_pressures_that_are_both_too_high_hide_no_upset(measured, rise, name, change, grade):
    signals = running()
    signals["top_pressure"][-90:] += rise
    signals["blast_pressure"][-90:] += rise
    signals[name][-30:] += change
    answer = ask(measured(signals))
    assert (answer["grade"], answer["ignored"]) == (grade, ["blast_pressure", "top_pressure"])


def test_a_gauge_at_the_end_of_its_range_does_not_outvote_a_higher_blast_pressure():
    signals = with_gauge(running())
    signals["blast_pressure"][-40:] += 90
    signals["pressure_drop"][-40:] = 190
    assert (ask(signals)["grade"], ask(signals)["ignored"]) == (2, ["pressure_drop"])


@pytest.mark.parametrize(
    ("name", "scale"), [("top_pressure", 0.8), ("blast_pressure", 1.2), ("pressure_drop", 0.7)]
)
def test_of_three_pressures_that_do_not_add_up_the_wrong_one_is_left_out(name, scale):
    signals = with_gauge(running())
    signals[name][-60:] *= scale
    assert (ask(signals)["grade"], ask(signals)["ignored"]) == (9, [name])


def test_a_blast_pressure_that_is_too_low_for_the_flow_is_not_an_excellent_furnace():
    signals = running()
    signals["blast_pressure"][-30:] *= 0.75
    answer = ask(signals)
    assert (answer.code, answer.message.split()[0]) == ("bad_data", "blast_pressure")


def test_top_pressure_that_its_controller_holds_is_frozen_only_if_it_ignores_a_cut():
    signals = running()
    signals["top_pressure"][:] = 200
    assert (ask(signals)["grade"], ask(signals)["ignored"]) == (9, [])
    signals = running()
    blow(signals, slice(-20, None), 0.6)
    signals["top_pressure"][:] = 200
    assert (ask(signals).code, ask(signals).message.split()[0]) == ("frozen", "top_pressure")


def test_a_reason_gives_the_present_value_and_afterwards_the_worst():
    signals = running()
    blow(signals, slice(-40, -10), 0.8)
    blow(signals, slice(-10, None), 0.4)
    assert "Blast 60 % below normal now; abnormal for 40 min." in ask(signals)["reasons"]
    signals = running()
    blow(signals, slice(-50, -30), 0.8)
    blow(signals, slice(-30, -3), 0.4)
    worst = "Blast 60 % below normal at worst; abnormal for 47 min, until 3 min ago."
    assert worst in ask(signals)["reasons"]


@EVERY_MODEL
def test_blast_that_is_coming_down_shows_at_once(task):
    signals = running()
    blow(signals, slice(-2, None), 0.87)
    answer = ask(signals, task)
    assert (answer["grade"], answer["blast_cut"]) == (6, True) and "Blast" in said(answer)


@EVERY_MODEL
@pytest.mark.parametrize("minutes", [3, 60])
def test_a_cut_shows_though_the_top_pressure_is_held(task, minutes):
    signals = running()
    signals["blast_volume"][-minutes:] *= 0.75
    signals["blast_pressure"][-minutes:] -= 53
    answer = ask(signals, task)
    assert (answer["grade"], answer["blast_cut"]) == (6, True)


@EVERY_MODEL
def test_a_stop_is_off_blast_though_the_meter_reads_some_flow_and_the_top_grows_hot(task):
    signals = running()
    blow(signals, slice(-100, None), 0.0)
    signals["blast_volume"][-100:] = 0.15 * running()["blast_volume"][-100:]
    signals["top_temperature"] += 150 * ramp(100)
    assert ask(signals, task)["grade"] == 5


def test_each_condition_is_named():
    def conditions(**changes):
        signals, time = running(), T0 - MINUTE * np.arange(240)[::-1]
        signals |= {"east": signals["top_temperature"], "west": signals.pop("top_temperature") + 30}
        signals["si"] = np.where(np.arange(240) % 10 == 9, 0.5, np.nan)
        for name, change in changes.items():
            signals[name][-12:] = change(signals[name][-12:])
        samples = {name: readings(time, values) for name, values in signals.items()}
        described = unit('signals.top_temperature.tag = ["east", "west"]')
        task = model(SAYS_GOOD, levels=LEVELS | {"uptake_spread": 30, "si": 0.5})
        return task.answer(Question(described, T0, samples))["conditions"]

    tighter = {"blast_pressure": lambda now: now + 30}
    assert conditions() == []
    assert conditions(**tighter) == ["tight"]
    assert conditions(**tighter, stock_line=lambda now: now[0]) == ["hanging", "tight"]
    assert conditions(stock_line=lambda now: now + 1.5) == ["slip"]
    assert conditions(west=lambda now: now + 600) == ["channelling"]
    assert conditions(si=lambda now: now / 3) == ["chill"]
    assert conditions(si=lambda now: now / np.linspace(1, 3, 12)) == []  # one assay
