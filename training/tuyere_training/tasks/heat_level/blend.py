"""Fitting the forecast's blend of its two courses and the trends, and then its intervals."""

from dataclasses import dataclass

import numpy as np

from tuyere_models.core.arrays import Floats, Times
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import HOUR
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.history import History
from tuyere_models.plant.blast_furnace import BlastFurnace
from tuyere_models.tasks.heat_level import guards
from tuyere_models.tasks.heat_level.course import Blend, Course, HeatModel
from tuyere_models.tasks.heat_level.drift import PAST, SHOWN
from tuyere_training.learners.linear import huber_weights, solve_ridge
from tuyere_training.pipeline.evaluation import interval
from tuyere_training.pipeline.records import Records
from tuyere_training.tasks.heat_level.scoring import truths

_MIN_ROWS = 20
_PENALTY = 30.0  # in rows, on each standardised trend
_SLOPE = 0.5  # of the Huber loss, in median errors: nearly the absolute error
_REWEIGHTINGS = 10


def fit_blends(
    records: Records, model: HeatModel, readings: History, at: Times
) -> dict[str, Blend]:
    """For each measurement, from the model's courses at those times."""
    gains = model.gains(BlastFurnace.of(records.unit))

    def rows(history: History, times: Times) -> list[tuple[int, guards.Checked, Course]]:
        each = ((time, guards.check(model, history, time)) for time in times.tolist())
        return [
            (t, c, Course.of(model, c.hours, gains)) for t, c in each if not isinstance(c, Withheld)
        ]

    answered, blends = records.signals.each(rows, at, PAST * HOUR), {}
    for row, name in enumerate(model.measurements):
        own = {time: course for time, checked, course in answered if name not in checked.faults}
        truth = truths(readings[name], np.array([*own], np.int64), model.period)
        if np.count_nonzero(truth == truth, axis=0).min() < _MIN_ROWS:
            raise InputError(f"too few training rows have fresh readings of {name}, on blast")
        parts = [
            (course.plain[row], course.held[row], course.scale[row]) for course in own.values()
        ]
        plain, held, scale = np.transpose(parts, (1, 2, 0))
        trends = np.array([course.trends for course in own.values()])
        hours = [
            _Hour(truth[:, n], plain[n], held[n], scale[n], trends).fitted() for n in range(SHOWN)
        ]
        shares, weights, intervals = zip(*hours, strict=True)
        blends[name] = Blend(shares=shares, weights=weights, intervals=intervals)
    return blends


@dataclass(frozen=True)
class _Hour:
    """One measurement at one hour ahead. The first axis of each array is the rows."""

    truth: Floats
    plain: Floats
    held: Floats
    scale: Floats
    trends: Floats

    def fitted(self) -> tuple[float, list[float], tuple[float, float]]:
        """With so few weights, the errors of the fitted rows are as large as new ones."""
        apart, wanted = self.held - self.plain, self.truth - self.plain
        share = float(_regressed(np.column_stack([apart, self.trends]), wanted)[0].clip(0, 1))
        weights = _regressed(self.trends, wanted - share * apart)
        misses = (wanted - share * apart - self.trends @ weights) / self.scale
        return share, weights.tolist(), interval(misses)


def _regressed(x: Floats, y: Floats) -> Floats:
    """Without an intercept, which would not last as the level drifts."""
    x, y = x[y == y], y[y == y]
    size = np.sqrt((x**2).mean(axis=0)) + 1e-12
    x, errors, penalties = x / size, y, np.full(x.shape[1], _PENALTY)
    for _ in range(_REWEIGHTINGS):
        weights = huber_weights(errors, _SLOPE * float(np.median(np.abs(errors))) + 1e-12)
        solution = solve_ridge(x, y, weights / weights.mean(), penalties)
        errors = y - x @ solution
    return np.asarray(solution / size)
