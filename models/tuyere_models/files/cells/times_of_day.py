"""Reads a cell as a time of day: text, a bare number, or one of Excel's times."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import Any

from tuyere_models.core.times import DAY, HOUR, MINUTE, SECOND, UNREADABLE, milliseconds

_AM = r"a\.? ?m\.?|上午|凌晨|早上|午前|오전|vorm\.|öö|sa|π\.?μ\.?|ص"
_PM = r"p\.? ?m\.?|中午|下午|晚上|午後|오후|nachm\.|ös|ch|μ\.?μ\.?|م"
_HALF = rf"(?:({_AM})|({_PM}))?"
_HOUR = r"(\d\d?)(?:[:时時点시h] ?|\.(?=\d\d(?:\.\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?$)|(?= ?[ap]m$))"
# dateutil reads no 24:00 and no such halves of the day, turns UTC+8 round, and is ten times slower.
_CLOCK = re.compile(
    rf"{_HALF} ?{_HOUR}(?:(\d\d?)[分분]?(?:[:. ]?(\d\d?(?:[.,]\d+)?)[秒초]?)?)?(?: ?uhr)? ?{_HALF}"
    r" ?(z|utc|gmt)? ?(?:([+-]\d\d?):?(\d\d)?)?"
)
CLOCK_START = re.compile(rf"(?:{_AM}|{_PM})? ?(?<![\d.]){_HOUR}")
# 8 or 8.30, but not 8.50, which may be half past; 830; and Excel's fraction of a day.
_CLOCK_NUMBERS = (r"(\d\d?)(?:\.(00|15|30|45))?", r"(\d{0,2}?)(\d\d?)", r"[01](?:\.\d+)?")


def plain_text(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell[:200]).strip().lower()


@lru_cache(maxsize=4096)
def clock_of(text: str) -> tuple[int, bool]:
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


def time_of_day(cell: Any) -> tuple[int, bool]:
    """As `clock_of`, also for Excel's cells, in which 24:00 is a duration or its first day."""
    if isinstance(cell, str):
        # With points and no date before it, it is as likely a number or a date.
        return clock_of("" if re.match(r"\d+\.", text := plain_text(cell)) else text)
    if isinstance(cell, time):
        cell = datetime.combine(date.min, cell) - datetime.min
    elif isinstance(cell, date) and cell.year in (1899, 1900, 1904):
        zero = datetime(1904, 1, 1) if cell.year == 1904 else datetime(1899, 12, 31)
        cell = timedelta(milliseconds=wall_time(cell) - wall_time(zero))
    if isinstance(cell, timedelta) and timedelta() <= cell < timedelta(days=2):
        return round(cell.total_seconds() * SECOND), True
    return UNREADABLE, False


def wall_time(day: date) -> int:
    return milliseconds(day if isinstance(day, datetime) else datetime.combine(day, time()))


def is_clock(cell: Any) -> bool:
    """Whether the cell is a time of day and no more."""
    return time_of_day(cell)[0] != UNREADABLE


def numbered_clock(cells: Sequence[Any]) -> str | None:
    """The spelling in which the cells give times of day as bare numbers, if they all fit one."""
    for spelling in _CLOCK_NUMBERS if cells else ():
        if all(from_clock_number(cell, spelling)[0] != UNREADABLE for cell in cells):
            return spelling
    return None


def from_clock_number(cell: Any, spelling: str) -> tuple[int, bool]:
    text = (f"{cell:.10g}" if isinstance(cell, float) else str(cell)).strip().replace(",", ".")
    if not (found := re.fullmatch(spelling, text)):
        return time_of_day(cell)
    if not found.groups():
        return round(float(text) * DAY / SECOND) * SECOND, True
    return clock_of(f"{found[1] or 0}:{found[2] or 0}")
