"""The array types used throughout, and the mean of an array with missing values."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]  # NaN is a missing value
Ints: TypeAlias = NDArray[np.int64]
Times: TypeAlias = NDArray[np.int64]  # milliseconds since 1970, UTC
Mask: TypeAlias = NDArray[np.bool_]


def known_mean(values: Floats, axis: int = -1) -> Floats:
    """As `np.nanmean`, but with no warning where all values are missing."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis=axis) / (~np.isnan(values)).sum(axis=axis))
