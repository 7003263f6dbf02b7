import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.changes import CHANGED, END, LEVELS, signals
from tests.plants import T0
from tuyere_models.core.times import DAY, HOUR, MINUTE, SECOND
from tuyere_models.data.history import Series
from tuyere_models.effects.effect import effects_of
from tuyere_models.tasks.health.gate import drive

HOUR_OF_CHANGE = CHANGED // HOUR * HOUR


def effects(time, values, changes=(CHANGED,), now=END, **graders):
    def read(start, end, names):
        rows = slice(*time.searchsorted([start, end + 1]))
        return {n: Series(time[rows], values[n][rows]) for n in names if n in values}

    readers = {name: lambda *_, own=own: own for name, own in graders.items()}
    return effects_of(changes, changes, read, readers, now)


def codes(effect):
    return [code for code, _ in effect.confounders]


def hours(time, first, last):
    return (time > HOUR_OF_CHANGE + first * HOUR) & (time <= HOUR_OF_CHANGE + last * HOUR)


@pytest.mark.parametrize("step", [10 * SECOND, HOUR, 4 * HOUR])
def test_a_large_effect_is_found_and_the_rest_is_wander_at_any_pace_of_records(step):
    [effect] = effects(*signals(step))
    verdicts = {name: each.verdict for name, each in effect.figures.items()}
    assert verdicts == dict.fromkeys([*LEVELS][:4], "within") | {"eta_co": "beyond"}
    assert effect.figures["eta_co"].change == pytest.approx(2, abs=0.5)
    assert effect.message.startswith("Beyond the usual wander: eta_co +") and not codes(effect)
    assert effect.before == (HOUR_OF_CHANGE - DAY, HOUR_OF_CHANGE)
    assert effect.after == (HOUR_OF_CHANGE + 9 * HOUR, HOUR_OF_CHANGE + 33 * HOUR)


def test_about_one_sham_in_twenty_is_called_beyond_the_wander():
    end = T0 + 1500 * DAY
    found = effects(*signals(end=end, gain=0), [*range(T0 + 5 * DAY, end, 8 * DAY)], end)
    verdicts = [figure.verdict for each in found for figure in each.figures.values()]
    assert None not in verdicts and 0.025 < verdicts.count("beyond") / len(verdicts) < 0.07


def test_other_changes_do_not_widen_the_wander():
    time, values = signals()
    [alone] = effects(time, values)
    values["eta_co"] += 9 * (time > (earlier := T0 + 10 * DAY))
    _, second = effects(time, values, [earlier, CHANGED])
    assert second.figures["eta_co"].wander < 1.3 * alone.figures["eta_co"].wander


def with_more_blast():
    time, values = signals()
    more, top = np.where(time > CHANGED, 1.06, 1), values["top_pressure"] + 101.3
    driving = drive(values["pressure_drop"], values["top_pressure"]) * more**1.7
    values["blast_volume"] *= more
    return time, values | {"pressure_drop": np.sqrt(top**2 + driving) - top}


@pytest.mark.parametrize("lacking", ["", "top_pressure"])
def test_more_blast_is_marked_and_does_not_move_the_pressure_drop(lacking):
    time, values = with_more_blast()
    values.pop(lacking, None)
    [plain], [effect] = effects(*signals()), effects(time, values)
    expected = plain.figures["pressure_drop"].change
    assert effect.figures["pressure_drop"].change == pytest.approx(expected, abs=0.5)
    assert codes(effect) == ["blast"] and "% higher" in effect.confounders[0].message


def test_without_a_blast_volume_the_pressure_drop_is_as_measured_and_said_to_be():
    time, values = with_more_blast()
    del values["blast_volume"]
    [effect] = effects(time, values)
    assert effect.figures["pressure_drop"].change > 10 and codes(effect) == ["blast_unknown"]


def test_a_failed_flow_meter_does_not_move_the_pressure_drop():
    time, values = signals()
    values["blast_volume"][hours(time, 12, 15)] *= 0.45
    [effect] = effects(time, values)
    assert effect.figures["pressure_drop"].verdict == "within" and not codes(effect)


@pytest.mark.parametrize(("share", "code"), [(0, "stop"), (0.6, "cut")])
def test_a_stop_or_cut_is_marked_and_its_hours_are_left_out(share, code):
    time, values = signals(5 * MINUTE)
    for name in ("blast_volume", "blast_pressure", "pressure_drop", "top_temperature"):
        values[name][hours(time, 12, 18)] *= share
    [effect] = effects(time, values)
    assert codes(effect) == [code] and effect.figures["top_temperature"].verdict == "within"


@pytest.mark.parametrize("reading", [np.nan, 55.0])
def test_an_analyser_that_is_silent_or_frozen_gives_no_verdict(reading):
    time, values = signals(gain=0)
    values["eta_co"][hours(time, 5, 40)] = reading
    [effect] = effects(time, values)
    assert effect.figures["eta_co"][1:] == (None,) * 4
    assert effect.confounders == [("missing_data", "Records are missing or bad: eta_co.")]
    assert effect.figures["top_temperature"].verdict == "within"


@pytest.mark.parametrize("only", [*LEVELS, None])
def test_any_one_signal_or_none_is_enough_for_an_answer(only):
    time, values = signals()
    [effect] = effects(time, {name: each for name, each in values.items() if name == only})
    assert [*effect.figures] == [only] * (only in [*LEVELS][:4])
    assert all(each.verdict for each in effect.figures.values())


@pytest.mark.parametrize(("waited", "verdict"), [(0, None), (11, None), (20, "beyond")])
def test_an_unfinished_change_is_judged_on_its_hours_so_far(waited, verdict):
    [effect] = effects(*signals(), now=CHANGED + waited * HOUR)
    assert effect.figures["eta_co"].before and effect.figures["eta_co"].verdict == verdict
    assert effect.confounders == [("unfinished", f"Not finished: it needs {33 - waited} h more.")]


def test_the_next_change_ends_the_hours_after_and_delays_its_own_hours_before():
    first, second = effects(*signals(), [CHANGED, CHANGED + 20 * HOUR])
    assert first.after == second.before == (HOUR_OF_CHANGE + 9 * HOUR, HOUR_OF_CHANGE + 20 * HOUR)
    assert (codes(first), codes(second)) == (["next_change"], ["previous_change"])
    assert [each.figures["eta_co"].verdict for each in (first, second)] == ["beyond", "within"]


def test_changes_in_quick_succession_are_judged_together_at_the_last():
    first, second = effects(*signals(), [CHANGED, CHANGED + 5 * HOUR])
    assert first.after is None and first.message == "There are too few hours to compare."
    assert second.before == first.before and second.figures["eta_co"].verdict == "beyond"
    assert "changed in the 5 h before" in second.confounders[0].message


def test_with_few_quiet_days_there_is_a_difference_but_no_verdict():
    time, values = signals()
    kept = hours(time, -72, 48)
    [effect] = effects(time[kept], {name: each[kept] for name, each in values.items()})
    assert effect.figures["eta_co"].change > 1 and effect.figures["eta_co"].verdict is None
    assert effect.message.startswith("Too few days are recorded")


def test_a_furnace_that_changes_daily_still_gets_verdicts_and_is_told_what_they_rest_on():
    found = effects(*signals(), [*range(CHANGED - 19 * DAY, END - DAY, DAY)])
    own = next(each for each in found if each.time == CHANGED)
    assert own.figures["eta_co"].verdict == "beyond" and "frequent_changes" in codes(own)


def test_a_return_from_a_bad_day_is_marked():
    time, values = signals(gain=0)
    values["eta_co"][hours(time, -24, 2)] -= 3
    [effect] = effects(time, values)
    assert effect.figures["eta_co"].verdict == "beyond" and codes(effect) == ["came_back"]


def test_grades_come_from_the_first_source_that_covers_the_change():
    time, values = signals()
    shifts = time[7::8]
    by_shift = Series(shifts, np.where(hours(shifts, 8, 16), 3.0, 8.0))
    ended = Series(time[time < CHANGED], np.full((time < CHANGED).sum(), 9.0))
    [effect] = effects(time, values, plant=ended, ledger=by_shift)
    assert effect.grades == ("ledger", {"8": 24}, {"3": 8, "8": 16})
    upset = effect.figures["upset_percent"]
    assert (upset.before, upset.after, upset.verdict) == (0, 33.3, "beyond")
    assert effects(time, values, plant=None)[0].grades is None


@pytest.mark.filterwarnings("error")
@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.integers(0, 6 * 24 * 60), min_size=1, max_size=8, unique=True),
    st.lists(st.tuples(st.sampled_from([*LEVELS]), st.integers(0, 700), st.integers(1, 700))),
    st.sampled_from([np.nan, 0.0, -5.0]),
)
def test_whatever_the_records_no_span_holds_a_change_or_the_future(minutes, faults, reading):
    time, values = signals()
    for name, first, count in faults:
        values[name][first : first + count] = reading
    changes = sorted(END - each * MINUTE for each in minutes)
    for effect in effects(time, values, changes):
        for start, end in filter(None, (effect.before, effect.after)):
            assert end <= END and not any(start - 8 * HOUR < each < end for each in changes)
        is_whole = all(span and span[1] - span[0] == DAY for span in (effect.before, effect.after))
        assert is_whole or {"unfinished", "next_change", "previous_change"} & {*codes(effect)}
        assert all(np.isfinite([n for n in f[:4] if n]).all() for f in effect.figures.values())
