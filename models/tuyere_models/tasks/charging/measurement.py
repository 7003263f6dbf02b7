"""Measuring what one change of matrix did, against the furnace's own wander.

Raw materials move a level as much as a change does, and for days. So the hours around a change are
weighed by generalised least squares, in which the hours nearest to it count most.
"""

import numpy as np
from pydantic import BaseModel, NonNegativeFloat

from tuyere_models.core.arrays import Floats, Mask, Times
from tuyere_models.core.times import HOUR
from tuyere_models.tasks.charging.belief import TERMS, Measured
from tuyere_models.tasks.charging.levels import LEVELS, RESTART_HOURS, Hours, lagged
from tuyere_models.tasks.charging.prior import model_errors
from tuyere_models.tasks.charging.response import Timing

BEFORE, AFTER = 8, 24  # the hours around a change that are measured
MATRICES = 3  # the new one and those before it, whose effects may still be arriving
MEMORIES = np.array([0.01, 1.5, 6.0, 24.0, 96.0])  # hours, of the parts of a level's wander
_MIN_HOURS = 3  # on each side of a change
_MAX_BLAST_SHIFT = 0.05  # an hour further from the others' blast than this is left out

_Variances = tuple[NonNegativeFloat, ...]


class Wander(BaseModel, frozen=True):
    """By level, the variance of the part with each of the MEMORIES. None is 0 if it is measured."""

    variances: tuple[_Variances, _Variances, _Variances, _Variances]

    def covariance(self, level: int, ends: Times) -> Floats:
        apart = np.abs(ends[:, None] - ends)[..., None] / HOUR
        covariance: Floats = np.exp(-apart / MEMORIES) @ self.variances[level]
        return covariance

    def precisions(self, timing: Timing) -> Floats:
        """By level, for a change that is followed by a calm day."""
        ends = HOUR * np.arange(1 - BEFORE, AFTER + 1)
        calm = Hours(ends, np.zeros((len(ends), len(LEVELS))), np.zeros(len(ends)), ends > ends)
        no_terms = np.zeros((2, len(LEVELS) + 1, TERMS))
        return measured(calm, np.array([ends[0], 0]), no_terms, self, timing).precisions


def is_steady(hours: Hours) -> Mask:
    """False in a stop and in the restart after it."""
    stops = np.convolve(np.append(hours.stopped, 0), np.ones(RESTART_HOURS))
    steady: Mask = stops[: len(hours.ends)] == 0
    return steady


def measured(hours: Hours, since: Times, terms: Floats, wander: Wander, timing: Timing) -> Measured:
    """The effects of the last of the matrices that began at `since` and have those `terms`."""
    change, around = since[-1], (hours.ends - since[-1]) / HOUR
    usable = is_steady(hours) & (around > -BEFORE) & (around <= AFTER)
    if usable.any():
        usable &= np.abs(hours.blast - np.median(hours.blast[usable])) <= _MAX_BLAST_SHIFT
    moves = np.zeros((len(LEVELS), TERMS))
    effects, precisions = np.zeros((2, len(LEVELS)))
    errors = model_errors(terms[-1] - terms[-2])
    for n, lag in enumerate(timing.lags):
        known = usable & ~np.isnan(hours.levels[:, n])
        ends = hours.ends[known]
        sides = (ends <= change).sum(), (ends > change + lag[0] + HOUR).sum()
        if min(sides) < _MIN_HOURS or not any(wander.variances[n]):
            continue
        shares = lagged(np.eye(len(since)), since, ends - HOUR // 2, lag)
        columns = np.column_stack([shares[:, -1], np.ones(len(ends))])
        weighed = np.linalg.solve(wander.covariance(n, ends), columns)
        covariance = np.linalg.inv(columns.T @ weighed)
        weights = weighed @ covariance[0]
        effects[n], moves[n] = weights @ hours.levels[known, n], weights @ shares @ terms[:, n]
        precisions[n] = 1 / (covariance[0, 0] + errors[n] ** 2)
    return Measured(moves, effects, precisions)
