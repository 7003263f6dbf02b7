"""What the tasks that learn from a blast furnace's casts assume of their readings."""

import math

from tuyere_models.core.times import DAY, HOUR
from tuyere_models.plant.unit import Signal

MAX_GAP = 3 * DAY  # without a reading; the periods of a longer one are no rows
BAND = (15, 90)  # the percentiles that stand in for a plant's own band
_MAX_LABORATORY_WAIT = 7 * HOUR


def laboratory_fill(signal: Signal, period: int) -> int:
    """The periods for which a sampled signal may go without a reading."""
    return max(math.ceil(max(_MAX_LABORATORY_WAIT, signal.delay + period) / period), 2)
