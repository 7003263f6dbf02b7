"""Whether one predictor's gain over another is more than chance."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tuyere_models.core.arrays import Floats

# Neighbouring rows have similar errors, so chance is judged from this many stretches of time.
STRETCHES = 20


@dataclass(frozen=True)
class Gain:
    """By how much one predictor's MAE is less than another's, on the same rows."""

    mean: float
    margin: float  # half the width of a 95 % interval

    @classmethod
    def of(cls, predicted: Floats, rival: Floats, truth: Floats) -> Self:
        """The rows are in time order."""
        gains = np.abs(rival - truth) - np.abs(predicted - truth)
        return cls(float(np.nanmean(gains)), margin(stretch_means(gains)))

    def shown(self, decimals: int) -> str:
        low, high = self.mean - self.margin, self.mean + self.margin
        return f"{self.mean:.{decimals}f} ({low:.{decimals}f} to {high:.{decimals}f})"


def stretch_means(values: Floats) -> Floats:
    """The means of consecutive stretches of the values that are not NaN."""
    known = values[~np.isnan(values)]
    starts = np.unique(np.arange(STRETCHES) * len(known) // STRETCHES)
    return np.add.reduceat(known, starts) / np.diff(starts, append=len(known))


def is_clear_gain(gains: Floats, standard_errors: float) -> bool:
    """Whether the mean of independent gains lies that many standard errors above zero."""
    return bool(gains.mean() > standard_errors * _standard_error(gains))


def margin(values: Floats) -> float:
    """Half the width of Student's 95 % interval for the mean of independent values."""
    if len(values) < 2:
        return np.nan
    # With t = √df · tan(angle), Student's density is cos(angle) ^ (df − 1), which NumPy can sum.
    df, angles = len(values) - 1, np.linspace(0, np.pi / 2, 10_001)
    area = np.append(0, np.cumsum(np.cos((angles[1:] + angles[:-1]) / 2) ** (df - 1)))
    t = np.sqrt(df) * np.tan(np.interp(0.95 * area[-1], area, angles))
    return float(t * _standard_error(values)) if np.ptp(values) > 1e-12 else 0.0


def _standard_error(values: Floats) -> float:
    return float(values.std(ddof=1) / np.sqrt(len(values)))
