"""Drift: an input whose values in service differ from those in training."""

from typing import Any

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.runtime.bundle import InputSignal
from tuyere_models.scoring.measures import percent, six_digits

_MIN_ROWS = 20
_MAX_OUTSIDE = 10  # % of the values that may lie outside the training range


def drift(trained: InputSignal, values: Floats) -> dict[str, Any]:
    least, most = trained.training_range
    outside = round(percent((values < least) | (values > most)), 1)
    (low, usual, high), median = trained.usual, float(np.median(values))
    return {
        "signal": trained.name,
        "unit": trained.unit,
        "rows": len(values),
        "median": six_digits(median),
        "training_median": six_digits(usual),
        "training_low": six_digits(low),
        "training_high": six_digits(high),
        "outside": outside,
        "drifted": len(values) >= _MIN_ROWS
        and (outside > _MAX_OUTSIDE or not low <= median <= high),
    }
