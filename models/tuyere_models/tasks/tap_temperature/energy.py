"""Which inputs rise with the arc's energy, and what the training heats show of its effect.

A melter gives more energy to a heat that he knows to be cold. Where the records lack what he knew,
the regression of temperature on energy is therefore too flat, and may even fall. The reverse
regression, of energy on temperature, is too steep. The true effect lies between the two (Frisch's
bounds), so the records show it only where they are close.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress
from typing import Self

import numpy as np

from tuyere_models.core.arrays import Floats, Ints
from tuyere_models.plant.arc_furnace import ArcFurnace
from tuyere_models.tasks.tap_temperature.inputs import InputSpace
from tuyere_models.tasks.tap_temperature.probe import PROBE_ERROR

# Of the bounds. While the true effect is under twice the assumed one, advice narrows the miss.
MAX_RATIO = 2.0
_DEVIATIONS_IN_MAE = 1.25  # for normal errors
_MIN_OWN_SCATTER = 0.25  # of the errors' variance: a plant's probes may be better than most
_MIN_CORRELATION = 0.2  # an input with less does not move when energy is added

_HEATING = re.compile(
    r"energ[yi]|[km]wh|电耗|耗电|电量|电能|[通送供]电|加热时|энерг|einschalt"
    r"|power_?on|(?<![a-z])p_?on(?![a-z])|(arc(ing)?|heating)_?(time|min|sec|duration)"
)
_NOT_THIS_HEATS = re.compile(r"prev|last_?heat|target|aim|demand|reactive|上一?炉|目标|无功")


def heating_inputs(names: Iterable[str], unit: ArcFurnace) -> list[str]:
    """Of those inputs, the energy and then those that rise with it, such as the power-on time."""
    if not (energy := unit.energy):
        return []
    signal_of = {total: name for name, totals in unit.staged.items() for total in totals}

    def rises(name: str) -> bool:
        signal = signal_of.get(name, name)
        if signal == signal_of.get(energy, energy):
            return True
        if unit.with_energy is not None:
            return not {name, signal}.isdisjoint(unit.with_energy)
        entry = unit.signals.get(signal)
        words = " ".join([signal, *entry.tag, entry.unit or ""]).lower() if entry else signal
        return _speaks_of_heating(words)

    return sorted(filter(rises, names), key=lambda name: name != energy)


@lru_cache(1024)
def _speaks_of_heating(words: str) -> bool:
    return bool(_HEATING.search(words)) and not _NOT_THIS_HEATS.search(words)


@dataclass(frozen=True)
class EnergyEffect:
    """Among training heats that were alike in all else. Arrays have a value for each column."""

    columns: Ints  # of the energy among the inputs, and then of the others that rise with it
    along: Floats  # by how much each rises for a unit of energy
    least: float  # °C for a unit of energy, by the regression
    most: float  # by the reverse regression; infinite if `least` is not positive

    @classmethod
    def of(cls, space: InputSpace, unit: ArcFurnace, usual_error: float) -> Self | None:
        """None if the model does not use the energy. `usual_error` is the model's MAE in °C."""
        used = [*compress(space.names, space.used)]
        if unit.energy not in used:
            return None
        columns = np.array([space.names.index(name) for name in heating_inputs(used, unit)])
        covariance = space.covariance_given_others(columns)
        slopes, widths = space.each["slope"][columns], space.each["width"][columns]
        along = covariance[0] / covariance[0, 0]
        slope = float(slopes @ along)
        explained = slope**2 * covariance[0, 0]
        # The error of the probe at tapping scatters the temperature, but misleads no melter.
        scatter = (_DEVIATIONS_IN_MAE * usual_error) ** 2
        whole = slopes @ covariance @ slopes
        whole += max(scatter - PROBE_ERROR**2, _MIN_OWN_SCATTER * scatter)
        moves = along > _MIN_CORRELATION * np.sqrt(covariance.diagonal() / covariance[0, 0])
        least = slope / widths.item(0)
        most = least * float(whole / explained) if slope > 0 else np.inf
        return cls(columns, moves * along * widths / widths[0], least, most)

    @property
    def is_shown(self) -> bool:
        return self.most <= MAX_RATIO * self.least
