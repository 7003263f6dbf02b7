"""A unit's shifts, which follow its wall clock."""

from bisect import bisect_right
from datetime import datetime, timedelta

from tuyere_models.core.times import SECOND, milliseconds
from tuyere_models.plant.unit import Unit


def shift_around(unit: Unit, at: int) -> tuple[int, int]:
    """Its start, and the next one's."""
    today = datetime.fromtimestamp(at // SECOND, unit.zone).date()
    starts = sorted(
        milliseconds(datetime.combine(today + timedelta(days), start, unit.zone))
        for days in range(-2, 3)
        for start in unit.shifts
    )
    following = bisect_right(starts, at)
    return starts[following - 1], starts[following]
