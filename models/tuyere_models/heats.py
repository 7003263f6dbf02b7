"""A heat's row, from the columns that a plant sent to the values that a model reads."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tuyere_models.arrays import Floats, Mask
from tuyere_models.history import converted, is_impossible, is_sentinel
from tuyere_models.plant import Unit

HEAT = "heat"  # the kind of event
TAP_TEMPERATURE = "tap_temperature"


def heat_values(
    rows: Sequence[Mapping[str, Any]], names: Sequence[str], unit: Unit
) -> tuple[Floats, Mask]:
    """The named signals of each row, and which were impossible. Both have shape (rows, names).

    A row may give a signal by its tags or, already in the signal's unit, by its name.
    """
    values = np.full((len(rows), len(names)), np.nan)
    impossible = np.zeros(values.shape, bool)
    for column, name in enumerate(names):
        signal = unit.named_signals.get(name) or unit.signal(name)
        readings = converted(_numbers(rows, signal.tags), signal)
        if name not in unit.tags:
            unsent = np.isnan(readings).all(axis=1, keepdims=True)
            readings = np.where(unsent, _numbers(rows, [name]), readings)
        wrong = is_impossible(readings, signal)
        good = ~wrong & ~np.isnan(readings)
        with np.errstate(invalid="ignore"):
            values[:, column] = np.where(good, readings, 0).sum(axis=1) / good.sum(axis=1)
        impossible[:, column] = wrong.any(axis=1) & ~good.any(axis=1)
    return values, impossible


def _numbers(rows: Sequence[Mapping[str, Any]], tags: Sequence[str]) -> Floats:
    cells = [row.get(tag) for row in rows for tag in tags]
    raw = np.array([cell if isinstance(cell, int | float) else np.nan for cell in cells], float)
    return np.where(is_sentinel(raw), np.nan, raw).reshape(len(rows), len(tags))
