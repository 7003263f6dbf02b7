"""From cast periods to the table that a silicon model's graphs read.

Levels drift with the raw materials and the season. So each signal's level has one column, and
its other columns are departures from that level, which keep their meaning as the level drifts.
"""

import numpy as np

from tuyere_models.core.arrays import Floats, Mask, known_mean
from tuyere_models.data.windows import fill_from_past
from tuyere_models.tasks.silicon.window import ASSAYS, DELAYS, LEVEL, Periods

SI_COLUMNS = DELAYS + ASSAYS + 2
SIGNAL_COLUMNS = 7  # of each other signal; the last is its level
_ROUGHNESS_PERIODS = 24
_ROUGHNESS_PRIOR = 6  # the usual roughness counts as this many periods


def delays(periods: Periods) -> Floats:
    """The published network's inputs, shape (rows, signals × DELAYS), oldest first."""
    filled = fill_from_past(periods.means)[0][..., -DELAYS:]
    return filled.reshape(len(filled), filled.shape[1] * DELAYS)


def departures(periods: Periods) -> Floats:
    """Shape (rows, SI_COLUMNS + other signals × SIGNAL_COLUMNS)."""
    recent = fill_from_past(periods.means)[0][..., -DELAYS:]
    level, background = known_mean(periods.means[..., -LEVEL:]), known_mean(periods.means)
    level = np.where(np.isnan(level), recent[..., -1], level)
    last = recent[:, 0, -1:]
    si = np.hstack([recent[:, 0, :-1], periods.assays, level[:, :1], background[:, :1]]) - last
    stretches = [known_mean(recent[..., a:b]) for a, b in ((0, 2), (2, 4), (4, 5), (5, 6))]
    columns = [each - level for each in (*stretches, background)]
    others = np.stack([*columns, periods.newest - recent[..., -1], level], axis=-1)[:, 1:]
    flat = others.reshape(len(last), others.shape[1] * SIGNAL_COLUMNS)
    return np.nan_to_num(np.hstack([si, last, flat]))


def with_constant_signals(periods: Periods, actual: Mask, usual: Floats) -> Periods:
    """A copy of the one row of `periods` for each row of `actual`, shape (cases, signals).

    Where `actual` is false, the signal is replaced by its `usual` value.
    """
    return Periods(
        np.where(actual[..., None], periods.means, usual[:, None]),
        np.where(actual, periods.newest, usual),
        periods.assays.repeat(len(actual), axis=0),
    )


def roughness(periods: Periods, usual: float) -> Floats:
    """How far Si has lately moved from one period to the next, in % Si. Errors grow with it."""
    moves = np.abs(np.diff(periods.means[:, 0, -_ROUGHNESS_PERIODS - 1 :]))
    count = (~np.isnan(moves)).sum(axis=1) + _ROUGHNESS_PRIOR
    return np.asarray((np.nansum(moves, axis=1) + _ROUGHNESS_PRIOR * usual) / count)
