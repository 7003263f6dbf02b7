"""Which columns of a table say when, and the UTC time of each row."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, timedelta, timezone, tzinfo
from typing import Any

import numpy as np

from tuyere_models.core.arrays import Times
from tuyere_models.core.errors import InputError, quoted
from tuyere_models.core.times import DAY, EARLIEST, LATEST
from tuyere_models.files.clock_changes import meanings, to_utc
from tuyere_models.files.columns import TIME_NAMES, named, plain
from tuyere_models.files.dates import (
    UNREADABLE,
    AmbiguousDateError,
    Spelling,
    date_order,
    is_clock,
    is_date,
    read_dates,
)
from tuyere_models.plant.unit import Unit

Columns = Sequence[Sequence[Any]]

NO_TIME = "the time cannot be read"
_UNSET = "the time is before 1981, so the sender's clock was not set"
_AHEAD = "the time is more than five minutes ahead of the clock; check the unit's timezone"
_CHANGING = "the clocks change at this local time, so it needs its UTC offset"


def read_times(
    cells: Sequence[Any],
    spelling: Spelling,
    zone: tzinfo,
    latest: int,
    tags: Sequence[Any] | None = None,
) -> tuple[Times, dict[int, str]]:
    """The cells' UTC times, and for each position that has no usable one, why."""
    times, local = read_dates(cells, spelling)
    if not np.count_nonzero(local | (times < EARLIEST) | (times > latest)):
        return times, {}
    causes = dict.fromkeys(np.flatnonzero(times < EARLIEST).tolist(), _UNSET)
    causes |= dict.fromkeys(np.flatnonzero(times == UNREADABLE).tolist(), NO_TIME)
    rows = np.flatnonzero(local & (times >= EARLIEST) & (times < LATEST))
    if len(rows):
        times[rows] = to_utc(times[rows], zone, tags and [tags[row] for row in rows.tolist()])
        causes |= dict.fromkeys(rows[times[rows] == UNREADABLE].tolist(), _CHANGING)
    causes |= dict.fromkeys(np.flatnonzero(times > latest).tolist(), _AHEAD)
    return times, dict(sorted(causes.items()))


@dataclass(frozen=True)
class Stamps:
    column: int
    clock_column: int | None  # where the time of day has a column of its own
    spelling: Spelling
    zone: tzinfo
    days_only: bool  # whether the first rows give no time of day

    def cells(self, columns: Columns) -> Sequence[Any]:
        if self.clock_column is None:
            return columns[self.column]
        days = read_dates(columns[self.column], self.spelling)[0].tolist()
        dates = [
            cell if day == UNREADABLE else np.datetime64(day // DAY, "D")
            for day, cell in zip(days, columns[self.column], strict=True)
        ]
        clocks = (str(clock).strip() or "?" for clock in columns[self.clock_column])
        return [f"{day} {clock}" for day, clock in zip(dates, clocks, strict=True)]

    def in_repeated_hour(self, row: Sequence[Any]) -> bool:
        if len(row) <= max(self.column, self.clock_column or 0):
            return False
        wall, local = read_dates(self.cells([[cell] for cell in row]), self.spelling)
        if not (local[0] and EARLIEST <= wall[0] < LATEST):
            return False
        earlier, later = meanings(wall, self.zone)
        return bool(earlier[0] != later[0])


def find_stamps(
    names: Sequence[str], sample: Columns, column_cells: Callable[[int], Iterator[Any]], unit: Unit
) -> Stamps | None:
    """How a table is dated, from its first rows; None if it is not."""
    numbered = Spelling.of_pattern(unit.time_format, numbers=True)
    listed = [names.index(name) for name in unit.time_column if name in names]

    def holds_dates(column: int) -> bool:
        said = column in listed or plain(names[column]) in TIME_NAMES
        spelling = numbered if said else Spelling.of_pattern(unit.time_format)
        return _mostly(
            sample[column], lambda c: is_date(c) or read_dates([c], spelling)[0][0] != UNREADABLE
        )

    dated = [column for column in listed or range(len(names)) if holds_dates(column)]
    if not dated:
        said = listed[0] if listed else named(names, TIME_NAMES)
        if said is not None:
            first = next((cell for cell in sample[said] if str(cell).strip()), "")
            raise InputError(
                f"column {quoted(names[said])} holds no dates, but cells like {quoted(first)}: "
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

    spelling = numbered
    if not unit.time_format and not all(_is_plain(cell) for cell in sample[column]):
        try:
            spelling = Spelling(date_order(column_cells(column)), numbers=True)
        except AmbiguousDateError as error:
            # WinCC writes each time twice, once as a number.
            if (number := named(names, ["timems"])) is None:
                raise InputError(
                    f"in column {quoted(names[column])}, the date {quoted(error)} can be read in "
                    "more than one way: give the unit a `time_format` in the plant file, such as "
                    '"%d/%m/%Y %H:%M"'
                ) from None
            column = number
    days = read_dates(sample[column], spelling)[0]
    whole_days = not (days[days != UNREADABLE] % DAY).any()
    clock = _clock_column(names, sample, listed) if whole_days else None
    return Stamps(column, clock, spelling, _zone(names[column], unit), whole_days and clock is None)


def _zone(name: str, unit: Unit) -> tzinfo:
    """The unit's, unless the column's name gives another, as Time (UTC+8) does."""
    if found := re.search(r"(?:utc|gmt)_?([+-])_?(1[0-4]|0?\d)(?::?([0-5]\d))?", name):
        offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return timezone(offset if found[1] == "+" else -offset)
    # OPC UA's source time is UTC, whether or not the export says so.
    in_utc = re.search(r"utc\b|\butc|gmt", name) or plain(name).startswith("sourcetime")
    return UTC if in_utc else unit.zone


def _clock_column(names: Sequence[str], sample: Columns, listed: list[int]) -> int | None:
    clocks = [column for column in range(len(names)) if _mostly(sample[column], is_clock)]
    clocks = [column for column in clocks if column in listed] or clocks
    preferred = named([names[column] for column in clocks], TIME_NAMES)
    if len(clocks) > 1 and preferred is None:
        raise InputError(
            f"columns {quoted(names[clocks[0]])} and {quoted(names[clocks[1]])} both hold times of "
            "day: list the date's column and one of them as the unit's `time_column`"
        )
    return clocks[preferred or 0] if clocks else None


def _is_plain(cell: Any) -> bool:
    """Whether the cell raises no question of day and month."""
    return isinstance(cell, date) or not is_date(cell) or str(cell).strip()[:4].isdigit()


def _mostly(cells: Sequence[Any], test: Callable[[Any], bool]) -> bool:
    """Whether half of the first cells that have a digit pass. Units and totals have none."""
    tried = [cell for cell in cells[:30] if any(map(str.isdigit, str(cell)[:40]))]
    return bool(tried) and 2 * sum(map(test, tried)) >= len(tried)
