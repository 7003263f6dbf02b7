"""Converts a column of times to UTC, and says why one cannot be used."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta, tzinfo
from functools import lru_cache
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np

from tuyere_models.core.arrays import Ints, Mask, Times, extremes
from tuyere_models.core.times import DAY, EARLIEST, LATEST, UNREADABLE
from tuyere_models.files.cells.dates import DateFormat, read_dates

NO_TIME = "the time cannot be read"
_CLOCK_NOT_SET = "the time is before 1981, so the sender's clock was not set"
IN_FUTURE = "the time is more than five minutes ahead of the clock; check the unit's timezone"
_CLOCKS_CHANGE = "the clocks change at this local time, so it needs its UTC offset"
_MAX_STEADY_DAYS = 30

ToUtc: TypeAlias = Callable[[Times, tzinfo, Sequence[Any] | None], Times]  # as `to_utc`


def read_times(
    cells: Sequence[Any],
    form: DateFormat,
    zone: tzinfo,
    latest: int,
    tags: Sequence[Any] | None = None,
    convert: ToUtc | None = None,
) -> tuple[Times, dict[int, str]]:
    """The cells' UTC times, and the cause for each position whose time cannot be used."""
    return place_times(*read_dates(cells, form), zone, latest, tags, convert)


def place_times(
    times: Times,
    local: Mask,
    zone: tzinfo,
    latest: int,
    tags: Sequence[Any] | None = None,
    convert: ToUtc | None = None,
    columns: Sequence[Sequence[Any]] = (),
) -> tuple[Times, dict[int, str]]:
    """As `read_times`, from what `read_dates` gives. It may change `times`.

    The `columns` that the times date show which rows are written twice.
    """
    if not len(times):
        return times, {}
    (first, last), local_rows = extremes(times), np.count_nonzero(local)
    if first >= EARLIEST and last < LATEST and local_rows in (0, len(times)):
        offset = _steady_offset(first // DAY, last // DAY, zone) if local_rows else 0
        if offset is not None and last - offset <= latest:
            return times - offset if offset else times, {}
    causes = dict.fromkeys(np.flatnonzero(times < EARLIEST).tolist(), _CLOCK_NOT_SET)
    causes |= dict.fromkeys(np.flatnonzero(times == UNREADABLE).tolist(), NO_TIME)
    rows = np.flatnonzero(local & (times >= EARLIEST) & (times < LATEST))
    if len(rows):
        copies = _copies(times, rows, zone, tags, columns) if columns else {}
        placed = np.setdiff1d(rows, [*copies], assume_unique=True)
        own = tags and [tags[row] for row in placed.tolist()]
        times[placed] = (convert or to_utc)(times[placed], zone, own)
        times[[*copies]] = times[[*copies.values()]]
        causes |= dict.fromkeys(rows[times[rows] == UNREADABLE].tolist(), _CLOCKS_CHANGE)
    causes |= dict.fromkeys(np.flatnonzero(times > latest).tolist(), IN_FUTURE)
    return times, dict(sorted(causes.items()))


def _copies(
    wall: Times,
    rows: Ints,
    zone: tzinfo,
    tags: Sequence[Any] | None,
    columns: Sequence[Sequence[Any]],
) -> dict[int, int]:
    """Each of the rows in a repeated hour that is a copy of the one before, with its original."""
    series, copies = defaultdict(list), dict[int, int]()
    for row in rows[np.not_equal(*possible_utc_times(wall[rows], zone))].tolist():
        series[tags[row] if tags else None].append(row)
    for own in series.values():
        for _, at_once in groupby(own, wall.item):
            runs = [[*run] for _, run in groupby(at_once, lambda n: [c[n] for c in columns])]
            # If all are alike, they may be the two passes of a value that has not changed.
            copies |= {row: run[0] for run in runs for row in run[1:] if runs[1:]}
    return copies


def possible_utc_times(wall: Times, zone: tzinfo) -> tuple[Times, Times]:
    """The earlier and later UTC time that each wall time can mean; UNREADABLE if it is skipped."""
    days, day_of = np.unique(wall // DAY, return_inverse=True)
    around = [[utc_offset((day + n) * DAY, zone) for n in (-1, 2)] for day in days.tolist()]
    before, after = np.array(around, np.int64).reshape(-1, 2).T.take(day_of, axis=1)
    for row in np.flatnonzero(before != after).tolist():  # only near a change of the clocks
        before[row], after[row] = (utc_offset(wall.item(row), zone, fold) for fold in (0, 1))
    skipped = before < after
    return np.where(skipped, UNREADABLE, wall - before), np.where(skipped, UNREADABLE, wall - after)


@lru_cache(256)
def _steady_offset(first_day: int, last_day: int, zone: tzinfo) -> int | None:
    """The zone's offset in ms. None if the clocks change near these days, or if they are many."""
    if last_day - first_day > _MAX_STEADY_DAYS:
        return None
    offsets = {utc_offset(day * DAY, zone) for day in range(first_day - 1, last_day + 3)}
    return offsets.pop() if len(offsets) == 1 else None


def utc_offset(wall: int, zone: tzinfo, fold: int = 0) -> int:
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
