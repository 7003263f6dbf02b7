"""Each minute's grade for training: the plant's own, or else the rubric's, refined by a log."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tuyere_models.core.arrays import Floats, Ints, Mask, Times
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import DAY, HOUR, MINUTE, iso
from tuyere_models.data.history import Series
from tuyere_models.data.run_lengths import since
from tuyere_models.tasks.health import gate, rule
from tuyere_models.tasks.health.departures import (
    BLAST,
    DRIFT,
    DROP,
    WINDOW,
    block_levels,
    departures,
    trends,
)
from tuyere_models.tasks.health.grades import EXCELLENT, MILD, OFF_BLAST, POOR, UNKNOWN
from tuyere_models.tasks.health.normal import Normal
from tuyere_training.tasks.health.event_log import Condition, Stretch
from tuyere_training.tasks.health.timeline import Timeline

_MAX_GRADE_AGE = 12 * HOUR  # a grade that is given once a shift stands for that shift
_SURROUNDING = 3 * DAY // MINUTE  # minutes around a minute, from which the rubric takes its normal
_MAX_BACKDATING = 30  # minutes by which an upset's start may be moved back to its first signs
_STEADY_EVERY = 10  # minutes


def plant_grades(column: Series, time: Times) -> Ints:
    """Each grade holds until the next, but for at most twice the usual time between grades."""
    given = ~np.isnan(column.value)
    at, grade = column.time[given], column.value[given]
    for row in np.flatnonzero(grade != grade.round())[:1]:
        raise InputError(
            f"grade is {grade[row]:g} at {iso(at[row])}: grades are whole numbers, and cannot be "
            "averaged or interpolated"
        )
    usual = np.median(np.diff(at)) if len(at) > 1 else MINUTE
    latest = np.searchsorted(at, time, side="right") - 1
    stands = (latest >= 0) & (column.held | (time - at[latest] < min(2 * usual, _MAX_GRADE_AGE)))
    return np.where(stands, grade[latest], UNKNOWN).astype(np.int64)


def logged(log: Sequence[Stretch], time: Times, *conditions: Condition) -> Mask:
    """The minutes for which the log names one of the conditions."""
    within = np.zeros(len(time), bool)
    for stretch in log:
        within[_minutes_of(stretch, time)] |= stretch.condition in conditions
    return within


def rubric_grades(timeline: Timeline, normal: Normal, log: Sequence[Stretch]) -> Ints:
    """The rubric: the rule's limits, applied with knowledge of the later minutes too."""
    screened = gate.screen(timeline.means[None], normal)
    away = _without_drift(departures(screened.values, normal)[0])
    burden = rule.Burden.of(away[None], normal.scales)
    upset = rule.upset_grades(rule.eased(away[None], burden, normal.scales))[0]
    tight, hot = rule.warning_signs(away[None], normal.scales)
    warned = since(tight[0] | hot[0]) < 3
    # Warning signs that led to an upset count as its beginning.
    until_upset, until_calm = (since(each[::-1])[::-1] for each in (upset <= MILD, ~warned))
    began = warned & (until_upset <= np.minimum(until_calm, _MAX_BACKDATING))
    upset = np.where(began, np.minimum(upset, MILD), upset)

    unsure = np.isnan(away[DROP]) | logged(log, timeline.time, Condition.UNKNOWN)
    in_upset = logged(log, timeline.time, Condition.UPSET)
    upset[logged(log, timeline.time, Condition.NORMAL, Condition.STOP) & ~in_upset] = EXCELLENT
    for stretch in (each for each in log if each.condition is Condition.UPSET):
        minutes = _minutes_of(stretch, timeline.time)
        if not (upset[minutes] <= MILD).any():
            upset[minutes][warned[minutes] | (away[BLAST, minutes] < rule.CUT)] = MILD
    # A log's stretch is often longer than its upset, so its quiet minutes prove nothing.
    unsure |= in_upset & (upset > MILD)

    off_blast = screened.off_blast[0]
    grades = rule.combined(upset, off_blast, _steady_grades(away, normal))
    return np.where(unsure, UNKNOWN, np.where(off_blast & (upset > MILD), OFF_BLAST, grades))


def _minutes_of(stretch: Stretch, time: Times) -> slice:
    return slice(*np.searchsorted(time, [stretch.start, stretch.end + MINUTE]).tolist())


def _without_drift(away: Floats) -> Floats:
    """Departures from the median of the days before and after, as far as a normal may drift."""
    running = pd.DataFrame(np.where(away[DROP] > -0.3, away, np.nan)[:, ::_STEADY_EVERY].T)
    around = running.rolling(_SURROUNDING // _STEADY_EVERY, center=True, min_periods=1).median()
    level = np.nan_to_num(around.to_numpy().T).repeat(_STEADY_EVERY, axis=1)[:, : away.shape[1]]
    return np.asarray(away - level.clip(-2 * DRIFT[:, None], 2 * DRIFT[:, None]))


def _steady_grades(away: Floats, normal: Normal) -> Ints:
    every = np.lib.stride_tricks.sliding_window_view(away, WINDOW, axis=1).swapaxes(0, 1)
    some = every[::_STEADY_EVERY]
    grades = [
        rule.steady_grades(trends(block_levels(some[first : first + 1000])), normal)
        for first in range(0, len(some), 1000)
    ]
    each_minute = np.concatenate(grades).repeat(_STEADY_EVERY)[: len(every)]
    return np.concatenate([np.full(WINDOW - 1, POOR), each_minute])
