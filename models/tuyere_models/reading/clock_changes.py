"""From the local wall clock to UTC, through the hours that are skipped and repeated."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import tzinfo
from typing import Any

import numpy as np
import pandas as pd

from tuyere_models.arrays import Times
from tuyere_models.reading.dates import UNREADABLE
from tuyere_models.times import DAY


def meanings(wall: Times, zone: tzinfo) -> tuple[Times, Times]:
    """The earlier and later UTC time that each wall time can mean; UNREADABLE if it is skipped."""
    index = pd.DatetimeIndex(wall.astype("datetime64[ms]"))
    summer, winter = (
        index.tz_localize(zone, ambiguous=np.full(len(wall), flag), nonexistent="NaT")
        .tz_convert(None)
        .to_numpy("datetime64[ms]")
        .astype(np.int64)
        for flag in (True, False)
    )
    return np.minimum(summer, winter), np.maximum(summer, winter)


def to_utc(wall: Times, zone: tzinfo, tags: Sequence[Any] | None = None) -> Times:
    """UNREADABLE for a skipped time, and for a repeated one that the rows' order does not settle.

    In a long table, `tags` says which rows belong to one series.
    """
    earlier, later = meanings(wall, zone)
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
