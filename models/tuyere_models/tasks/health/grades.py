"""The nine grades of Yu et al., Table 3. They are no scale: 5 does not lie between 4 and 6."""

import numpy as np

from tuyere_models.core.arrays import Floats, Times
from tuyere_models.core.times import HOUR, MINUTE
from tuyere_models.data.history import Series

LABELS = {
    1: "fault",
    2: "severe upset",
    3: "moderate upset",
    4: "mild upset",
    5: "off blast",
    6: "poor",
    7: "fair",
    8: "good",
    9: "excellent",
}
UNKNOWN = 0
FAULT, SEVERE, MODERATE, MILD, OFF_BLAST, POOR, FAIR, GOOD, EXCELLENT = LABELS
MAX_GRADE_AGE = 12 * HOUR  # a grade that is given once a shift stands for that shift


def standing_grades(column: Series, time: Times) -> Floats:
    """Each grade holds until the next, but for at most twice the usual time between grades."""
    given = ~np.isnan(column.value)
    at, grade = column.time[given], column.value[given]
    if not len(at):
        return np.full(len(time), float(UNKNOWN))
    usual = np.median(np.diff(at)) if len(at) > 1 else MINUTE
    latest = np.searchsorted(at, time, side="right") - 1
    stands = (latest >= 0) & (column.held | (time - at[latest] < min(2 * usual, MAX_GRADE_AGE)))
    return np.where(stands, grade[latest], UNKNOWN)
