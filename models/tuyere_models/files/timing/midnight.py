"""Gives rows their day where it depends on other rows: a date written once, or kept past 24:00."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from tuyere_models.core.arrays import Ints, Mask, Times, is_first
from tuyere_models.core.times import DAY, EARLIEST, HOUR, UNREADABLE, iso
from tuyere_models.files.cells.dates import read_clocks, read_dates
from tuyere_models.files.timing.timelines import Columns, Timeline, title_dates

_HALF_DAY = DAY // 2


class AmbiguousDayError(ValueError):
    """Raised where rows pass midnight, and either side of it may have the written date."""


class _Rows(NamedTuple):
    """Each array has shape (rows,)."""

    wall: Times
    local: Mask
    day: Ints  # the date as written, in days since 1970
    is_inherited: Mask  # whether that is written above the row
    series: Ints  # stands for a long table's tag


def _crosses_midnight(wall: Times) -> bool:
    """Whether the times jump against their direction by half a day or more, within one date."""
    steps = np.diff(wall)
    jumps = np.flatnonzero(np.abs(steps) >= _HALF_DAY)
    # 24:00 is written under the date that it ends.
    earlier, later = np.sort([wall[jumps], wall[jumps + 1]], axis=0)
    jumps = jumps[earlier // DAY == (later - 1) // DAY]
    return bool(len(jumps)) and bool((steps[jumps] < 0).any() or np.sign(steps).sum() <= 0)


class WallTimes:
    """Reads one table's times a chunk at a time, and all at once where one depends on another."""

    def __init__(
        self,
        tag_columns: Mapping[Timeline, int | None],
        sample: Columns,
        chunks: Iterable[Columns],
        note: Callable[[str], None],
    ) -> None:
        """`chunks` are all of the table's rows, and are gone through only if they are needed."""
        self._tag_columns, self._sample, self._chunks, self._note = (
            tag_columns,
            sample,
            chunks,
            note,
        )
        self._last: dict[Timeline, Times] = {}
        self._all: dict[Timeline, tuple[Times, Mask]] = {}

    def peek(self, timeline: Timeline, columns: Columns, start: int) -> tuple[Times, Mask]:
        """As `read_dates`, for the rows from `start` on. It may miss a midnight."""
        if not self._all:
            rows = _read(timeline, columns, UNREADABLE)[0]
            if not rows.is_inherited.any():
                return rows.wall, rows.local
            self._read_all()
        wall, local = (each[start : start + len(columns[0])] for each in self._all[timeline])
        return wall.astype(np.int64), local.astype(bool)

    def read(self, timeline: Timeline, columns: Columns, start: int) -> tuple[Times, Mask]:
        """As `peek`, but exact. No chunk may be skipped."""
        wall, local = self.peek(timeline, columns, start)
        if self._all or not local.any():
            return wall, local
        seen = np.concatenate([self._last.get(timeline, wall[:0]), wall[local]])
        self._last[timeline] = seen[-1:].copy()
        # With the newest row first, the rows past midnight come before the sign of it.
        is_short = not start and np.ptp(seen) < 3 * DAY
        if _crosses_midnight(seen) or (is_short and self._is_newest_first(timeline)):
            self._read_all()
            return self.peek(timeline, columns, start)
        return wall, local

    def _is_newest_first(self, timeline: Timeline) -> bool:
        wall = _read(timeline, self._sample, UNREADABLE)[0].wall
        return bool(np.sign(np.diff(wall[wall >= EARLIEST])).sum() < 0 or _crosses_midnight(wall))

    def _read_all(self) -> None:
        read: dict[Timeline, list[_Rows]] = {timeline: [] for timeline in self._tag_columns}
        days = {timeline: timeline.first_day for timeline in read}
        for columns in self._chunks:
            for timeline, tag_column in self._tag_columns.items():
                rows, days[timeline] = _read(timeline, columns, days[timeline])
                if tag_column is not None:
                    hashes = np.fromiter(map(hash, columns[tag_column]), np.int64, len(rows.wall))
                    rows = rows._replace(series=hashes)
                read[timeline].append(rows)
        for timeline in self._tag_columns:
            rows = _Rows(*map(np.concatenate, zip(*read.pop(timeline), strict=True)))
            usable = np.flatnonzero(rows.local & (rows.wall >= EARLIEST))
            usable = usable[np.argsort(rows.series[usable], kind="stable")]
            for own in np.split(usable, np.flatnonzero(np.diff(rows.series[usable])) + 1):
                if len(own) > 1 and np.abs(np.diff(wall := rows.wall[own])).max() >= _HALF_DAY:
                    rows.wall[own] = _rolled(
                        wall, rows.day[own], rows.is_inherited[own], self._note
                    )
            self._all[timeline] = rows.wall, rows.local


def _read(timeline: Timeline, columns: Columns, day_before: int) -> tuple[_Rows, int]:
    """The rows' times by the dates in or above them, and the date that stands after the last."""
    cells = columns[timeline.column]
    stamp, local = read_dates(cells, timeline.form)
    wall, inherits, written = stamp, np.zeros(len(cells), bool), stamp
    if timeline.clock_column is not None:
        clock, is_local = read_clocks(columns[timeline.clock_column], timeline.clock_numbers)
        has_clock, written = clock != UNREADABLE, stamp.copy()
        # A cell with digits that cannot be read is a mistyped date, which the next rows share.
        for n in np.flatnonzero(stamp == UNREADABLE).tolist():
            if timeline.clock_column != timeline.column:
                inherits[n] = not any(map(str.isdigit, str(cells[n])))
            elif has_clock[n] or not (titled := title_dates([each[n] for each in columns])):
                inherits[n] = True
            else:
                written[n] = read_dates(titled[:1], timeline.form)[0][0]
        above = np.maximum.accumulate(np.where(inherits, -1, np.arange(len(cells))))
        written = np.where(above < 0, day_before, written[above])
        inherits &= has_clock
        is_dated = has_clock & (written != UNREADABLE)
        joined = written // DAY * DAY + clock
        if timeline.is_near:  # sampled before midnight, and typed in after it
            joined -= (joined - written + _HALF_DAY) // DAY * DAY
        alone = stamp if timeline.clock_column == timeline.column else UNREADABLE
        wall, local = np.where(is_dated, joined, alone), np.where(is_dated, is_local, local)
    day = ((wall if timeline.is_near else written).clip(0) // DAY).astype(np.int32)
    for n in np.flatnonzero(stamp % DAY == 0).tolist() if timeline.clock_column is None else ():
        day[n] -= "24:00" in str(cells[n])
    return _Rows(wall, local, day, inherits, np.zeros(len(cells), np.int8)), written.item(-1)


def _rolled(wall: Times, day: Ints, is_inherited: Mask, note: Callable[[str], None]) -> Times:
    """One series' times, with a day added to those that follow midnight under the old date.

    That is done only where it puts the rows in order: rows in no order are taken as written.
    """
    # Two rows are too few to show that the newest is first.
    if (np.diff(wall) <= 0).all() and len(np.unique(wall)) > 2:
        return wall
    turns = np.sign((np.diff(wall) + _HALF_DAY - 1) % DAY - _HALF_DAY + 1).sum()
    is_newest_first = (np.sign(np.diff(day)).sum() or turns) < 0
    order = slice(None, None, -1 if is_newest_first else 1)
    times, day, is_inherited = wall[order], day[order], is_inherited[order]
    is_new = is_first(day)  # of the rows under one date
    falls = np.append(False, np.diff(times) <= -_HALF_DAY) & ~is_new
    if not falls.any():
        return wall
    firsts, run = np.flatnonzero(is_new), np.cumsum(is_new) - 1
    lasts = np.append(firsts[1:], len(times)) - 1
    laps = np.cumsum(falls)
    laps -= laps[firsts][run]
    rolled = times + DAY * laps
    # A date in every row covers a day at most. If it seems to cover more, its rows come twice.
    is_once = np.logical_or.reduceat(is_inherited, firsts)
    fits = is_once | (rolled[lasts] - rolled[firsts] <= DAY)
    rolled, falls = np.where(fits[run], rolled, times), falls & fits[run]
    # Within a date, going back an hour is the change of the clocks.
    setbacks = np.count_nonzero(np.diff(rolled) < np.where(is_new[1:], 0, -HOUR))
    crossing = np.flatnonzero(fits & ~is_once & (laps[lasts] > 0))
    if setbacks >= np.count_nonzero(falls) or (
        not is_once.any()
        and (len(np.unique(times)) < 3 or _are_calendar_days(times, falls, firsts, lasts, crossing))
    ):
        note("some times run backwards within one date; they were taken as written")
        return wall
    for last in lasts[crossing[times[lasts[crossing]] % DAY > _HALF_DAY]][:1]:
        raise AmbiguousDayError(
            f"the rows of {iso(times[last])[:10]} run past midnight into the afternoon, so that "
            "date may be of their start or of their end: give each row its calendar date"
        )
    # The rows may begin after midnight, under the date of the evening before.
    end, day_ends = lasts[0], times[lasts[crossing]] % DAY
    is_early = not laps[end] and times[end] % DAY <= day_ends.max(initial=-1)
    if is_early and times[end] + DAY <= rolled[end + 1]:
        rolled[: end + 1] += DAY
    note("times run past midnight under one date; those after it were put on the next day")
    return rolled[order]


def _are_calendar_days(
    times: Times, falls: Mask, firsts: Ints, lasts: Ints, crossing: Ints
) -> bool:
    """Whether as many dates begin with the small hours as end with them, which were typed late.

    `firsts` and `lasts` are each date's rows, and `crossing` the dates that seem to pass midnight.
    """
    begins, ends = times[firsts] % DAY, times[lasts] % DAY
    day_end = ends[crossing].max()
    # A production day may begin at the very time at which the one before it ends.
    is_early = (begins < day_end) | (begins <= (times[falls] % DAY).max())
    is_calendar = is_early & (begins < begins[crossing].min()) & (ends > day_end)
    return bool(np.count_nonzero(is_calendar) >= len(crossing))
