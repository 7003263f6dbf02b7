"""The array types used throughout, and quick extremes, means, medians and distinct values."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]  # NaN is a missing value
Ints: TypeAlias = NDArray[np.int64]
Times: TypeAlias = NDArray[np.int64]  # milliseconds since 1970, UTC
Mask: TypeAlias = NDArray[np.bool_]


def extremes(values: NDArray[Any]) -> tuple[Any, Any]:
    """The least and the greatest, as Python numbers; NaN if there is one. There must be a value."""
    if len(values) == 1:
        return (only := values.item()), only
    return values.item(values.argmin()), values.item(values.argmax())  # `min` is slow to start


def is_first(values: NDArray[Any]) -> Mask:
    """Which of the values differ from the one before."""
    differs = np.ones(len(values), bool)
    differs[1:] = values[1:] != values[:-1]
    return differs


def distinct(arrays: Iterable[Ints]) -> Ints:
    """The values of all the arrays, ascending, and each once."""
    own = {id(array): array for array in arrays}  # tags often share their times
    # A stable sort merges sorted runs in one pass, many times faster than `np.unique`.
    values = np.sort(np.concatenate([np.empty(0, np.int64), *own.values()]), kind="stable")
    return values[is_first(values)]


def known_mean(values: Floats, axis: int = -1) -> Floats:
    """As `np.nanmean`, but with no warning where all values are missing."""
    known = values == values
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(known, values, 0).sum(axis=axis) / known.sum(axis=axis))


def median(values: Floats) -> Floats:
    """As `np.median` along the last axis, but many times faster for a few. None may be NaN."""
    ordered, count = np.sort(values).T, values.shape[-1]
    middle: Floats = (ordered[(count - 1) // 2] + ordered[count // 2]).T / 2
    return middle
