"""The array types used throughout, and quick extremes, means and medians."""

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
