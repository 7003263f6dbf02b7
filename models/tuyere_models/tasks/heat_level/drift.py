"""The heat that no measured cause explains, as a Gaussian process over both measurements.

It is a sum of parts that fade at different paces, from a cast's own scatter to the raw materials
of a week. Kriging weighs each reading by its age, so late, lost and single measurements need no
model of their own.
"""

from functools import cached_property

import numpy as np
from pydantic import BaseModel

from tuyere_models.core.arrays import Floats, Ints

PAST, AHEAD, SHOWN = 72, 14, 8  # hours that are read, worked out, and in an answer
_LEVEL_VARIANCE = 1e4  # the level is not assumed, but found in the window


def correlations(hours: int) -> Floats:
    """Shape (parts, hours, hours). The first part is a cast's own scatter, and no heat."""
    apart = np.abs(np.subtract.outer(np.arange(hours), np.arange(hours)))

    def through_hearth(memory: float, lag: float = 4) -> Floats:
        return (memory * np.exp(-apart / memory) - lag * np.exp(-apart / lag)) / (memory - lag)

    return np.array([np.exp(-apart / 0.7), through_hearth(1), *map(through_hearth, (12, 100))])


def covariance(parts: Floats, correlated: Floats) -> Floats:
    """Between all hours of all measurements, one measurement after the other."""
    level = _LEVEL_VARIANCE * np.kron(np.eye(parts.shape[-1]), np.ones(correlated.shape[1:]))
    return np.asarray(sum(map(np.kron, parts, correlated), level))


class Drift(BaseModel, frozen=True):
    """Its values are in kg of coke per tonne, so that the measurements are of a size."""

    parts: list[list[list[float]]]  # shape (parts, measurements, measurements): covariances
    noise: list[float]  # the variance of a single reading

    @cached_property
    def _covariance(self) -> Floats:
        return covariance(np.array(self.parts), correlations(PAST + AHEAD))

    @cached_property
    def _without_casts(self) -> Floats:
        return covariance(np.array(self.parts[1:]), correlations(PAST + AHEAD)[1:])

    def courses(self, unexplained: Floats, counts: Floats) -> tuple[Floats, Floats, Floats]:
        """From each past hour's mean and number of readings, shape (measurements, PAST).

        Gives the expected readings, the hearth's own heat, and the variance of the first. Each has
        shape (measurements, PAST + AHEAD), but the variance is only for the SHOWN hours.
        """
        which, hour = np.nonzero(counts)
        seen: Ints = which * (PAST + AHEAD) + hour
        ahead = np.add.outer(np.arange(len(counts)) * (PAST + AHEAD), PAST + np.arange(SHOWN))
        with_seen = self._covariance[seen]
        among = with_seen[:, seen] + np.diag(np.array(self.noise)[which] / counts[which, hour])
        wanted = with_seen[:, ahead.ravel()]
        solved = np.linalg.solve(among, np.column_stack([unexplained[which, hour], wanted]))
        explained = (wanted * solved[:, 1:]).sum(axis=0).reshape(ahead.shape)
        variance = self._covariance.diagonal()[ahead] - explained + np.array(self.noise)[:, None]
        read, own = (solved[:, 0] @ each for each in (with_seen, self._without_casts[seen]))
        return read.reshape(len(counts), -1), own.reshape(len(counts), -1), variance
