"""Meter faults that show only over several heats, because each single reading looks normal."""

from collections.abc import Iterator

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


def meter_faults(space: InputSpace, values: Floats, residuals: Floats) -> Iterator[tuple[str, str]]:
    """Each suspect input and why. The asked heat's `values` come first, then the oldest heat's."""
    for each, column in zip(space.inputs, values.T, strict=True):
        matters = each.weight >= MIN_WEIGHT and not np.isnan(column[0])
        if matters and (fault := _fault(each, np.roll(column, -1), residuals)):
            yield each.name, fault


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
    # By rank (counted from the middle), so that one wild heat makes no trend.
    x, y = (np.sign(v[:, None] - v).sum(axis=1) for v in (values[known], residuals[known]))
    explained = (x @ y) ** 2
    return bool((count - 2) * explained > _MIN_T**2 * ((x @ x) * (y @ y) - explained))
