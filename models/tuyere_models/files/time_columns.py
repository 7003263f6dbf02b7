"""Finds a table's time columns, and converts their cells to UTC."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import Any

import numpy as np

from tuyere_models.core.arrays import Times, extremes
from tuyere_models.core.errors import InputError, quoted
from tuyere_models.core.times import DAY, EARLIEST, LATEST
from tuyere_models.files import dates
from tuyere_models.files.columns import TIME_NAMES, named, plain
from tuyere_models.files.dates import UNREADABLE, DateFormat, read_dates
from tuyere_models.plant.unit import Unit

Columns = Sequence[Sequence[Any]]

NO_TIME = "the time cannot be read"
_CLOCK_NOT_SET = "the time is before 1981, so the sender's clock was not set"
_IN_FUTURE = "the time is more than five minutes ahead of the clock; check the unit's timezone"
_CLOCKS_CHANGE = "the clocks change at this local time, so it needs its UTC offset"
_MAX_STEADY_DAYS = 30


def read_times(
    cells: Sequence[Any],
    form: DateFormat,
    zone: tzinfo,
    latest: int,
    tags: Sequence[Any] | None = None,
) -> tuple[Times, dict[int, str]]:
    """The cells' UTC times, and the cause for each position whose time cannot be used."""
    times, local = read_dates(cells, form)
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
        times[rows] = to_utc(times[rows], zone, tags and [tags[row] for row in rows.tolist()])
        causes |= dict.fromkeys(rows[times[rows] == UNREADABLE].tolist(), _CLOCKS_CHANGE)
    causes |= dict.fromkeys(np.flatnonzero(times > latest).tolist(), _IN_FUTURE)
    return times, dict(sorted(causes.items()))


@dataclass(frozen=True)
class TimeColumns:
    column: int
    clock_column: int | None  # where the time of day has a column of its own
    form: DateFormat
    zone: tzinfo
    days_only: bool  # whether the first rows give no time of day

    def cells(self, columns: Columns) -> Sequence[Any]:
        if self.clock_column is None:
            return columns[self.column]
        days = read_dates(columns[self.column], self.form)[0].tolist()
        written = [
            cell if day == UNREADABLE else np.datetime64(day // DAY, "D")
            for day, cell in zip(days, columns[self.column], strict=True)
        ]
        clocks = (str(clock).strip() or "?" for clock in columns[self.clock_column])
        return [f"{day} {clock}" for day, clock in zip(written, clocks, strict=True)]

    def in_repeated_hour(self, row: Sequence[Any]) -> bool:
        if len(row) <= max(self.column, self.clock_column or 0):
            return False
        wall, local = read_dates(self.cells([[cell] for cell in row]), self.form)
        if not (local[0] and EARLIEST <= wall[0] < LATEST):
            return False
        earlier, later = possible_utc_times(wall, self.zone)
        return bool(earlier[0] != later[0])


def find_time_columns(
    names: Sequence[str], sample: Columns, column_cells: Callable[[int], Iterator[Any]], unit: Unit
) -> TimeColumns | None:
    """The table's time columns, judged by its first rows. None if it has no dates."""
    numbered = DateFormat.of_pattern(unit.time_format, numbers=True)
    listed = [names.index(name) for name in unit.time_column if name in names]

    def holds_dates(column: int) -> bool:
        expected = column in listed or plain(names[column]) in TIME_NAMES
        form = numbered if expected else DateFormat.of_pattern(unit.time_format)
        return _mostly(
            sample[column], lambda c: dates.is_date(c) or read_dates([c], form)[0][0] != UNREADABLE
        )

    dated = [column for column in listed or range(len(names)) if holds_dates(column)]
    if not dated:
        expected = listed[0] if listed else named(names, TIME_NAMES)
        if expected is not None:
            first = next((cell for cell in sample[expected] if str(cell).strip()), "")
            raise InputError(
                f"column {quoted(names[expected])} holds no dates, but cells like {quoted(first)}: "
                "give the unit a `time_format` or a `time_column` in the plant file"
            )
        return None
    preferred = named([names[column] for column in dated], TIME_NAMES)
    if len(dated) > 1 and not listed and preferred is None:
        raise InputError(
            f"columns {quoted(names[dated[0]])} and {quoted(names[dated[1]])} both hold dates: "
            "name one as the unit's `time_column` in the plant file"
        )
    column = dated[0 if listed else preferred or 0]
    if not listed and names.count(names[column]) > 1:
        raise InputError(f"several columns are called {quoted(names[column])}: keep one")

    form = numbered
    if not unit.time_format and not all(_has_clear_order(cell) for cell in sample[column]):
        try:
            form = DateFormat(dates.date_order(column_cells(column)), numbers=True)
        except dates.AmbiguousDateError as error:
            # WinCC writes each time twice, once as a number.
            if (number := named(names, ["timems"])) is None:
                raise InputError(
                    f"in column {quoted(names[column])}, the date {quoted(error)} can be read in "
                    "more than one way: give the unit a `time_format` in the plant file, such as "
                    '"%d/%m/%Y %H:%M"'
                ) from None
            column = number
    days = read_dates(sample[column], form)[0]
    whole_days = not (days[days != UNREADABLE] % DAY).any()
    clock = _clock_column(names, sample, listed) if whole_days else None
    days_only = whole_days and clock is None
    return TimeColumns(column, clock, form, _zone(names[column], unit), days_only)


def _zone(name: str, unit: Unit) -> tzinfo:
    """The unit's time zone, unless the column's name gives another, as Time (UTC+8) does."""
    if found := re.search(r"(?:utc|gmt)_?([+-])_?(1[0-4]|0?\d)(?::?([0-5]\d))?", name):
        offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return timezone(offset if found[1] == "+" else -offset)
    # OPC UA's source time is UTC, whether or not the export says so.
    in_utc = re.search(r"utc\b|\butc|gmt", name) or plain(name).startswith("sourcetime")
    return UTC if in_utc else unit.zone


def _clock_column(names: Sequence[str], sample: Columns, listed: list[int]) -> int | None:
    clocks = [column for column in range(len(names)) if _mostly(sample[column], dates.is_clock)]
    clocks = [column for column in clocks if column in listed] or clocks
    preferred = named([names[column] for column in clocks], TIME_NAMES)
    if len(clocks) > 1 and preferred is None:
        raise InputError(
            f"columns {quoted(names[clocks[0]])} and {quoted(names[clocks[1]])} both hold times of "
            "day: list the date's column and one of them as the unit's `time_column`"
        )
    return clocks[preferred or 0] if clocks else None


def _has_clear_order(cell: Any) -> bool:
    """False if the day and month in the cell might be mixed up."""
    return isinstance(cell, date) or not dates.is_date(cell) or str(cell).strip()[:4].isdigit()


def _mostly(cells: Sequence[Any], test: Callable[[Any], bool]) -> bool:
    """Whether half of the first cells pass. Cells without a digit, such as "kPa", are skipped."""
    tried = [cell for cell in cells[:30] if any(map(str.isdigit, str(cell)[:40]))]
    return bool(tried) and 2 * sum(map(test, tried)) >= len(tried)


def possible_utc_times(wall: Times, zone: tzinfo) -> tuple[Times, Times]:
    """The earlier and later UTC time that each wall time can mean; UNREADABLE if it is skipped."""
    days, day_of = np.unique(wall // DAY, return_inverse=True)
    around = [[_utc_offset((day + n) * DAY, zone) for n in (-1, 2)] for day in days.tolist()]
    before, after = np.array(around, np.int64).reshape(-1, 2).T.take(day_of, axis=1)
    for row in np.flatnonzero(before != after).tolist():  # only near a change of the clocks
        before[row], after[row] = (_utc_offset(wall.item(row), zone, fold) for fold in (0, 1))
    skipped = before < after
    return np.where(skipped, UNREADABLE, wall - before), np.where(skipped, UNREADABLE, wall - after)


@lru_cache(256)
def _steady_offset(first_day: int, last_day: int, zone: tzinfo) -> int | None:
    """The zone's offset in ms. None if the clocks change near these days, or if they are many."""
    if last_day - first_day > _MAX_STEADY_DAYS:
        return None
    offsets = {_utc_offset(day * DAY, zone) for day in range(first_day - 1, last_day + 3)}
    return offsets.pop() if len(offsets) == 1 else None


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
