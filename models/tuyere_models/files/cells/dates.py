"""Reads cells as times, in the formats that spreadsheets and historians use."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache
from typing import Any

import numpy as np

from tuyere_models.core.arrays import Mask, Times
from tuyere_models.core.times import DAY, SECOND, UNREADABLE, milliseconds
from tuyere_models.files.cells.days import days_and_clock, has_clear_order
from tuyere_models.files.cells.iso_times import read_iso
from tuyere_models.files.cells.times_of_day import (
    clock_of,
    from_clock_number,
    is_clock,
    time_of_day,
    wall_time,
)

_ORDINAL_1970 = date(1970, 1, 1).toordinal()
_EXCEL_1970 = 25_569  # Excel's number for 1970-01-01
_DAYS_TO_1904 = 1462  # from the start of Excel's usual count


@dataclass(frozen=True)
class DateFormat:
    order: str | None = None  # "dmy", "mdy" or "ymd", for cells that fit more than one order
    pattern: str | None = None  # the plant file's time_format
    numbers: bool = False  # whether a bare number is a time
    from_1904: bool = False  # whether Excel's day numbers count from that year

    @classmethod
    @lru_cache(64)
    def of_pattern(cls, pattern: str | None, numbers: bool = False) -> "DateFormat":
        letters = re.findall("%([dmbByY])", pattern or "")
        return cls("".join(letters).lower().replace("b", "m") or None, pattern, numbers)


def is_date(cell: Any) -> bool:
    if not isinstance(cell, str):
        return isinstance(cell, date) and not is_clock(cell)
    if len(cell) < 6 or cell.replace(".", "", 1).isdecimal():  # most cells are plain numbers
        return False
    days, clock = days_and_clock(cell)
    return bool(days) and clock_of(clock)[0] != UNREADABLE


def read_dates(cells: Sequence[Any], form: DateFormat) -> tuple[Times, Mask]:
    """Each cell's time or UNREADABLE, and which of them are on the local wall clock."""
    if len(cells) > 1 and not form.pattern and (read_at_once := read_iso(cells)):
        return read_at_once
    return _read_each(cells, lambda cell: _time(cell, form))


def read_clocks(cells: Sequence[Any], numbers: str | None = None) -> tuple[Times, Mask]:
    """As `read_dates`, for times of day. `numbers` is from `numbered_clock`."""
    if numbers:
        return _read_each(cells, lambda cell: from_clock_number(cell, numbers))
    as_iso = cells and read_iso([f"1970-01-01 {cell}" for cell in cells])
    return as_iso or _read_each(cells, time_of_day)


def _read_each(cells: Sequence[Any], read: Callable[[Any], tuple[int, bool]]) -> tuple[Times, Mask]:
    positions = {cell: n for n, cell in enumerate(dict.fromkeys(cells))}
    distinct = np.array(list(map(read, positions)), np.int64).reshape(len(positions), 2)
    rows = np.fromiter(map(positions.__getitem__, cells), np.intp, len(cells))
    return distinct[rows, 0], distinct[rows, 1].astype(bool)


def _time(cell: Any, form: DateFormat) -> tuple[int, bool]:
    if isinstance(cell, date):
        return (
            (UNREADABLE, False)
            if is_clock(cell)
            else (wall_time(cell), not getattr(cell, "tzinfo", 0))
        )
    if isinstance(cell, str) and (read := _from_text(cell, form))[0] != UNREADABLE:
        return read
    if form.numbers:
        with suppress(ValueError):
            return _from_number(float(str(cell).replace(",", ".")), form)
    return UNREADABLE, False


def _from_text(cell: str, form: DateFormat) -> tuple[int, bool]:
    if form.pattern:
        with suppress(ValueError, re.error):
            moment = datetime.strptime(cell.strip(), form.pattern)
            return milliseconds(moment), not moment.tzinfo
    if cell[4:5] == "-" or cell[8:9] == "T":
        try:
            return milliseconds(moment := datetime.fromisoformat(cell)), not moment.tzinfo
        except ValueError:
            pass
    days, clock = days_and_clock(cell)
    day = days.get(form.order or "")
    # A cell that fits only an order other than its column's is a typing error.
    # The exception is a cell whose own order is clear.
    if not day and len(set(days.values())) == 1 and (not form.order or has_clear_order(cell)):
        day = next(iter(days.values()))
    since_midnight, local = clock_of(clock)
    if not day or since_midnight == UNREADABLE:
        return UNREADABLE, False
    return (day.toordinal() - _ORDINAL_1970) * DAY + since_midnight, local


def _from_number(number: float, form: DateFormat) -> tuple[int, bool]:
    """The number's size says what it counts: the ranges do not overlap from 1981 to 2100."""
    if 2e10 < number < 8e10:  # WinCC's Time_ms
        number /= 1e6
    if 2e4 < number < 8e4:  # an Excel day number, which is seldom saved to more than a second
        days = number - _EXCEL_1970 + _DAYS_TO_1904 * form.from_1904
        return round(days * DAY / SECOND) * SECOND, True
    for per_second in (1, 1e3, 1e6, 1e9):  # Unix time
        if 3e8 < number / per_second < 5e9:
            return round(number * SECOND / per_second), False
    digits = f"{number:.0f}"
    pattern = {8: "%Y%m%d", 14: "%Y%m%d%H%M%S"}.get(len(digits))
    return (
        (milliseconds(datetime.strptime(digits, pattern)), True) if pattern else (UNREADABLE, False)
    )
