from dataclasses import replace

import numpy as np
import pytest

from tests.plants import T0, UNITS, heats, read, unit
from tuyere_models.core.times import DAY, HOUR, MINUTE
from tuyere_models.data.events import Event
from tuyere_models.runtime.task import Question
from tuyere_models.tasks.tap_temperature.drift import EarlierHeats

HEAT = {"probe_temperature": 1610, "energy": 1500, "minutes": 4}
AT = T0 + 60 * HOUR


def ask(tap, inputs, described=UNITS["eaf1"], events=(), at=AT):
    return tap.model.answer(Question(described, at, {}, events, inputs | {"heat": "A1"}))


def finished(offset=0.0):
    """Sixty heats, the last an hour before AT, that were all that much hotter than they should."""
    table = heats(60, seed=1)
    table["tap_temperature"] += offset
    return read(table.to_csv(index=False), UNITS["eaf1"]).events


def warned(answer):
    return [each["code"] for each in answer["warnings"]]


def test_the_value_follows_the_heat_balance(tap):
    assert ask(tap, HEAT)["value"] == pytest.approx(1610 + 45 - 12, abs=6)


def test_the_usual_heat_the_drift_and_the_contributions_add_up_to_the_value(tap):
    usual = ask(tap, {each.name: each.usual for each in tap.model.task.settings.space.inputs})
    answer = ask(tap, HEAT, events=finished(10))
    assert answer["usual"] == usual["value"] and not any(usual["contributions"].values())
    whole = answer["usual"] + answer["drift"] + sum(answer["contributions"].values())
    assert whole == pytest.approx(answer["value"], abs=0.03)
    expected = {"probe_temperature": 10, "energy": 15, "minutes": 6}
    assert answer["contributions"] == pytest.approx(expected, abs=3)


@pytest.mark.parametrize("offset", [-20, 35])
def test_finished_heats_correct_a_drift_that_training_never_saw(tap, offset):
    steady, drifted = (ask(tap, HEAT, events=finished(each)) for each in (0, offset))
    assert drifted["value"] - steady["value"] == pytest.approx(offset, rel=0.15)
    assert not warned(drifted)


def test_without_recent_heats_the_answer_says_that_drift_is_not_corrected(tap):
    alone = ask(tap, HEAT)
    assert (alone["drift"], warned(alone)) == (0, ["no_recent_heats"])
    assert ask(tap, HEAT, events=finished(30), at=AT + 200 * DAY)["value"] == alone["value"]


@pytest.mark.parametrize(
    ("events", "at"),
    [
        (finished(), AT + 8 * DAY),
        (finished()[-2:], AT),
        ([replace(e, body={"tap_temperature": e.body["tap_temperature"]}) for e in finished()], AT),
    ],
    ids=["old", "few", "without inputs"],
)
def test_heats_that_cannot_show_the_drift_do_not_earn_its_interval_and_skill(tap, events, at):
    answer = ask(tap, HEAT, events=events, at=at)
    assert warned(answer) == ["no_recent_heats"]
    assert answer["skill"] == tap.model.task.settings.alone.skill


def test_the_pause_is_since_the_last_measured_heat_as_in_training():
    measured, ago = np.array([[1620, np.nan]]), np.array([[3.0 * HOUR, HOUR]])
    state = EarlierHeats(measured, measured - 1620, ago).state(1620, 5)
    assert state.pause.item() == pytest.approx(np.log1p(3))


def test_one_failed_probe_hardly_moves_the_next_answer(tap):
    *others, last = finished()
    failed = replace(last, body=last.body | {"tap_temperature": 1360})
    answers = [ask(tap, HEAT, events=[*others, each])["value"] for each in (last, failed)]
    assert answers[1] == pytest.approx(answers[0], abs=3)


def test_a_heat_learns_neither_from_itself_nor_from_those_that_ended_later(tap):
    def hot(key, time):
        return Event("heat", key, time, HEAT | {"tap_temperature": 1700})

    before, own = ask(tap, HEAT, events=finished()), hot("A1", AT)
    assert ask(tap, HEAT, events=[*finished(), own, hot("B", AT)]) == before
    later = [*finished(), own, hot("B", AT + 50 * MINUTE)]
    assert ask(tap, HEAT, events=later, at=AT + HOUR) == before
    assert ask(tap, HEAT, events=[*finished(), hot("B", AT - MINUTE)]) != before
    # Hours later the number may be another heat's, and still its temperature is not used.
    by_then = [ask(tap, HEAT, events=finished() + e, at=AT + 9 * HOUR) for e in ([], [own])]
    assert by_then[0] == by_then[1]


def test_a_heat_unlike_those_trained_on_is_answered_and_flagged(tap):
    assert ask(tap, HEAT)["unusual"] == []
    answer = ask(tap, HEAT | {"energy": 3500}, events=finished())
    assert (answer["unusual"], warned(answer)) == (["energy"], ["unusual"])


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
