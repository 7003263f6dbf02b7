"""Finds the columns that date a table's rows, and chooses among those that compete."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, timedelta, timezone, tzinfo
from itertools import islice, pairwise
from typing import Any

import numpy as np

from tuyere_models.core.arrays import Times
from tuyere_models.core.errors import InputError, quoted
from tuyere_models.core.times import DAY, HOUR, MINUTE
from tuyere_models.files import dates
from tuyere_models.files.columns import TIME_NAMES, cell_text, named, plain
from tuyere_models.files.dates import UNREADABLE, DateFormat, read_clocks, read_dates
from tuyere_models.files.headers import Header
from tuyere_models.files.numbers import is_reading
from tuyere_models.files.source import Row, Sheet
from tuyere_models.plant.unit import Unit

Columns = Sequence[Sequence[Any]]

_TIME_WORD = re.compile(r"(?<![a-z])(date|time|ts)(?![a-z])|stamp|epoch|unix|时间|時間|時刻|시간")
_SAMPLING = re.compile(
    r"sampl|source|measur|probe|entnahme|pr[ée]l[èe]v|muestr|amostr|coleta|preliev|campion|отбор"
    r"|[取采採][样樣取]|测量|채취"
)
_ENTRY = re.compile(
    r"entry|entered|submit|report|receiv|server|arriv|insert|creat|modif|updat|print|export|generat"
    r"|eingabe|erfass|gedruckt|druckdatum|erstell|saisi|imprim|impres|ввод|печат|录入|上传|报告|打印|导出|制表|入力"
    r"|印刷|입력|출력|^_st(art|op)$"
)
_HOUR_NAMES = ("hour", "hr", "stunde", "std", "час", "小时", "时", "時", "시", *TIME_NAMES)
_START = re.compile(r"start|begin|开始")
# Laboratory results are typed in up to this long after sampling.
_MAX_ENTRY_DELAY = 8 * HOUR


@dataclass(frozen=True)
class Timeline:
    column: int
    clock_column: int | None  # where the time of day has a column of its own, or the only one
    span: range  # the columns that it dates, and its own
    form: DateFormat
    zone: tzinfo
    days_only: bool = False  # whether the first rows give no time of day
    first_day: int = UNREADABLE  # from a title
    clock_numbers: str | None = None  # the spelling, if its times of day are bare numbers
    is_near: bool = False  # whether `column` has another time, within hours of the clock's

    def written(self, columns: Columns, row: int) -> str:
        own = dict.fromkeys(n for n in (self.column, self.clock_column) if n is not None)
        return " ".join(str(columns[column][row]) for column in own)


def title_dates(row: Row) -> list[str]:
    """The dates in a row of a title, other than that of its printing."""
    found = dates.dates_in(" ".join(filter(None, map(cell_text, row))))
    return [day for day, before in found if not _ENTRY.search(before[-16:].replace("report", ""))]


class TimelineFinder:
    """Judges a table's columns by their names and their first rows, which are `sample`."""

    def __init__(
        self, sheet: Sheet, header: Header, sample: Columns, unit: Unit, note: Callable[[str], None]
    ) -> None:
        self._sheet, self._header, self._sample, self._unit = sheet, header, sample, unit
        self._names, self._note = header.names, note
        self._form = replace(
            DateFormat.of_pattern(unit.time_format, True), from_1904=sheet.from_1904
        )
        self._listed = [
            n for t in unit.time_column for n, name in enumerate(self._names) if name == t
        ]
        self._has_heats = not set(unit.event_columns).isdisjoint(self._names)

    def find(self) -> list[Timeline]:
        """One timeline, or one for each tag that has its own times. None if there are no dates."""
        every = range(len(self._names))
        clocks = [n for n in every if self._holds_clocks(n)]
        dated = [n for n in every if self._holds_dates(n) and n not in clocks]
        dated = dated or [n for n in every if self._holds_numbered_times(n)]
        if self._listed and not {*dated, *clocks}.intersection(self._listed):
            raise self._no_dates(self._listed[0])
        spans = self._own_spans(dated if len(dated) > 1 else clocks) or [every]
        owned = [(span, _within(clocks, span)) for span in spans]
        if dated and len(spans) > 1:  # one tag's dates may show the order for all
            form = self._column_format(*dated)
            return [
                self._timeline(_within(dated, span) or dated, own, span, form)
                for span, own in owned
            ]
        if dated:
            return [self._timeline(dated, clocks, every)]
        if clocks and (titled := self._titled(clocks[0])):
            chosen = [(span, self._chosen(own)) for span, own in owned]
            return [replace(titled, column=n, clock_column=n, span=span) for span, n in chosen]
        if (expected := named(self._names, TIME_NAMES)) is not None:
            raise self._no_dates(expected)
        return []

    def _timeline(
        self, dated: list[int], clocks: list[int], span: range, form: DateFormat | None = None
    ) -> Timeline:
        column = self._chosen(dated, bool(clocks))
        try:
            form = form or self._column_format(column)
        except InputError:
            # WinCC writes each time twice, once as a number.
            if (number := named(self._names, ["timems"])) is None:
                raise
            column, form = number, self._form
        timeline = Timeline(column, None, span, form, _zone(self._names[column], self._unit))
        if any(map(dates.is_clock, self._sample[column])):
            return replace(timeline, clock_column=column)
        if not self._has_time_of_day(column):
            if len(dated) > 1 and column + 1 in clocks and not set(clocks) & {*self._listed}:
                clocks = [column + 1]
            if not clocks:
                return self._with_numbered_clock(timeline)
            clock = self._chosen(clocks)
            if timeline.zone is self._unit.zone:
                timeline = replace(timeline, zone=_zone(self._names[clock], self._unit))
            return replace(timeline, clock_column=clock)
        if column in self._listed:
            clocks = [clock for clock in clocks if clock in self._listed]
        elif self._has_heats or _SAMPLING.search(self._names[column]):
            clocks = []
        # A form stamps a row when it is typed in, and may give the sampling as a time of day.
        if (chosen := clocks[0] if column in self._listed and clocks else None) is None:
            chosen = self._chosen([column, *(n for n in clocks if self._compete(column, n))])
        return (
            timeline if chosen == column else replace(timeline, clock_column=chosen, is_near=True)
        )

    def _with_numbered_clock(self, timeline: Timeline) -> Timeline:
        """Where a day has several rows, a column such as Hour may tell them apart by numbers."""
        days = self._sample[timeline.column]
        for column in timeline.span if len(set(days) - {""}) < len(days) else ():
            name, cells = self._names[column], self._sample[column]
            is_named = column in self._listed or plain(name) in _HOUR_NAMES
            cells = [cell for cell in cells if re.search(r"\d", str(cell))]
            if is_named and column != timeline.column and (kind := dates.numbered_clock(cells)):
                return replace(timeline, clock_column=column, clock_numbers=kind)
        return replace(timeline, days_only=True)

    def _chosen(self, columns: list[int], has_clock: bool = True) -> int:
        """The column that says when a value was measured. If that is not clear, it raises."""
        names = self._names
        if len(columns := [n for n in self._listed if n in columns][:1] or columns) == 1:
            return columns[0]
        if not has_clock:
            columns = [n for n in columns if self._has_time_of_day(n)] or columns
        if self._has_heats:
            columns = [n for n in columns if names[n] == "time"] or columns
            columns = [n for n in columns if not _START.search(names[n])] or columns
        # Between columns of signals, a time of sampling may be that of only some.
        if not self._divide_signals(columns):
            sampling = [n for n in columns if _SAMPLING.search(names[n]) and not self._has_heats]
            if len(sampling := [n for n in sampling if not _ENTRY.search(names[n])]) == 1:
                return sampling[0]
            entries = [n for n in columns if _ENTRY.search(names[n])]
            columns = [
                n
                for n in columns
                if n not in entries
                and (not entries or plain(names[n]) in TIME_NAMES or self._compete(entries[0], n))
            ] or columns
        preferred = named([names[n] for n in columns], TIME_NAMES)
        first = columns[preferred or 0]
        for other in (n for n in columns if n != first):
            if preferred is None or self._compete(first, other):
                raise InputError(
                    f"columns {quoted(names[first])} and {quoted(names[other])} both hold times: "
                    "name the one at which the values were measured as the unit's `time_column` "
                    "in the plant file, or list it after the date's column if it has no dates"
                )
        return first

    def _compete(self, first: int, other: int) -> bool:
        """Whether the other column's times are close to the first's, and yet no copy of them."""
        ours, theirs = self._times(first), self._times(other)
        both = (ours != UNREADABLE) & (theirs != UNREADABLE)
        is_day = not (self._holds_clocks(other) or self._has_time_of_day(other))
        is_part = plain(self._names[other]) == "timems" or (is_day and self._has_time_of_day(first))
        if is_part or not both.any():
            return False
        apart, within = ours[both] - theirs[both], 3 * DAY
        if np.ptp(theirs[both]) == 0 < np.ptp(ours[both]) and np.count_nonzero(both) > 2:
            return False  # such as the time of the export
        if self._holds_clocks(first) or self._holds_clocks(other):
            apart, within = (apart + DAY // 2) % DAY - DAY // 2, _MAX_ENTRY_DELAY
        if self._is_local(first) != self._is_local(other):
            apart = (apart + MINUTE) % (15 * MINUTE) - MINUTE  # less any zone's offset
        return bool(np.abs(apart).max() >= MINUTE and np.quantile(np.abs(apart), 0.8) < within)

    def _own_spans(self, times: list[int]) -> list[range]:
        """The columns that each time dates, if the times are named alike and stand among values."""
        if len(times) < 2 or self._has_heats:
            return []
        spans = self._spans(times)
        stems = set()
        for time, span in zip(times, spans, strict=True):
            own = [n for n in span if n != time and self._holds_values(n)]
            if not own:
                return []
            stems.add(_stem(self._names[time], [self._names[n] for n in own]))
        if len(stems - {""}) > 1:
            return []
        names = [self._names[n] for n in times]
        roles = {(bool(_SAMPLING.search(name)), bool(_ENTRY.search(name))) for name in names}
        is_settled = len(set(names)) == len(names) and any(n in self._listed for n in times)
        return spans if self._divide_signals(times) or (len(roles) == 1 and not is_settled) else []

    def _spans(self, times: list[int]) -> list[range]:
        width = len(self._names)
        if times[0] and self._names[0] and self._names[0] == self._names[times[1] - times[0]]:
            starts = [time - times[0] for time in times]  # as in Tag, Time, Value, Tag, Time, Value
        elif any(map(self._holds_values, range(times[-1] + 1, width))):
            starts = times
        else:
            starts = [0, *(time + 1 for time in times[:-1])]
        return [range(*ends) for ends in pairwise([0, *starts[1:], width])]

    def _divide_signals(self, times: list[int]) -> bool:
        """Whether each of several times has mapped tags beside it."""
        return len(times) > 1 and all(
            any(self._names[n] in self._unit.tags for n in span)
            for span in self._spans(sorted(times))
        )

    def _titled(self, column: int) -> Timeline | None:
        """The timeline of a table with times of day, whose date is among them or above them."""
        timeline = Timeline(
            column, column, range(0), self._form, _zone(self._names[column], self._unit)
        )
        if any(map(dates.is_date, self._sample[column][:1])):
            form = self._column_format(column)
            return replace(timeline, form=form)
        above = islice(self._sheet.rows(), self._header.row + 1)
        written = [day for row in above for day in title_dates(row)]
        written = (
            written
            or title_dates([self._sheet.title])
            or title_dates([c[0] for c in self._sample if c])
        )
        if not written:
            return None
        form = self._ordered(written, written, "the title")
        days = set(read_dates(written, form)[0].tolist()) - {UNREADABLE}
        if len(days) != 1:
            raise InputError(
                f"its rows have only times of day, and its title the dates {quoted(written[0])} "
                f"and {quoted(written[-1])}: give the table a column of dates"
            )
        self._note(f"the rows have only times of day, and were dated from {quoted(written[0])}")
        return replace(timeline, form=form, first_day=days.pop())

    def _column_format(self, *columns: int) -> DateFormat:
        body = islice(self._sheet.rows(), self._header.row + 1, None)
        cells = (row[n] for row in body for n in columns if n < len(row))
        first = [cell for n in columns for cell in self._sample[n]]
        return self._ordered(first, cells, f"column {quoted(self._names[columns[0]])}")

    def _ordered(self, first: Sequence[Any], cells: Iterable[Any], where: str) -> DateFormat:
        """The format of the cells, with the order of day and month that they show."""
        if self._unit.time_format or all(map(_has_clear_order, first)):
            return self._form
        try:
            return replace(self._form, order=dates.date_order(cells))
        except dates.AmbiguousDateError as error:
            raise InputError(
                f"in {where}, the date {quoted(error)} can be read in more than one way: give the "
                'unit a `time_format` in the plant file, such as "%d/%m/%Y %H:%M"'
            ) from None

    def _no_dates(self, column: int) -> InputError:
        first = next((cell for cell in self._sample[column] if str(cell).strip()), "")
        return InputError(
            f"column {quoted(self._names[column])} holds no dates, but cells like {quoted(first)}: "
            "give the unit a `time_format` or a `time_column` in the plant file"
        )

    def _times(self, column: int) -> Times:
        """The first rows' times, good enough to compare two columns."""
        cells, order = self._sample[column], self._form.order
        if self._holds_clocks(column):
            return read_clocks(cells)[0]
        with suppress(dates.AmbiguousDateError):
            order = order or dates.date_order(cells)
        return read_dates(cells, replace(self._form, order=order or "dmy"))[0]

    def _is_local(self, column: int) -> bool:
        is_named = _zone(self._names[column], self._unit) is not self._unit.zone
        form = replace(self._form, order="dmy")
        times, local = read_dates(self._sample[column], form)
        return not is_named and bool(local[times != UNREADABLE].all())

    def _has_time_of_day(self, column: int) -> bool:
        times = self._times(column)
        return bool((times[times != UNREADABLE] % DAY).any())

    def _holds_clocks(self, column: int) -> bool:
        return _mostly(self._sample[column], dates.is_clock)

    def _holds_values(self, column: int) -> bool:
        cells = self._sample[column][:30]
        return self._names[column] in self._unit.tags or any(map(is_reading, cells))

    def _holds_dates(self, column: int) -> bool:
        name = self._names[column]
        is_expected = column in self._listed or re.sub(r"\d+$", "", plain(name)) in TIME_NAMES
        if not is_expected and not self._has_heats and name not in self._unit.tags:
            # A number of seconds under "Run time" must not pass for one of Excel's days.
            is_expected = bool(_TIME_WORD.search(name)) and self._is_close_together(column)
        if not is_expected and not self._form.pattern:
            return _mostly(self._sample[column], dates.is_date)
        form = replace(self._form, numbers=is_expected)
        return _mostly(
            self._sample[column],
            lambda cell: dates.is_date(cell) or read_dates([cell], form)[0][0] != UNREADABLE,
        )

    def _is_close_together(self, column: int) -> bool:
        """Whether the column's first cells, read as times, have times of day and lie days apart."""
        times = read_dates(self._sample[column][:30], self._form)[0]
        times = times[times != UNREADABLE]
        return bool((times % DAY).any() and np.ptp(times) < 30 * DAY)

    def _holds_numbered_times(self, column: int) -> bool:
        """Whether it has Unix times or Excel's day numbers, although its name does not say so."""
        if self._names[column] in (*self._unit.event_columns, *self._unit.tags):
            return False
        texts = [cell_text(cell).replace(",", ".") for cell in self._sample[column][:30]]
        # A reading may be as large as a day number, but is not first in its row and always rising.
        spelling = r"1\d{9,18}(\.\d+)?" + (r"|[34]\d{4}(\.\d+)?" if column == 0 else "")
        numbers = np.array([float(text) for text in texts if re.fullmatch(spelling, text)])
        steps = np.diff(numbers)
        is_days = len(numbers) > 2 and (steps >= 0).all() and 0 < np.median(steps) < 1
        is_serial = (np.abs(steps) == 1).any()  # as the numbers of casts are
        is_unix = len(numbers) > 0 and numbers[0] > 1e9 and not is_serial
        return bool(is_days or is_unix) and self._is_close_together(column)


def _within(columns: list[int], span: range) -> list[int]:
    return columns[bisect_left(columns, span.start) : bisect_left(columns, span.stop)]


def _stem(name: str, neighbours: Sequence[str]) -> str:
    """A time column's name without its number, and without the names of the tags that it dates."""
    theirs = {word for each in neighbours for word in _words(each)}
    stem = "".join(word for word in _words(name) if word not in theirs)
    for word in (word for word in theirs if len(word) > 3 or not word.isascii()):
        stem = stem.replace(word, "")
    return stem


def _words(name: str) -> list[str]:
    return re.findall(r"[\u2e80-\ud7ff]+|[^\W\d_\u2e80-\ud7ff]+", name)  # Chinese has no spaces


def _zone(name: str, unit: Unit) -> tzinfo:
    """The unit's time zone, unless the column's name gives another, as Time (UTC+8) does."""
    if found := re.search(r"(?:utc|gmt)_?([+-])_?(1[0-4]|0?\d)(?::?([0-5]\d))?", name):
        offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return timezone(offset if found[1] == "+" else -offset)
    # OPC UA's times are UTC, whether or not the export says so.
    is_opc = plain(name).startswith(("sourcetime", "servertimestamp")) and "local" not in name
    return UTC if is_opc or re.search(r"utc\b|\butc|gmt", name) else unit.zone


def _has_clear_order(cell: Any) -> bool:
    """False if the day and month in the cell might be mixed up."""
    return isinstance(cell, date) or not dates.is_date(cell) or str(cell).strip()[:4].isdigit()


def _mostly(cells: Sequence[Any], test: Callable[[Any], bool]) -> bool:
    """Whether half of the first cells pass. Cells without a digit, such as "kPa", are skipped."""
    tried = [cell for cell in cells[:30] if any(map(str.isdigit, str(cell)[:40]))]
    return bool(tried) and 2 * sum(map(test, tried)) >= len(tried)
