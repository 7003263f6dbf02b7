"""Reads cells as times, in the formats that spreadsheets and historians use."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone
from functools import lru_cache
from typing import Any

import numpy as np

from tuyere_models.core.arrays import Mask, Times
from tuyere_models.core.times import DAY, SECOND, milliseconds

UNREADABLE = np.iinfo(np.int64).min

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_PART = r"(\d{1,4}|[a-z]{3,9})"
_DAY = re.compile(rf"{_PART}([-/. 年] ?){_PART}[-/. ,月]{{1,2}}(\d{{1,4}})日?(?![\d:])[ t,_]*")
_CLOCK = re.compile(
    r"(上午|下午)? ?(\d\d?)[:时](\d\d?)分?(?::?(\d\d?(?:[.,]\d+)?)秒?)? ?(am|pm)?"
    r" ?(z|utc|gmt)? ?(?:([+-]\d\d):?(\d\d)?)?"
)
_CLEAR_ORDER = re.compile(r"^\s*\d{4}|[A-Za-z]{3}[-/., ]+\d")  # the year first, or a month's name
_ISO = re.compile(
    r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?)(Z|[+-]\d\d:\d\d)?", re.ASCII
)
_AS_ZEROS = bytes.maketrans(b"123456789", b"000000000")
# numpy crashes the process on a day that does not exist, if it converts over 500 cells at once.
_MAX_AT_ONCE = 400
_EXCEL_1970 = 25_569  # Excel's number for 1970-01-01


class AmbiguousDateError(ValueError):
    """Raised with a cell such as 01/02/2024, when nothing says which number is the day."""


@dataclass(frozen=True)
class DateFormat:
    order: str | None = None  # "dmy", "mdy" or "ymd", for cells that fit more than one order
    pattern: str | None = None  # the plant file's time_format
    numbers: bool = False  # whether a bare number is a time

    @classmethod
    @lru_cache(64)
    def of_pattern(cls, pattern: str | None, numbers: bool = False) -> "DateFormat":
        letters = re.findall("%([dmbByY])", pattern or "")
        return cls("".join(letters).lower().replace("b", "m") or None, pattern, numbers)


@lru_cache(maxsize=4096)
def _days(first: str, separator: str, second: str, third: str) -> dict[str, date]:
    """The day that the three parts name, in each order in which they name one."""
    if first.isalpha():
        orders = ["mdy"]
    elif len(first) == 4 or separator == "年":
        orders = ["ymd"]
    elif second.isalpha() or (separator[0] == "." and len(third) == 4):
        orders = ["dmy"]
    else:
        orders = ["dmy", "mdy", "ymd"]
    days = {}
    for order in orders:
        day, month, year = ((first, second, third)[order.index(part)] for part in "dmy")
        with suppress(ValueError):
            number = _MONTHS.index(month[:3]) + 1 if month.isalpha() else int(month)
            if len(year) in (2, 4):
                century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
                days[order] = date(century + int(year), number, int(day))
    return days


def _split(cell: str) -> tuple[dict[str, date], str]:
    """The days that the cell may name, and the text that follows."""
    text = unicodedata.normalize("NFKC", cell[:80]).strip().lower()
    found = _DAY.match(text)
    return (_days(*found.groups()), text[found.end() :]) if found else ({}, text)


def _at_clock(day: date, clock: str) -> datetime | None:
    found = _CLOCK.fullmatch(clock or "0:00")
    if not found:
        return None
    before, hour, minute, second, after, utc, hours, minutes = found.groups()
    if int(hour) > 24 or int(minute) > 59 or abs(int(hours or 0)) > 14 or day.year > 9000:
        return None
    half = before or after
    since_midnight = timedelta(
        hours=int(hour) % 12 + 12 * (half in ("pm", "下午")) if half else int(hour),
        minutes=int(minute),
        seconds=float((second or "0").replace(",", ".")),
    )
    zone = UTC if utc else None
    if hours:
        zone = timezone(timedelta(hours=int(hours), minutes=int(hours[0] + (minutes or "0"))))
    return datetime.combine(day, time(), zone) + since_midnight


def is_date(cell: Any) -> bool:
    if not isinstance(cell, str):
        return isinstance(cell, date)
    days, clock = _split(cell)
    return any(_at_clock(day, clock) for day in days.values())


def is_clock(cell: Any) -> bool:
    """Whether the cell is a time of day and no more."""
    if not isinstance(cell, str):
        return isinstance(cell, time)
    return bool(_CLOCK.fullmatch(cell.strip().lower()))


def date_order(cells: Iterable[Any]) -> str | None:
    """The one order that fits a column's cells. It stops reading as soon as that is clear."""
    possible, ambiguous = {"dmy", "mdy", "ymd"}, None
    for cell in cells:
        days = _split(cell)[0] if isinstance(cell, str) else {}
        if not possible & days.keys() or _CLEAR_ORDER.search(cell):
            continue
        possible &= days.keys()
        if len(possible) == 1:
            return possible.pop()
        if ambiguous is None and len(set(days.values())) > 1:
            ambiguous = cell
    if ambiguous is not None:
        raise AmbiguousDateError(ambiguous)
    return None


def read_dates(cells: Sequence[Any], form: DateFormat) -> tuple[Times, Mask]:
    """Each cell's time or UNREADABLE, and which of them are on the local wall clock."""
    if len(cells) > 1 and not form.pattern and (read_at_once := _read_iso(cells)):
        return read_at_once
    distinct = {cell: _time(cell, form) for cell in set(cells)}
    read = np.array([distinct[cell] for cell in cells], np.int64).reshape(len(cells), 2)
    return read[:, 0], read[:, 1].astype(bool)


def _read_iso(cells: Sequence[Any]) -> tuple[Times, Mask] | None:
    """A fast path for ISO times. None for other cells."""
    if not (isinstance(cells[0], str) and _ISO.fullmatch(cells[0])):
        return None
    if read := _read_uniform_iso(cells):
        return read
    # Many programs leave out a fraction's last zeros, and an offset changes with the clocks.
    rows_by_kind = defaultdict(list)
    for row, cell in enumerate(cells):
        if not isinstance(cell, str):
            return None
        rows_by_kind[len(cell), cell[-6:] if cell[-6:-5] in "+-" else ""].append(row)
    times, local = np.empty(len(cells), np.int64), np.empty(len(cells), bool)
    for rows in rows_by_kind.values():
        if not (read := _read_uniform_iso([cells[row] for row in rows])):
            return None
        at = np.array(rows)
        times[at], local[at] = read
    return times, local


def _read_uniform_iso(cells: Sequence[Any]) -> tuple[Times, Mask] | None:
    """None unless the cells are ISO times that differ only in their digits."""
    if not (found := _ISO.fullmatch(cells[0])):
        return None
    wall, zone, width = found[1], found[2] or "", len(cells[0]) + 1
    try:
        text = ("\n".join(cells) + "\n").encode()
        is_alike = text.translate(_AS_ZEROS) == text[:width].translate(_AS_ZEROS) * len(cells)
        if not is_alike:
            return None
        if len(zone) > 1:
            zones = np.ndarray(len(cells), f"S{len(zone)}", text, len(wall), width)
            if zones.tobytes() != zone.encode() * len(cells):
                return None
        walls = np.ndarray(len(cells), f"S{len(wall)}", text, strides=width)
        times = np.empty(len(cells), "datetime64[ms]")
        for first in range(0, len(cells), _MAX_AT_ONCE):
            times[first : first + _MAX_AT_ONCE] = walls[first : first + _MAX_AT_ONCE]
        ahead = datetime.fromisoformat(cells[0]).utcoffset() or timedelta()
    except (TypeError, ValueError):  # a cell that is no text, or a day that does not exist
        return None
    utc = times.view(np.int64) - SECOND * int(ahead.total_seconds())
    return utc, np.full(len(cells), not zone)


def _time(cell: Any, form: DateFormat) -> tuple[int, bool]:
    moment = _from_text(cell, form) if isinstance(cell, str) else cell
    if isinstance(moment, datetime):
        return milliseconds(moment), moment.tzinfo is None
    if isinstance(moment, date):
        return milliseconds(datetime.combine(moment, time())), True
    if form.numbers:
        with suppress(ValueError):
            return _from_number(float(str(cell).replace(",", ".")))
    return UNREADABLE, False


def _from_text(cell: str, form: DateFormat) -> datetime | None:
    if form.pattern:
        with suppress(ValueError, re.error):
            return datetime.strptime(cell.strip(), form.pattern)
    if cell[4:5] == "-" or cell[8:9] == "T":
        try:
            return datetime.fromisoformat(cell)
        except ValueError:
            pass
    days, clock = _split(cell)
    day = days.get(form.order or "")
    # A cell that fits only an order other than its column's is a typing error.
    # The exception is a cell whose own order is clear.
    if len(set(days.values())) == 1 and (not form.order or _CLEAR_ORDER.search(cell)):
        day = next(iter(days.values()))
    return _at_clock(day, clock) if day else None


def _from_number(number: float) -> tuple[int, bool]:
    """The number's size says what it counts: the ranges do not overlap from 1981 to 2100."""
    if 2e10 < number < 8e10:  # WinCC's Time_ms
        number /= 1e6
    if 2e4 < number < 8e4:  # an Excel day number, which is seldom saved to more than a second
        return round((number - _EXCEL_1970) * DAY / SECOND) * SECOND, True
    if 3e8 < number < 5e9:  # Unix seconds
        return round(number * SECOND), False
    if 3e11 < number < 5e12:  # Unix milliseconds
        return round(number), False
    digits = f"{number:.0f}"
    pattern = {8: "%Y%m%d", 14: "%Y%m%d%H%M%S"}.get(len(digits))
    return (
        (milliseconds(datetime.strptime(digits, pattern)), True) if pattern else (UNREADABLE, False)
    )
