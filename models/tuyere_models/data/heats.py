"""A heat's row, from the columns that a plant sent to the values that a model reads."""

from collections.abc import Mapping, Sequence
from itertools import chain
from types import NoneType
from typing import Any

import numpy as np

from tuyere_models.core.arrays import Floats, Mask
from tuyere_models.data.history import converted, is_sentinel, summed
from tuyere_models.plant.unit import Unit

HEAT = "heat"  # the kind of event
TAP_TEMPERATURE, TARGET_TEMPERATURE = "tap_temperature", "target_temperature"
# In a question: the heat has not ended, though its row is stored. No column folds to this name.
UNDER_WAY = "Under way"
_NUMBER = (int, float)


def heat_values(
    rows: Sequence[Mapping[str, Any]], names: Sequence[str], unit: Unit
) -> tuple[Floats, Mask]:
    """The named signals of each row, and which were impossible. Both have shape (rows, names).

    A row may give a signal by its tags or, already in the signal's unit, by its name.
    """
    signals = [unit.signal(name) for name in names]
    readings = _numbers(rows, [tag for signal in signals for tag in signal.tags])
    counts = np.array([len(signal.tags) for signal in signals], np.int64)
    firsts = np.cumsum(counts) - counts
    for signal, first in zip(signals, firsts, strict=True):
        own = readings[:, first : first + len(signal.tags)]
        own[:] = converted(summed(own.T, signal)[:, None] if signal.signs else own, signal)
        if signal.name not in unit.tags and signal.name not in signal.tags:
            unsent = np.isnan(own).all(axis=1)
            own[unsent] = _numbers(rows, [signal.name])[unsent]
    low, high = np.reshape([signal.possible for signal in signals], (-1, 2)).repeat(counts, 0).T
    wrong = (readings < low) | (readings > high)
    good = ~wrong & ~np.isnan(readings)
    sums, goods, wrongs = (
        np.add.reduceat(each, firsts, axis=1, dtype=float)
        for each in (np.where(good, readings, 0), good, wrong)
    )
    return np.where(goods > 0, sums / goods.clip(min=1), np.nan), (wrongs > 0) & (goods == 0)


def as_sent(values: Mapping[str, float], unit: Unit) -> dict[str, float]:
    """The row from which `heat_values` reads these values of signals."""
    row = dict(values)
    for name in values.keys() & unit.tags:
        if name in (signal := unit.signal(name)).tags:
            row[name] = round((values[name] - signal.offset) / signal.scale, 9)
    return row


def has_measurement(rows: Sequence[Mapping[str, Any]], unit: Unit) -> Mask:
    """A mistyped temperature counts, since someone had measured it. A 0 is only a placeholder."""
    filled = [{name: cell for name, cell in row.items() if cell} for row in rows]
    values, impossible = heat_values(filled, [TAP_TEMPERATURE], unit)
    return (~np.isnan(values) | impossible)[:, 0]


def _numbers(rows: Sequence[Mapping[str, Any]], tags: Sequence[str]) -> Floats:
    cells = [*chain.from_iterable(map(row.get, tags) for row in rows)]
    if not {*map(type, cells)} <= {*_NUMBER, NoneType}:  # NumPy would read digits in a text
        cells = [cell if isinstance(cell, _NUMBER) else None for cell in cells]
    raw = np.array(cells, float)
    return np.where(is_sentinel(raw), np.nan, raw).reshape(len(rows), len(tags))
