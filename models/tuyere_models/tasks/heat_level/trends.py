"""How the readings and the top have lately stood against their level of the last days.

On a real furnace a departure fades faster than the drift alone would have it, since operators also
act by means that are not recorded, such as coke. The forecast learns that from these columns. No
cause is among them, so no fitted weight can turn a cause's sign round.
"""

import numpy as np

from tuyere_models.core.arrays import Floats, known_mean, median
from tuyere_models.tasks.heat_level.drift import PAST
from tuyere_models.tasks.heat_level.window import INDICATORS, HeatWindow, Hours

_AGES = np.arange(PAST)[::-1, None]
# Shape (PAST, memories): the weights of means that remember so many hours.
_OF_READINGS, _OF_INDICATORS = np.exp(-_AGES / [1, 3, 8, 24]), np.exp(-_AGES / [1.5, 6])
_PRIOR = 0.1  # readings at the level, so that a mean fades as its readings grow old
_MAX_AWAY = 4.0  # an indicator's mean departures, beyond which it is an upset or a fault


def levels(window: HeatWindow, hours: Hours) -> Floats:
    """Each measurement's median in the window."""
    each = zip(window.measurements, hours.measured, hours.counts > 0, strict=True)
    return np.array([median(m[seen]) if seen.any() else window.usual[n] for n, m, seen in each])


def trends(window: HeatWindow, hours: Hours, level: Floats) -> Floats:
    """One row of columns. What is not known counts as at its level."""
    columns = [_faded(hours.measured - level[:, None], hours.counts, _OF_READINGS).ravel()]
    usual, moves = ([own[n] for n in window.measurements] for own in (window.usual, window.moves))
    # The level itself tends back to training's. One that is far from it is a new way of running.
    columns.append(((level - usual) / moves).clip(-1, 1))
    for name in filter(hours.means.__contains__, INDICATORS):
        known = (means := hours.means[name]) == means
        away = means - (median(means[known]) if known.any() else 0)
        limit = _MAX_AWAY * known_mean(np.abs(away))
        columns.append(_faded(away.clip(-limit, limit), known * 1.0, _OF_INDICATORS))
    return np.concatenate(columns)


def level_columns(window: HeatWindow) -> slice:
    """Those of the `trends` that hold the levels' distance from training's."""
    size = len(window.measurements)
    return slice(first := size * _OF_READINGS.shape[1], first + size)


def _faded(away: Floats, counts: Floats, weights: Floats) -> Floats:
    return np.where(counts, away * counts, 0) @ weights / (counts @ weights + _PRIOR)
