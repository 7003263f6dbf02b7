"""How a furnace's levels follow its matrices in time, and what raw materials add to them."""

import numpy as np
from pydantic import BaseModel, PositiveInt

from tuyere_models.core.arrays import Floats, Times, median
from tuyere_models.core.times import HOUR
from tuyere_models.tasks.charging.levels import Hours, lagged

REMEMBERED_HOURS = 24
# A larger departure than these is more likely another operating point, or a drifting meter.
MAX_OFFSETS = np.array([3.0, 5.0, 60.0, 20.0])

Lag = tuple[int, PositiveInt]  # a dead time and a time constant


class Timing(BaseModel, frozen=True):
    lags: tuple[Lag, Lag, Lag, Lag]  # by level
    # By level: the share of one day's unexplained departure that lasts for the next two days.
    lasting: tuple[float, float, float, float]

    def course(self, settled: Floats, since: Times, at: Times) -> Floats:
        """The levels over time, shape (at, LEVELS), from `settled` of shape (since, LEVELS)."""
        return np.hstack(
            [lagged(settled[:, [n]], since, at, lag) for n, lag in enumerate(self.lags)]
        )

    def unexplained(self, hours: Hours, settled: Floats, since: Times) -> Floats:
        """Shape (hours, LEVELS): what raw materials and chance added to the matrices' effect."""
        return hours.levels - self.course(settled, since, hours.ends - HOUR // 2)

    def offsets(self, unexplained: Floats) -> Floats:
        """How far the levels are likely to stay from `settled`, going by the last day's hours."""
        offsets: Floats = self.lasting * daily_offsets(unexplained[-REMEMBERED_HOURS:])
        return offsets


def daily_offsets(unexplained: Floats) -> Floats:
    return median_departures(unexplained).clip(-MAX_OFFSETS, MAX_OFFSETS)


def median_departures(unexplained: Floats) -> Floats:
    """The median of each level's hours, which an upset hardly moves; 0 if there are none."""
    known = [each[~np.isnan(each)] for each in unexplained.T]
    return np.array([median(each) if len(each) else 0.0 for each in known])
