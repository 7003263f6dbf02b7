"""The coal rate in force, from a set point or from a flow that is measured with noise."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tuyere_models.core.arrays import median
from tuyere_models.core.times import HOUR, MINUTE
from tuyere_models.data.history import Series

MAX_AGE = 2 * HOUR  # hourly rows may miss one
_STEADY = 30 * MINUTE  # a noisy flow is averaged over at most this time
_MIN_NOISY = 6  # fewer samples cannot tell noise from changes
_NOISE_LIMIT = 4.0  # in median moves between samples, which is about four standard deviations
_CHANGED = 0.75  # steps


def rate_at(series: Series | None, at: int) -> float:
    """t/h: the mean since it last left its own noise. NaN if there is no recent value."""
    if series is None:
        return math.nan
    if series.held:
        return series.at(np.array([at])).item()
    rows = slice(*series.time.searchsorted([at - MAX_AGE, at], "right").tolist())
    good = ~np.isnan(series.value[rows])
    time, value = series.time[rows][good], series.value[rows][good]
    if not len(value):
        return math.nan
    value = value[time > time[-1] - _STEADY]
    if len(value) < _MIN_NOISY or not (noise := float(median(np.abs(np.diff(value))))):
        return float(value[-1])
    middles = median(sliding_window_view(value, 3))  # one odd sample is no change
    earlier = np.flatnonzero(np.abs(middles - middles[-1]) > _NOISE_LIMIT * noise)
    return float(value[earlier.max(initial=-2) + 2 :].mean())


def is_same(one: float, other: float, step: float) -> bool:
    return abs(one - other) < _CHANGED * step
