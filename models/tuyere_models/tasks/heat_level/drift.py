"""The heat that no measured cause explains, as a Gaussian process over both measurements.

It is a sum of parts that fade at different paces, from a cast's own scatter to the raw materials
of a week. Kriging weighs each reading by its age, so late, lost and single measurements need no
model of their own.
"""

from functools import cached_property
from typing import NamedTuple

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


def per_period(hourly: Floats, span: int) -> Floats:
    """From PAST + AHEAD hours to the means of the `span` of hours up to each SHOWN hour."""
    return np.asarray(sum(hourly[..., PAST - n : PAST - n + SHOWN] for n in range(span)) / span)


class Kriged(NamedTuple):
    """Each array's first axis is the measurement."""

    heat: Floats  # the hearth's own over PAST + AHEAD hours, without the scatter of casts
    readings: Floats  # their expected mean in the period up to each SHOWN hour
    variance: Floats  # of that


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

    def kriged(self, measured: Floats, caused: Floats, counts: Floats, span: int) -> Kriged:
        """From each past hour's mean and number of readings, shape (measurements, PAST).

        `caused` is the measured causes' part of the heat, over PAST + AHEAD hours.
        """
        (which, hour), size, noise = np.nonzero(counts), len(counts), np.array(self.noise)
        seen: Ints = which * (PAST + AHEAD) + hour
        with_seen, read = self._covariance[seen], measured[which, hour]
        among = with_seen[:, seen] + np.diag(noise[which] / counts[which, hour])
        wanted = per_period(with_seen.reshape(len(seen), size, -1), span).reshape(len(seen), -1)
        solved = np.linalg.solve(among, np.column_stack([read - caused[which, hour], wanted]))
        heat = caused + (solved[:, 0] @ self._without_casts[seen]).reshape(size, -1)

        weights = solved[:, 1:].reshape(len(seen), size, SHOWN)
        # The causes' past is weighed as the readings are, but with no negative weight: under one,
        # more coal could lower the forecast.
        by_hour = np.tensordot(hour == np.arange(PAST)[:, None], weights, 1).clip(min=0)
        shown = np.einsum("mh,hms->ms", caused[:, :PAST], by_hour) / by_hour.sum(axis=0).clip(1e-9)
        readings = np.tensordot(read, weights, 1) + per_period(caused, span) - shown

        firsts = np.arange(size) * (PAST + AHEAD)
        prior = noise + [self._covariance[n : n + span, n : n + span].mean() for n in firsts]
        explained = (wanted * solved[:, 1:]).sum(axis=0).reshape(size, SHOWN)
        return Kriged(heat, readings, prior[:, None] - explained)
