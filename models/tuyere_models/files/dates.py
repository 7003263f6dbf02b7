"""Reads cells as times, in the formats that spreadsheets and historians use."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cache, lru_cache
from typing import Any

import numpy as np
from babel import Locale
from dateutil.parser import parser, parserinfo

from tuyere_models.core.arrays import Mask, Times
from tuyere_models.core.times import DAY, HOUR, MINUTE, SECOND, milliseconds

UNREADABLE = np.iinfo(np.int64).min

# Of the names of months and weekdays. Others write them with numbers.
_LANGUAGES = ("en", "de", "fr", "es", "pt", "it", "nl", "sv", "pl", "cs", "tr", "id", "ru", "uk")
_FILLERS = ("t", "de", "г", "年", "月", "日", "년", "월", "일")
_AM = r"a\.? ?m\.?|上午|凌晨|早上|午前|오전|vorm\.|öö|sa|π\.?μ\.?|ص"
_PM = r"p\.? ?m\.?|中午|下午|晚上|午後|오후|nachm\.|ös|ch|μ\.?μ\.?|م"
_HALF = rf"(?:({_AM})|({_PM}))?"
_HOUR = r"(\d\d?)(?:[:时時点시h] ?|\.(?=\d\d(?:\.\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?$)|(?= ?[ap]m$))"
# dateutil reads no 24:00 and no such halves of the day, turns UTC+8 round, and is ten times slower.
_CLOCK = re.compile(
    rf"{_HALF} ?{_HOUR}(?:(\d\d?)[分분]?(?:[:. ]?(\d\d?(?:[.,]\d+)?)[秒초]?)?)?(?: ?uhr)? ?{_HALF}"
    r" ?(z|utc|gmt)? ?(?:([+-]\d\d?):?(\d\d)?)?"
)
_CLOCK_START = re.compile(rf"(?:{_AM}|{_PM})? ?(?<![\d.]){_HOUR}")
_DAY_IN_TEXT = re.compile(
    r"(?<!\w[.:])(?<!\d)(?:\d{1,4} ?[-/._年년] ?(?:\d\d?|[a-z]{3}) ?[-/._月월] ?\d{1,4}"
    r"|\d\d?\S{0,2} (?:de )?[^\W\d]{3,12}[.,]? (?:de )?\d{4}|\b[a-z]{3,9}\.? \d\d?\w{0,2},? \d{4})"
    r"(?![\d:])"
)
_CLEAR_ORDER = re.compile(
    r"^\s*\d{4}|[^\W\d_]{3}[-/., ]+\d+[-/., ]+\d+\b(?!:)|\d\W*[^\W\d_]{3,}\W+\d"
)
# 8 or 8.30, but not 8.50, which may be half past; 830; and Excel's fraction of a day.
_CLOCK_NUMBERS = (r"(\d\d?)(?:\.(00|15|30|45))?", r"(\d{0,2}?)(\d\d?)", r"[01](?:\.\d+)?")
_ISO = re.compile(
    r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?)(Z|[+-]\d\d:\d\d)?", re.ASCII
)
_AS_ZEROS = bytes.maketrans(b"123456789", b"000000000")
# numpy crashes the process on a day that does not exist, if it converts over 500 cells at once.
_MAX_AT_ONCE = 400
_ORDINAL_1970 = date(1970, 1, 1).toordinal()
_EXCEL_1970 = 25_569  # Excel's number for 1970-01-01
_DAYS_TO_1904 = 1462  # from the start of Excel's usual count


class AmbiguousDateError(ValueError):
    """Raised with a cell such as 01/02/2024, when nothing says which number is the day."""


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


@cache
def _parser(languages: tuple[str, ...]) -> parser:
    """dateutil's parser, taught the months and weekdays of these languages."""
    months, weekdays = defaultdict(set), set()
    for locale in map(Locale, languages):
        for context in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
                for number, name in locale.months[context][width].items():
                    months[number].add(name.lower().rstrip("."))
                weekdays |= {
                    name.lower().rstrip(".") for name in locale.days[context][width].values()
                }

    class Words(parserinfo):
        MONTHS = [(*parserinfo.MONTHS[n], *months[n + 1]) for n in range(12)]  # noqa: RUF012
        JUMP = [*parserinfo.JUMP, *_FILLERS, *weekdays.difference(*months.values())]  # noqa: RUF012

    return parser(Words())


@lru_cache(maxsize=4096)
def _days(text: str, has_clock: bool = False) -> dict[str, date]:
    """The day that the text names, in each order in which it names one."""
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)(?:[t_]|$)", r"\1 \2 \3", text) if has_clock else text
    if re.search(r"[^\w\s./,-]|\d,\d+,\d|[^\W\d],\d", text):  # a time, a number or a row
        return {}
    parts = re.findall(r"\d+|[^\W\d_]+", text)
    numbers = [part for part in parts if part.isdecimal()]
    if len(numbers) not in (2, 3) or len(parts) < 3 or not {2, 4} & set(map(len, numbers)):
        return {}
    if len(numbers[0]) == 4 or re.search("[年년]", text):
        orders = ["ymd"]
    elif len(numbers) == 2 or re.search(r"\d\. ?\d+\. ?\d{4}", text):
        orders = ["dmy"]
    else:
        orders = ["dmy", "mdy", "ymd"]
    has_words = any(len(part) > 1 and not part.isdecimal() for part in parts)
    days = {}
    for order in orders:
        with suppress(ValueError, OverflowError):
            day = _parser(_LANGUAGES if has_words else ()).parse(
                " ".join(parts), datetime.min, dayfirst=order == "dmy", yearfirst=order == "ymd"
            )
            # dateutil takes another order if this one does not fit, and makes up what is missing.
            written = dict(
                zip(order if numbers[2:] else order.replace("m", ""), numbers, strict=True)
            )
            is_whole = len(written["y"]) in (2, 4) and 1 < day.year < 9000 and day.time() == time()
            if (
                is_whole
                and day.day == int(written["d"])
                and day.year % 100 == int(written["y"]) % 100
            ):
                days[order] = day.date()
    return days


def _plain(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell[:200]).strip().lower()


def _split(cell: str) -> tuple[dict[str, date], str]:
    """The days that the cell may name, and its time of day."""
    text = _plain(cell)
    if text[-5:-4] == " ":  # C's asctime writes the year last
        text = re.sub(r"(\d\d?:\d\d:\d\d) (\d{4})$", r"\2 \1", text)
    # In 17.03.24 the last two numbers are no time of day.
    found = _CLOCK_START.search(text, 5)
    days = _days(text[: found.start()].rstrip(), True) if found else {}
    return (days, text[found.start() :].strip()) if found and days else (_days(text), "0:00")


@lru_cache(maxsize=4096)
def _clock(text: str) -> tuple[int, bool]:
    """The time since midnight or UNREADABLE, and whether it is on the local wall clock."""
    if not (found := _CLOCK.fullmatch(text)):
        return UNREADABLE, False
    am, pm, hours, minutes, seconds, am_after, pm_after, utc, ahead, minutes_ahead = found.groups()
    hour, minute = int(hours), int(minutes or 0)
    if hour > 24 or minute > 59 or abs(int(ahead or 0)) > 14:
        return UNREADABLE, False
    if am or pm or am_after or pm_after:
        hour = hour % 12 + 12 * bool(pm or pm_after)
    if ahead:
        hour, minute = hour - int(ahead), minute - int(ahead[0] + (minutes_ahead or "0"))
    microseconds = round(float(seconds.replace(",", ".")) * 1e6) if seconds else 0
    return hour * HOUR + minute * MINUTE + microseconds // 1000, not (utc or ahead)


def _time_of_day(cell: Any) -> tuple[int, bool]:
    """As `_clock`, also for Excel's cells, in which 24:00 is a duration or its first day."""
    if isinstance(cell, str):
        # With points and no date before it, it is as likely a number or a date.
        return _clock("" if re.match(r"\d+\.", text := _plain(cell)) else text)
    if isinstance(cell, time):
        cell = datetime.combine(date.min, cell) - datetime.min
    elif isinstance(cell, date) and cell.year in (1899, 1900, 1904):
        zero = datetime(1904, 1, 1) if cell.year == 1904 else datetime(1899, 12, 31)
        cell = timedelta(milliseconds=_wall(cell) - _wall(zero))
    if isinstance(cell, timedelta) and timedelta() <= cell < timedelta(days=2):
        return round(cell.total_seconds() * SECOND), True
    return UNREADABLE, False


def _wall(day: date) -> int:
    return milliseconds(day if isinstance(day, datetime) else datetime.combine(day, time()))


def is_date(cell: Any) -> bool:
    if not isinstance(cell, str):
        return isinstance(cell, date) and not is_clock(cell)
    if len(cell) < 6 or cell.replace(".", "", 1).isdecimal():  # most cells are plain numbers
        return False
    days, clock = _split(cell)
    return bool(days) and _clock(clock)[0] != UNREADABLE


def is_clock(cell: Any) -> bool:
    """Whether the cell is a time of day and no more."""
    return _time_of_day(cell)[0] != UNREADABLE


def dates_in(text: str) -> list[tuple[str, str]]:
    """Each date in a line such as a title, with the words before it."""
    text = _plain(text)
    return [(f[0], text[: f.start()]) for f in _DAY_IN_TEXT.finditer(text) if _days(f[0])]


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
    return _read_each(cells, lambda cell: _time(cell, form))


def numbered_clock(cells: Sequence[Any]) -> str | None:
    """The spelling in which the cells give times of day as bare numbers, if they all fit one."""
    for spelling in _CLOCK_NUMBERS if cells else ():
        if all(_from_clock_number(cell, spelling)[0] != UNREADABLE for cell in cells):
            return spelling
    return None


def _from_clock_number(cell: Any, spelling: str) -> tuple[int, bool]:
    text = (f"{cell:.10g}" if isinstance(cell, float) else str(cell)).strip().replace(",", ".")
    if not (found := re.fullmatch(spelling, text)):
        return _time_of_day(cell)
    if not found.groups():
        return round(float(text) * DAY / SECOND) * SECOND, True
    return _clock(f"{found[1] or 0}:{found[2] or 0}")


def read_clocks(cells: Sequence[Any], numbers: str | None = None) -> tuple[Times, Mask]:
    """As `read_dates`, for times of day. `numbers` is from `numbered_clock`."""
    if numbers:
        return _read_each(cells, lambda cell: _from_clock_number(cell, numbers))
    as_iso = cells and _read_iso([f"1970-01-01 {cell}" for cell in cells])
    return as_iso or _read_each(cells, _time_of_day)


def _read_each(cells: Sequence[Any], read: Callable[[Any], tuple[int, bool]]) -> tuple[Times, Mask]:
    positions = {cell: n for n, cell in enumerate(dict.fromkeys(cells))}
    distinct = np.array(list(map(read, positions)), np.int64).reshape(len(positions), 2)
    rows = np.fromiter(map(positions.__getitem__, cells), np.intp, len(cells))
    return distinct[rows, 0], distinct[rows, 1].astype(bool)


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
    if isinstance(cell, date):
        return (
            (UNREADABLE, False) if is_clock(cell) else (_wall(cell), not getattr(cell, "tzinfo", 0))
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
    days, clock = _split(cell)
    day = days.get(form.order or "")
    # A cell that fits only an order other than its column's is a typing error.
    # The exception is a cell whose own order is clear.
    if not day and len(set(days.values())) == 1 and (not form.order or _CLEAR_ORDER.search(cell)):
        day = next(iter(days.values()))
    since_midnight, local = _clock(clock)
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
