"""Assays and iron temperatures as the model reads them: hourly, and with low readings set right."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import BaseModel

from tuyere_models.core.arrays import Floats, Mask, Times, median
from tuyere_models.core.times import HOUR
from tuyere_models.data.history import Series

_NEIGHBOURS = 5
_MAX_BELOW = 20.0  # K under its neighbours' median; a fresh taphole reads up to 50 K low


class EarlyReadings(BaseModel, frozen=True):
    """Iron reads low until it has warmed the runner. A pause in the readings shows a new cast."""

    pause: int
    low_by: float  # K by which the reading after a pause is under the others
    share: float  # of all readings

    def corrected(self, time: Times, value: Floats) -> Floats:
        """The mean stays as it is, since a plant sets its band by its own readings."""
        value = value + self.low_by * (follows_pause(time, self.pause) - self.share)
        if len(value) < _NEIGHBOURS:
            return value
        middles = median(sliding_window_view(value, _NEIGHBOURS))
        nearest = (np.arange(len(value)) - _NEIGHBOURS // 2).clip(0, len(middles) - 1)
        return np.asarray(np.maximum(value, middles[nearest] - _MAX_BELOW))


def follows_pause(time: Times, pause: int) -> Mask:
    return np.diff(time, prepend=time[:1]) > pause


def known_readings(series: Series | None, at: int, span: int) -> tuple[Times, Floats]:
    """The good readings of the `span` before that time that had been reported by then."""
    if series is None:
        return np.empty(0, np.int64), np.empty(0)
    rows = slice(*series.time.searchsorted([at - span, at - series.delay], "right").tolist())
    good = ~np.isnan(series.value[rows])
    return series.time[rows][good], series.value[rows][good]


def hourly(time: Times, value: Floats, at: int, hours: int) -> tuple[Floats, Floats]:
    """The mean and the number of the readings in each of the hours up to `at`, oldest first."""
    hour = hours - 1 - (at - time) // HOUR
    counts = np.bincount(hour, minlength=hours).astype(float)
    return np.bincount(hour, value, hours) / np.where(counts, counts, np.nan), counts
