"""The record of a unit's matrices, and the times at which it makes advice fall due."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Self

import numpy as np

from tuyere_models.core.arrays import Floats, Ints, Times
from tuyere_models.core.times import HOUR
from tuyere_models.data.events import Event
from tuyere_models.data.matrices import MATRIX
from tuyere_models.plant.chute import POSITIONS, Bounds, Matrix
from tuyere_models.tasks.charging.placement import charges_alike, table_of
from tuyere_models.tasks.charging.steps import with_idle_angles

DECISION_PERIOD = 4 * HOUR


@dataclass(frozen=True)
class Charged:
    """Each matrix that differs from the one before it, oldest first."""

    tables: Floats  # shape (matrices, 2, 2, 11)
    since: Times

    @classmethod
    def of(cls, events: Sequence[Event], bounds: Bounds) -> Self:
        own = (event for event in events if event.kind == MATRIX)
        firsts = [next(run) for _, run in groupby(own, lambda event: event.body)]
        tables = np.array([table_of(with_idle_angles(Matrix(**e.body), bounds)) for e in firsts])
        tables = tables.reshape(-1, 2, 2, POSITIONS)
        new = np.append(True, ~charges_alike(tables[1:], tables[:-1]))[: len(tables)]
        # Of a run that charges alike, the last is the matrix, and the first gives its time.
        return cls(tables[np.roll(new, -1)], np.array([e.time for e in firsts], np.int64)[new])

    def until(self, at: int) -> Self:
        return type(self)(self.tables[self.since <= at], self.since[self.since <= at])

    def in_force(self, times: Times) -> Ints:
        """The number of each time's matrix."""
        return (np.searchsorted(self.since, times, side="right") - 1).clip(min=0)

    def after(self, time: int) -> Self:
        """From the matrix that was in force at that time."""
        first = max(int((self.since <= time).sum()) - 1, 0)
        return type(self)(self.tables[first:], self.since[first:])


def due(changed: int, interval: int, at: int) -> tuple[int, int]:
    """When the advice that stands `at` a time fell due, and when the next does.

    That is at a change of matrix, as soon as another step may follow, and from then on every four
    hours of the UTC day. Advice that may be a step stands for at least two hours.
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
