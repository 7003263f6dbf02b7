"""The ensemble that predicts a matrix's levels once the burden has descended."""

from collections.abc import Mapping

import numpy as np
from pydantic import BaseModel, PositiveFloat, PositiveInt

from tuyere_models.core.arrays import Floats, Times, median
from tuyere_models.core.times import HOUR
from tuyere_models.runtime.task import Graph
from tuyere_models.tasks.charging.levels import LEVELS, Hours, lagged
from tuyere_models.tasks.charging.placement import placement

REMEMBERED_HOURS = 24
# A larger departure than these is more likely another operating point, or a drifting meter.
MAX_OFFSETS = np.array([3.0, 5.0, 60.0, 20.0])

Lag = tuple[int, PositiveInt]  # a dead time and a time constant


class ResponseSettings(BaseModel, frozen=True):
    reach: tuple[float, float]  # the least and the greatest angle in use
    lags: tuple[Lag, Lag, Lag, Lag]  # by level
    # By level: the share of one day's unexplained departure that lasts for the next two days.
    lasting: tuple[float, float, float, float]
    radius: PositiveFloat  # the usual distance of a training matrix's placement from their mean


class Response:
    def __init__(self, settings: ResponseSettings, graphs: Mapping[str, Graph]) -> None:
        self.settings = settings
        self._levels, self._nearest = graphs["response"], graphs["nearest"]

    def placed(self, tables: Floats) -> Floats:
        return placement(tables, self.settings.reach)

    def settled(self, placed: Floats) -> Floats:
        """Shape (matrices, members, LEVELS)."""
        return self._levels(placed).reshape(len(placed), -1, len(LEVELS))

    def novelty(self, placed: Floats) -> Floats:
        """The distance to the nearest training matrix, in units of `radius`."""
        squared = self._nearest(placed)[:, 0]
        novelty: Floats = np.sqrt(squared.clip(min=0)) / self.settings.radius
        return novelty

    def course(self, settled: Floats, since: Times, at: Times) -> Floats:
        """The levels over time, shape (at, LEVELS), from `settled` of shape (since, LEVELS)."""
        lags = enumerate(self.settings.lags)
        return np.hstack([lagged(settled[:, [n]], since, at, lag) for n, lag in lags])

    def unexplained(self, hours: Hours, tables: Floats, since: Times) -> Floats:
        """Shape (hours, LEVELS): what raw materials and chance added to the matrices' effect."""
        settled = self.settled(self.placed(tables)).mean(axis=1)
        return hours.levels - self.course(settled, since, hours.ends - HOUR // 2)

    def offsets(self, unexplained: Floats) -> Floats:
        """How far the levels are likely to stay from `settled`, going by the last day's hours."""
        offsets: Floats = self.settings.lasting * daily_offsets(unexplained[-REMEMBERED_HOURS:])
        return offsets


def daily_offsets(unexplained: Floats) -> Floats:
    return median_departures(unexplained).clip(-MAX_OFFSETS, MAX_OFFSETS)


def median_departures(unexplained: Floats) -> Floats:
    """The median of each level's hours, which an upset hardly moves; 0 if there are none."""
    known = [each[~np.isnan(each)] for each in unexplained.T]
    return np.array([median(each) if len(each) else 0.0 for each in known])
