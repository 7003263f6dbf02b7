"""Finds the day in a text with dateutil, and the order of day and month in a column."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time
from functools import cache, lru_cache
from typing import Any

from babel import Locale
from dateutil.parser import parser, parserinfo

from tuyere_models.files.cells.times_of_day import CLOCK_START, plain_text

# Of the names of months and weekdays. Others write them with numbers.
_LANGUAGES = ("en", "de", "fr", "es", "pt", "it", "nl", "sv", "pl", "cs", "tr", "id", "ru", "uk")
_FILLERS = ("t", "de", "г", "年", "月", "日", "년", "월", "일")
_DAY_IN_TEXT = re.compile(
    r"(?<!\w[.:])(?<!\d)(?:\d{1,4} ?[-/._年년] ?(?:\d\d?|[a-z]{3}) ?[-/._月월] ?\d{1,4}"
    r"|\d\d?\S{0,2} (?:de )?[^\W\d]{3,12}[.,]? (?:de )?\d{4}|\b[a-z]{3,9}\.? \d\d?\w{0,2},? \d{4})"
    r"(?![\d:])"
)
_CLEAR_ORDER = re.compile(
    r"^\s*\d{4}|[^\W\d_]{3}[-/., ]+\d+[-/., ]+\d+\b(?!:)|\d\W*[^\W\d_]{3,}\W+\d"
)


class AmbiguousDateError(ValueError):
    """Raised with a cell such as 01/02/2024, when nothing says which number is the day."""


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


def days_and_clock(cell: str) -> tuple[dict[str, date], str]:
    """The days that the cell may name, and its time of day."""
    text = plain_text(cell)
    if text[-5:-4] == " ":  # C's asctime writes the year last
        text = re.sub(r"(\d\d?:\d\d:\d\d) (\d{4})$", r"\2 \1", text)
    # In 17.03.24 the last two numbers are no time of day.
    found = CLOCK_START.search(text, 5)
    days = _days(text[: found.start()].rstrip(), True) if found else {}
    return (days, text[found.start() :].strip()) if found and days else (_days(text), "0:00")


def dates_in(text: str) -> list[tuple[str, str]]:
    """Each date in a line such as a title, with the words before it."""
    text = plain_text(text)
    return [(f[0], text[: f.start()]) for f in _DAY_IN_TEXT.finditer(text) if _days(f[0])]


def has_clear_order(cell: Any) -> bool:
    """Whether a date begins with its year or names its month, and so has only one order."""
    return not isinstance(cell, str) or bool(_CLEAR_ORDER.search(cell))


def date_order(cells: Iterable[Any]) -> str | None:
    """The one order that fits a column's cells. It stops reading as soon as that is clear."""
    possible, ambiguous = {"dmy", "mdy", "ymd"}, None
    for cell in cells:
        days = days_and_clock(cell)[0] if isinstance(cell, str) else {}
        if not possible & days.keys() or has_clear_order(cell):
            continue
        possible &= days.keys()
        if len(possible) == 1:
            return possible.pop()
        if ambiguous is None and len(set(days.values())) > 1:
            ambiguous = cell
    if ambiguous is not None:
        raise AmbiguousDateError(ambiguous)
    return None
