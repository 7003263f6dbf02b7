"""Charging matrices as a network reads them: where the burden falls, and when that changed."""

from collections.abc import Sequence

import numpy as np

from tuyere_models.core.arrays import Floats, Times
from tuyere_models.core.times import HOUR, MINUTE
from tuyere_models.data.events import Event
from tuyere_models.data.matrices import MATRIX
from tuyere_models.plant.chute import Matrix

# A matrix has no effect until a batch or two have been charged with it.
DEAD_TIME = 20 * MINUTE
# The matrix in force is read at these times from `at`. Eight hours is more than a descent.
MOMENTS = np.arange(-8 * HOUR, 4 * HOUR - DEAD_TIME, DEAD_TIME)

# Chute angles, in degrees, that stand for zones from the centre to the wall. Batches spread
# about this far, so a ring is shared among the zones near it.
_ZONES = np.linspace(20, 42, 6)
_SPREAD = 3.5
FEATURES = 2 * len(_ZONES) + 1


def profile(matrix: Matrix) -> Floats:
    """Shape (FEATURES,): each zone's share of the ore, then of the coke, then their unevenness.

    A half-degree shift and a ring more or fewer become changes of the same kind, so that a few
    hundred changes are enough to learn from.
    """
    shares = []
    dumps = (matrix.ore_angles, matrix.ore_rings), (matrix.coke_angles, matrix.coke_rings)
    for angles, rings in dumps:
        near = np.exp(-0.5 * ((np.array(angles)[:, None] - _ZONES) / _SPREAD) ** 2)
        shares.append(np.array(rings) @ (near / near.sum(axis=1, keepdims=True)) / sum(rings))
    ore, coke = shares
    return np.array([*ore, *coke, ((ore - coke) ** 2 / (ore + coke + 0.02)).sum()])


def used_angles(matrix: Matrix) -> list[float]:
    angles, rings = matrix.ore_angles + matrix.coke_angles, matrix.ore_rings + matrix.coke_rings
    return [angle for angle, count in zip(angles, rings, strict=True) if count]


def no_departures(rows: int) -> Floats:
    """What `Profiles.departures` gives under a matrix that does not change."""
    return np.zeros((rows, len(MOMENTS), FEATURES))


class Profiles:
    """The record of a unit's matrices, each as its profile."""

    def __init__(self, events: Sequence[Event]) -> None:
        own = [event for event in events if event.kind == MATRIX]
        matrices = [Matrix(**event.body) for event in own]
        different = {matrix: profile(matrix) for matrix in set(matrices)}
        self.angles = {angle for matrix in different for angle in used_angles(matrix)}
        self.time = np.array([event.time for event in own], np.int64)
        self._profiles = np.array([different[each] for each in matrices]).reshape(-1, FEATURES)

    def changes(self) -> Times:
        """The times at which the matrix changed."""
        times: Times = self.time[1:][np.diff(self._profiles, axis=0).any(axis=1)]
        return times

    def departures(
        self, at: Times, planned: Floats | None = None, hindsight: bool = False
    ) -> Floats:
        """How each moment's profile differs from that of a dead time ago: (at, MOMENTS, FEATURES).

        From `at` on it is the `planned` one, or the present one; with `hindsight`, whichever was
        then charged. All is 0 where nothing changes, or nothing is known.
        """
        if not len(self.time):
            return no_departures(len(at))
        moments = at[:, None] + (MOMENTS if hindsight else np.minimum(MOMENTS, 0))
        profiles = self._in_force(moments)
        if planned is not None:
            profiles[:, MOMENTS >= 0] = planned
        departures: Floats = profiles - self._in_force(at - DEAD_TIME)[:, None]
        return departures

    def _in_force(self, times: Times) -> Floats:
        latest = np.searchsorted(self.time, times, side="right") - 1
        return self._profiles.take(latest, axis=0, mode="clip")
