"""Whether one predictor's gain over another is more than chance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from tuyere_models.core.arrays import Floats, Times
from tuyere_models.core.times import HOUR
from tuyere_models.scoring.measures import ROUNDING

# Neighbouring rows have similar errors, so chance is judged from this many stretches of time.
STRETCHES = 20
# In service there may be only a few hours of rows, and then there are fewer stretches.
MIN_STRETCH, MIN_STRETCHES, MIN_ROWS = 6 * HOUR, 4, 12


@dataclass(frozen=True)
class Gain:
    """By how much one predictor's MAE is less than another's, on the same rows."""

    mean: float
    margin: float  # half the width of a 95 % interval
    is_unbounded: bool = False  # a loss as a share of no error at all, so only its sign counts

    @classmethod
    def of(cls, predicted: Floats, rival: Floats, truth: Floats) -> Self:
        """The rows are in time order."""
        gains = np.abs(rival - truth) - np.abs(predicted - truth)
        return cls(float(np.nanmean(gains)), margin(stretch_means(gains)))

    @classmethod
    def over_time(cls, time: Times, gains: Floats) -> Self:
        """Of each row's gain, at ascending times. With too few, the margin is NaN."""
        stretches = min(len(np.unique(time // MIN_STRETCH)), STRETCHES)
        if stretches < MIN_STRETCHES or len(gains) < MIN_ROWS:
            return cls(math.nan, math.nan)
        means = stretch_means(gains, stretches)
        return cls(float(gains.mean()), margin(means) * _widening(means))

    @property
    def is_known(self) -> bool:
        return not math.isnan(self.margin)

    def is_clear(self, least: float) -> bool:
        """Whether the gain, or the loss, is beyond chance and more than `least`."""
        return self.is_known and abs(self.mean) > max(self.margin, least)

    def shown(self, decimals: int) -> str:
        low, high = self.mean - self.margin, self.mean + self.margin
        return f"{self.mean:.{decimals}f} ({low:.{decimals}f} to {high:.{decimals}f})"


def relative_gain(targets: Sequence[Floats]) -> Gain:
    """A gain over several targets, which count alike, as a share of the rival's error.

    Each has shape (3, rows): the time, the size of the error, and that of the rival's.
    """
    if not targets:
        return Gain(math.nan, math.nan)
    time, row = np.unique(np.concatenate([each[0] for each in targets]), return_inverse=True)
    errors = (np.where(each[1:] > ROUNDING, each[1:], 0) for each in targets)
    scaled = np.hstack([each / (each.mean() or 1) for each in errors])
    own, rival = (np.bincount(row, each) / np.bincount(row) for each in scaled)
    gain = Gain.over_time(time.astype(np.int64), (rival - own) / (rival.mean() or 0.01))
    return replace(gain, is_unbounded=bool(own.any() and not rival.any()))


def is_lopsided(wins: int, losses: int) -> bool:
    """Whether a fair coin would give the loser so few less than one time in 20 (the sign test)."""
    tosses = wins + losses
    return bool(20 * sum(math.comb(tosses, n) for n in range(min(wins, losses) + 1)) < 2**tosses)


def stretch_means(values: Floats, stretches: int = STRETCHES) -> Floats:
    """The means of consecutive stretches of the values that are not NaN."""
    known = values[~np.isnan(values)]
    starts = np.unique(np.arange(stretches) * len(known) // stretches)
    return np.add.reduceat(known, starts) / np.diff(starts, append=len(known))


def is_clear_gain(gains: Floats, standard_errors: float) -> bool:
    """Whether the mean of independent gains lies that many standard errors above zero."""
    return bool(gains.mean() > standard_errors * _standard_error(gains))


def margin(values: Floats) -> float:
    """Half the width of Student's 95 % interval for the mean of independent values."""
    if len(values) < 2:
        return np.nan
    return student_95(len(values) - 1) * _standard_error(values) if np.ptp(values) > 1e-12 else 0.0


@cache
def student_95(df: int) -> float:
    """The standard errors on each side of a 95 % interval, with so many degrees of freedom."""
    # With t = √df · tan(angle), Student's density is cos(angle) ^ (df − 1), which NumPy can sum.
    angles = np.linspace(0, np.pi / 2, 10_001)
    area = np.append(0, np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (df - 1)))
    return float(np.sqrt(df) * np.tan(np.interp(0.95 * area[-1], area, angles)))


def _widening(means: Floats) -> float:
    """For the likeness that is left between neighbouring stretches, as in an AR(1) series."""
    centred = means - means.mean()
    likeness = np.clip(centred[1:] @ centred[:-1] / (centred @ centred or 1), 0, 0.6)
    return math.sqrt((1 + likeness) / (1 - likeness))


def _standard_error(values: Floats) -> float:
    return float(values.std(ddof=1) / np.sqrt(len(values)))
