"""Thinning old samples, where the plant has asked for it. Nothing else is ever deleted."""

import time

import numpy as np

from tuyere.inference.answering import Clock
from tuyere.storage.database import Database
from tuyere.storage.thinning import thin_hour, unthinned_hours
from tuyere_models.core.arrays import Mask
from tuyere_models.core.times import HOUR
from tuyere_models.data.history import faults
from tuyere_models.data.samples import Readings
from tuyere_models.plant.file import Plant
from tuyere_models.plant.unit import Unit

_HOURS_A_TURN = 24  # of each unit
_PAUSE_SECONDS = 0.05  # between two hours, for live data to get its turn


def kept(unit: Unit, tag: str, readings: Readings, step: int) -> Mask:
    """Each step's last good reading, or else its last. An assay or a set point loses none."""
    signals = [each for each in unit.named_signals.values() if tag in each.tags]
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
    """Every worker runs one. An hour that is written to again is thinned again."""

    def __init__(
        self, database: Database, plant: Plant, clock: Clock, after: int, step: int
    ) -> None:
        self._database, self._plant, self._clock = database, plant, clock
        self._after, self._step = after, step

    def thin(self) -> None:
        for name, unit in self._plant.units.items():
            self._thin_unit(name, unit)

    def _thin_unit(self, name: str, unit: Unit) -> None:
        step, before = self._step, (self._clock(name) - self._after) // HOUR
        for hour in unthinned_hours(self._database, name, before, step, _HOURS_A_TURN):
            thin_hour(
                self._database, name, hour, step, lambda tag, each: kept(unit, tag, each, step)
            )
            time.sleep(_PAUSE_SECONDS)
