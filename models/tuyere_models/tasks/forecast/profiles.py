"""Charging matrices as a network reads them: where the burden falls, and when that changed."""

from collections.abc import Sequence

import numpy as np

from tuyere_models.core.arrays import Floats, Times
from tuyere_models.core.times import HOUR, MINUTE
from tuyere_models.data.events import Event
from tuyere_models.data.matrices import own_matrices
from tuyere_models.plant.chute import DEFAULT_CHUTE, MATERIALS, Chute
from tuyere_models.plant.matrix import ANGLES, RINGS, Matrix

# A matrix has no effect until a batch or two have been charged with it.
DEAD_TIME = 20 * MINUTE
# The matrix in force is read at these times from `at`. Eight hours is more than a descent.
MOMENTS = np.arange(-8 * HOUR, 4 * HOUR - DEAD_TIME, DEAD_TIME)

# Angles of the default chute that stand for zones from the centre to the wall. Batches spread
# about this far, so a ring is shared among the zones near it.
_ZONES = np.linspace(20, 42, 6)
_SPREAD = 3.5
_TO_THE_WALL = np.arange(6, 42.75, 0.25)  # between these, a greater angle lands further out
_LANDINGS = DEFAULT_CHUTE.landing(_TO_THE_WALL)
FEATURES = 2 * len(_ZONES) + 1


def profile(matrix: Matrix, chute: Chute) -> Floats:
    """Shape (FEATURES,): each zone's share of the ore, then of the coke, then their unevenness.

    A half-degree shift and a ring more or fewer become changes of the same kind, so that a few
    hundred changes are enough to learn from.
    """
    table = chute.table_of(matrix)
    angles = _on_default_chute(table[:, ANGLES], chute)
    near = np.exp(-0.5 * ((angles[..., None] - _ZONES) / _SPREAD) ** 2)
    zones = (chute.shares(table)[..., None] * near / near.sum(axis=-1, keepdims=True)).sum(axis=1)
    ore, coke = np.equal.outer(MATERIALS, chute.materials) @ zones
    return np.array([*ore, *coke, ((ore - coke) ** 2 / (ore + coke + 0.02)).sum()])


def used_angles(matrix: Matrix, chute: Chute) -> list[float]:
    """Those of the positions that have rings, as the default chute's."""
    table = chute.table_of(matrix)
    angles: list[float] = _on_default_chute(table[:, ANGLES][table[:, RINGS] > 0], chute).tolist()
    return angles


def _on_default_chute(angles: Floats, chute: Chute) -> Floats:
    """The angles at which the default chute would reach the same shares of its throat's radius."""
    if chute.geometry == DEFAULT_CHUTE.geometry:
        return angles
    return np.asarray(np.interp(chute.landing(angles), _LANDINGS, _TO_THE_WALL))


def no_departures(rows: int) -> Floats:
    """What `Profiles.departures` gives under a matrix that does not change."""
    return np.zeros((rows, len(MOMENTS), FEATURES))


class Profiles:
    """The record of a unit's matrices, each as its profile."""

    def __init__(self, events: Sequence[Event], chute: Chute) -> None:
        own = own_matrices(events, chute)
        matrices = [matrix for _, matrix in own]
        different = {matrix: profile(matrix, chute) for matrix in set(matrices)}
        self.angles = {angle for matrix in different for angle in used_angles(matrix, chute)}
        self.time = np.array([time for time, _ in own], np.int64)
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
