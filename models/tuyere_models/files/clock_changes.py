"""Converts local times to UTC, also where the clocks skip or repeat an hour."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta, tzinfo
from typing import Any

import numpy as np

from tuyere_models.core.arrays import Times
from tuyere_models.core.times import DAY
from tuyere_models.files.dates import UNREADABLE


def possible_utc_times(wall: Times, zone: tzinfo) -> tuple[Times, Times]:
    """The earlier and later UTC time that each wall time can mean; UNREADABLE if it is skipped."""
    days, day_of = np.unique(wall // DAY, return_inverse=True)
    around = [[_utc_offset((day + n) * DAY, zone) for n in (-1, 2)] for day in days.tolist()]
    before, after = np.array(around, np.int64).reshape(-1, 2).T.take(day_of, axis=1)
    for row in np.flatnonzero(before != after).tolist():  # only near a change of the clocks
        before[row], after[row] = (_utc_offset(wall.item(row), zone, fold) for fold in (0, 1))
    skipped = before < after
    return np.where(skipped, UNREADABLE, wall - before), np.where(skipped, UNREADABLE, wall - after)


def _utc_offset(wall: int, zone: tzinfo, fold: int = 0) -> int:
    """In ms. Where the clocks change, `fold` 0 gives the old offset and 1 the new."""
    moment = datetime(1970, 1, 1, tzinfo=zone) + timedelta(milliseconds=wall)
    return (moment.replace(fold=fold).utcoffset() or timedelta()) // timedelta(milliseconds=1)


def to_utc(wall: Times, zone: tzinfo, tags: Sequence[Any] | None = None) -> Times:
    """UNREADABLE for a skipped time, and for a repeated one if the order of rows leaves it open.

    In a long table, `tags` says which rows belong to one series.
    """
    earlier, later = possible_utc_times(wall, zone)
    nights = defaultdict(list)
    for row in np.flatnonzero(earlier != later).tolist():
        nights[tags[row] if tags else None, wall[row] // DAY].append(row)
    if nights:
        direction = 1 if np.sign(np.diff(wall)).sum() >= 0 else -1
        for rows in nights.values():
            in_order = np.array(rows[::direction])
            moves = np.diff(wall[in_order])
            # With hourly rows the clock does not go back: it shows the same time twice.
            turns = np.flatnonzero(moves <= 0 if len(rows) == 2 else moves < 0)
            if len(turns) == 1:
                second_pass = in_order[turns[0] + 1 :]
                earlier[second_pass] = later[second_pass]
            else:
                earlier[in_order] = UNREADABLE
    return earlier
