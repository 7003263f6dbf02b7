"""Thinning old samples, where the plant has asked for it."""

from functools import partial

import numpy as np

from tuyere.core.clock import Clock
from tuyere.jobs.scheduler import IsMine
from tuyere.storage.database import Database
from tuyere.storage.record.editing import thin
from tuyere_models.core.arrays import Mask
from tuyere_models.core.times import DAY
from tuyere_models.data.history import faults
from tuyere_models.data.samples import Readings
from tuyere_models.plant.file import Plant
from tuyere_models.plant.unit import Unit


def kept(unit: Unit, step: int, tag: str, readings: Readings) -> Mask:
    """Marks each step's last good reading, or else its last. Assays and set points keep all."""
    signals = [signal for own, signal in unit.tag_signals if own == tag]
    if any(each.sampled or each.on_change for each in signals):
        return np.ones(len(readings), bool)
    signal = signals[0] if signals else unit.signal(tag)
    bad = np.any(list(faults(readings, signal, unit, readings.time[:0]).values()), axis=0)
    steps = readings.time // step
    order = np.lexsort((readings.time, ~bad, steps))
    keep = np.zeros(len(readings), bool)
    keep[order[np.append(np.diff(steps[order]) != 0, True)]] = True
    return keep


class Retention:
    """Thins samples older than `after` to one a `step`. A block that is rewritten is done again."""

    def __init__(
        self, database: Database, plant: Plant, clock: Clock, after: int, step: int
    ) -> None:
        self._database, self._plant, self._clock = database, plant, clock
        self._after, self._step = after, step

    def thin(self, is_mine: IsMine = lambda unit: True) -> None:
        for name in filter(is_mine, self._plant.units):
            keep = partial(kept, self._plant.units[name], self._step)
            # Whole days, or each hour would leave a block of its own.
            before = (self._clock(name) - self._after) // DAY * DAY
            thin(self._database, name, before, self._step, keep)
