"""What a plant's history shows of its furnace: its wander, and the effects of its changes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.optimize import nnls

from tuyere_models.core.arrays import Floats
from tuyere_models.core.times import HOUR, MINUTE
from tuyere_models.runtime.estimates import Z90
from tuyere_models.tasks.charging import setback
from tuyere_models.tasks.charging.belief import Belief, Measured
from tuyere_models.tasks.charging.levels import DROP, GAS_USE, LEVELS, TOP, Hours
from tuyere_models.tasks.charging.matrix_history import DECISION_PERIOD, MatrixHistory
from tuyere_models.tasks.charging.measurement import (
    AFTER,
    BEFORE,
    MATRICES,
    MEMORIES,
    Wander,
    is_steady,
    measured,
)
from tuyere_models.tasks.charging.prior import Prior
from tuyere_models.tasks.charging.response import (
    REMEMBERED_HOURS,
    Timing,
    daily_offsets,
    median_departures,
)

# By level, a typical dead time and time constant in minutes. A few changes cannot show a plant's.
_LAGS = np.array([(25, 120), (120, 220), (10, 30), (200, 270)]) * MINUTE
MIN_HOURS = 100  # of a level; without them it counts as not measured
_APART = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48])  # hours, at which the wander is fitted
_RARE = {GAS_USE: 99, DROP: 97.5}  # the percentile of chance moves above which a step is taken back


@dataclass(frozen=True)
class Calibration:
    timing: Timing
    wander: Wander
    belief: Belief
    usual_levels: Floats
    unexplained: Floats  # shape (hours, LEVELS)

    @classmethod
    def of(cls, hours: Hours, charged: MatrixHistory, prior: Prior) -> Self:
        """Twice, since the wander is what the effects leave, and they are measured against it."""
        timing = Timing(lags=_LAGS.tolist(), lasting=(0, 0, 0, 0))
        belief, terms = Belief.prior(), prior.terms(charged.tables)
        steady = hours._replace(levels=np.where(is_steady(hours)[:, None], hours.levels, np.nan))
        for _ in range(2):
            wander = _wander(timing.unexplained(steady, belief.expected(terms), charged.since))
            belief = Belief.prior().after(changes_measured(hours, charged, terms, wander, timing))
        left = timing.unexplained(steady, belief.expected(terms), charged.since)
        usual = median_departures(left)
        timing = Timing(lags=timing.lags, lasting=_lasting(left - usual).tolist())
        return cls(timing, wander, belief, usual, left - usual)

    @property
    def top_scatter(self) -> float:
        """K: the sd of hourly top temperature about the expected, on the cold side."""
        return max(-float(np.nanpercentile(self.unexplained[:, TOP], 5)) / Z90, 1.0)

    def offsets(self, row: int) -> Floats:
        return self.timing.offsets(self.unexplained[max(row + 1 - REMEMBERED_HOURS, 0) : row + 1])

    def rare_moves(self, hours: Hours) -> dict[str, Any]:
        """Of the moves for the worse in the day after a moment at which nothing was changed."""
        calm, moves = hours._replace(levels=self.unexplained), []
        for row in range(BEFORE, len(hours.ends) - AFTER, 6):
            day, at = calm.part(slice(row - BEFORE, row + AFTER + 1)), int(hours.ends[row])
            looks = range(at + DECISION_PERIOD, at + AFTER * HOUR + 1, DECISION_PERIOD)
            moves += [setback.moves_since(day, at, look) * setback.WORSE for look in looks]
        fall, rise = (np.nanpercentile(np.array(moves)[:, n], rare) for n, rare in _RARE.items())
        return {"rare_fall": max(fall, 0.1), "rare_rise": max(rise, 0.1)}


def changes_measured(
    hours: Hours, charged: MatrixHistory, terms: Floats, wander: Wander, timing: Timing
) -> list[Measured]:
    """One for each matrix but the first, from its hours until the next."""
    starts = np.searchsorted(hours.ends, charged.since, side="right")
    ends, found = np.minimum(starts + AFTER, np.append(starts[1:], len(hours.ends))), []
    for n in range(1, len(charged.since)):
        own = slice(max(n + 1 - MATRICES, 0), n + 1)
        around = hours.part(slice(max(starts[n] - AFTER, 0), ends[n]))
        found.append(measured(around, charged.since[own], terms[own], wander, timing))
    return found


def _wander(unexplained: Floats) -> Wander:
    """Fits each level's variogram. An upset's hours are pulled in, so that they do not rule it."""
    shapes, variances = 1 - np.exp(-_APART[:, None] / MEMORIES), []
    for level in unexplained.T:
        if (~np.isnan(level)).sum() < MIN_HOURS:
            variances.append([0.0] * len(MEMORIES))
            continue
        level = level.clip(*np.nanpercentile(level, [0.5, 99.5]))
        halves = np.array([np.nanmean((level[n:] - level[:-n]) ** 2) / 2 for n in _APART]) + 1e-6
        known = ~np.isnan(halves)
        fitted = nnls(shapes[known] / halves[known, None], np.ones(known.sum()))[0]
        fitted[0] = max(fitted[0], 0.1 * halves[known][0])  # no hour is taken for exact
        variances.append(fitted.tolist())
    assert len(variances) == len(LEVELS)
    return Wander.model_validate({"variances": variances})


def _lasting(residuals: Floats) -> Floats:
    """By level, the share of a day's offset that lasts two days beyond a step's delay."""
    day, wait = REMEMBERED_HOURS, 8
    starts = range(0, len(residuals) - 3 * day - wait, day // 2)
    past = np.array([daily_offsets(residuals[n : n + day]) for n in starts])
    later = np.array([daily_offsets(residuals[n + day + wait :][: 2 * day]) for n in starts])
    slopes: Floats = (past * later).sum(axis=0) / ((past**2).sum(axis=0) + 1e-9)
    return slopes.clip(0, 1)
