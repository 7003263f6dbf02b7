"""The matrices that a unit has charged, and the times at which new advice is due."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tuyere_models.core.arrays import Floats, Ints, Times
from tuyere_models.core.times import HOUR, LATEST
from tuyere_models.data.events import Event
from tuyere_models.data.matrices import own_matrices
from tuyere_models.plant.chute import Chute
from tuyere_models.plant.matrix_bounds import Bounds
from tuyere_models.tasks.charging.steps import charges_alike, with_idle_angles

DECISION_PERIOD = 4 * HOUR
_PASSING = HOUR  # a matrix that is replaced sooner has laid only a few charges


@dataclass(frozen=True)
class MatrixHistory:
    """Each matrix that differs from the one before it, oldest first."""

    tables: Floats  # shape (matrices, dumps, 2, positions)
    since: Times

    @classmethod
    def of(cls, events: Sequence[Event], chute: Chute, bounds: Bounds | None) -> Self:
        """With `bounds`, a position that is unused and has no angle is given one."""
        own = own_matrices(events, chute)
        filled = (with_idle_angles(matrix, bounds) if bounds else matrix for _, matrix in own)
        tables = np.array([chute.table_of(each) for each in filled]).reshape(-1, *chute.shape)
        new = np.append(True, ~charges_alike(tables[1:], tables[:-1]))[: len(tables)]
        # Of consecutive matrices that charge alike, keep the last, with the time of the first.
        return cls(tables[np.roll(new, -1)], np.array([time for time, _ in own], np.int64)[new])

    def lasting(self) -> Self:
        """Without those that only passed: slips that were put right, and changes made in parts.

        One stays between two that are alike, since that was still a change and a return.
        """
        keep = np.diff(self.since, append=LATEST) >= _PASSING
        earlier, later = (np.flatnonzero(keep)[part] for part in (slice(-1), slice(1, None)))
        keep[later[charges_alike(self.tables[earlier], self.tables[later])] - 1] = True
        return type(self)(self.tables[keep], self.since[keep])

    def until(self, at: int) -> Self:
        return type(self)(self.tables[self.since <= at], self.since[self.since <= at])

    def in_force(self, times: Times) -> Ints:
        """The index of the matrix that was in force at each time."""
        return (np.searchsorted(self.since, times, side="right") - 1).clip(min=0)

    def after(self, time: int) -> Self:
        """From the matrix that was in force at that time."""
        first = self.in_force(np.array(time))
        return type(self)(self.tables[first:], self.since[first:])


def advice_period(changed: int, interval: int, at: int) -> tuple[int, int]:
    """The start and the end of the advice that is valid `at` a time.

    Advice is due at a change of matrix, again when another step is allowed, and then every four
    hours of the UTC day. Advice that can be a step is valid for at least two hours.
    """
    free = changed + interval
    if at < free:
        start = changed + (at - changed) // DECISION_PERIOD * DECISION_PERIOD
        return start, min(start + DECISION_PERIOD, free)
    first = -(-(free + DECISION_PERIOD // 2) // DECISION_PERIOD) * DECISION_PERIOD
    if at < first:
        return free, first
    start = at // DECISION_PERIOD * DECISION_PERIOD
    return start, start + DECISION_PERIOD
