"""Names for the array types used throughout."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]  # NaN is a missing value
Ints: TypeAlias = NDArray[np.int64]
Times: TypeAlias = NDArray[np.int64]  # milliseconds since 1970, UTC
Mask: TypeAlias = NDArray[np.bool_]
