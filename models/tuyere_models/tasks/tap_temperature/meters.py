"""Meter faults that show only over several heats, because each single reading looks normal."""

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.core.messages import Message, Name
from tuyere_models.tasks.tap_temperature.inputs import HeatInput, InputSpace

MIN_WEIGHT = 0.05  # an input with less of the importance hardly moves the answer
# Distances are in an input's standard deviations in training.
STUCK_HEATS, _MAX_STUCK_RANGE = 5, 0.05
SHIFTED_HEATS, _MIN_SHIFT = 8, 1.0
RECENT_HEATS, _MIN_RECENT_HEATS = 24, 12
_MIN_ODD = 4  # of those heats; under one in a hundred is outside the ordinary range
_MIN_T = 5.0  # Student's t of the errors' trend with an input: chance gives it once in 20,000 heats


def meter_faults(
    space: InputSpace, row: Floats, earlier: Floats, residuals: Floats
) -> dict[str, str]:
    """A message for each suspect input. `earlier` and `residuals` have the oldest heat first."""
    faults = {
        each.name: _fault(each, np.append(before, value), residuals)
        for each, value, before in zip(space.inputs, row, earlier.T, strict=True)
        if each.weight >= MIN_WEIGHT and not np.isnan(value)
    }
    return {name: fault for name, fault in faults.items() if fault}


def _fault(meter: HeatInput, values: Floats, residuals: Floats) -> str | None:
    name, off = Name(meter.name), (values[~np.isnan(values)] - meter.usual) / meter.width
    if values[-1] == meter.usual == 0:  # an addition that is seldom made
        return None
    if len(off) >= STUCK_HEATS and np.ptp(off[-STUCK_HEATS:]) < _MAX_STUCK_RANGE:
        return Message(
            "{} has hardly changed in {} heats. Check its meter and its unit.", name, STUCK_HEATS
        )
    if len(off) >= SHIFTED_HEATS and (off[-SHIFTED_HEATS:] * np.sign(off[-1]) > _MIN_SHIFT).all():
        return Message(
            "{} has been far from usual for {} heats. Check its meter.", name, SHIFTED_HEATS
        )
    (low, high), recent = meter.ordinary, values[-RECENT_HEATS:]
    if (odd := np.sum((recent < low) | (recent > high))) >= _MIN_ODD:
        return Message(
            "{} was unusual in {} of the last heats. Check its meter and its unit.", name, odd
        )
    if _follows(residuals[-RECENT_HEATS:], values[:-1][-RECENT_HEATS:]):
        return Message(
            "The last heats' errors rise or fall with {}. Check its meter and its unit.", name
        )
    return None


def _follows(residuals: Floats, values: Floats) -> bool:
    """Whether the errors are correlated with the input."""
    known = ~np.isnan(residuals + values)
    count = int(known.sum())
    if count < _MIN_RECENT_HEATS:
        return False
    # By rank, so that one wild heat makes no trend.
    x, y = (_centred_ranks(each[known]) for each in (values, residuals))
    explained = (x @ y) ** 2
    return bool((count - 2) * explained > _MIN_T**2 * ((x @ x) * (y @ y) - explained))


def _centred_ranks(values: Floats) -> Floats:
    ranks: Floats = np.sign(values[:, None] - values).sum(axis=1)
    return ranks
