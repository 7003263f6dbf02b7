"""Finds the columns that date a table's rows, and chooses among those that compete."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from tuyere_models.core.errors import InputError, quoted
from tuyere_models.core.times import UNREADABLE
from tuyere_models.files.cells.dates import DateFormat, is_date, read_dates
from tuyere_models.files.cells.days import AmbiguousDateError, date_order, has_clear_order
from tuyere_models.files.cells.times_of_day import is_clock, numbered_clock
from tuyere_models.files.columns import TIME_NAMES, named, plain
from tuyere_models.files.headers import Header
from tuyere_models.files.source import Sheet
from tuyere_models.files.timing.column_kinds import ColumnKinds
from tuyere_models.files.timing.time_spans import divide_signals, own_spans
from tuyere_models.files.timing.timelines import (
    ENTRY,
    SAMPLING,
    Columns,
    Timeline,
    named_zone,
    title_dates,
)
from tuyere_models.plant.unit import Unit

_HOUR_NAMES = ("hour", "hr", "stunde", "std", "час", "小时", "时", "時", "시", *TIME_NAMES)
_START = re.compile(r"start|begin|开始")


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
        self._kinds = ColumnKinds(header.names, sample, unit, self._form)
        self._listed = self._kinds.listed

    def find(self) -> list[Timeline]:
        """One timeline, or one for each tag that has its own times. None if there are no dates."""
        every = range(len(self._names))
        clocks = [n for n in every if self._kinds.holds_clocks(n)]
        dated = [n for n in every if self._kinds.holds_dates(n) and n not in clocks]
        dated = dated or [n for n in every if self._kinds.holds_numbered_times(n)]
        if self._listed and not {*dated, *clocks}.intersection(self._listed):
            raise self._no_dates(self._listed[0])
        spans = own_spans(self._kinds, dated if len(dated) > 1 else clocks) or [every]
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
        timeline = Timeline(column, None, span, form, named_zone(self._names[column], self._unit))
        if any(map(is_clock, self._sample[column])):
            return replace(timeline, clock_column=column)
        if not self._kinds.has_time_of_day(column):
            if len(dated) > 1 and column + 1 in clocks and not set(clocks) & {*self._listed}:
                clocks = [column + 1]
            if not clocks:
                return self._with_numbered_clock(timeline)
            clock = self._chosen(clocks)
            if timeline.zone is self._unit.zone:
                timeline = replace(timeline, zone=named_zone(self._names[clock], self._unit))
            return replace(timeline, clock_column=clock)
        if column in self._listed:
            clocks = [clock for clock in clocks if clock in self._listed]
        elif self._kinds.has_heats or SAMPLING.search(self._names[column]):
            clocks = []
        # A form stamps a row when it is typed in, and may give the sampling as a time of day.
        if (chosen := clocks[0] if column in self._listed and clocks else None) is None:
            chosen = self._chosen([column, *(n for n in clocks if self._kinds.compete(column, n))])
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
            if is_named and column != timeline.column and (kind := numbered_clock(cells)):
                return replace(timeline, clock_column=column, clock_numbers=kind)
        return replace(timeline, days_only=True)

    def _chosen(self, columns: list[int], has_clock: bool = True) -> int:
        """The column that says when a value was measured. If that is not clear, it raises."""
        names = self._names
        if len(columns := [n for n in self._listed if n in columns][:1] or columns) == 1:
            return columns[0]
        if not has_clock:
            columns = [n for n in columns if self._kinds.has_time_of_day(n)] or columns
        if self._kinds.has_heats:
            columns = [n for n in columns if names[n] == "time"] or columns
            columns = [n for n in columns if not _START.search(names[n])] or columns
        # Between columns of signals, a time of sampling may be that of only some.
        if not divide_signals(self._kinds, columns):
            if len(columns := self._by_sampling(columns)) == 1:
                return columns[0]
            entries = [n for n in columns if ENTRY.search(names[n])]
            columns = [
                n
                for n in columns
                if n not in entries
                and (
                    not entries
                    or plain(names[n]) in TIME_NAMES
                    or self._kinds.compete(entries[0], n)
                )
            ] or columns
        preferred = named([names[n] for n in columns], TIME_NAMES)
        first = columns[preferred or 0]
        for other in (n for n in columns if n != first):
            if preferred is None or self._kinds.compete(first, other):
                raise InputError(
                    f"columns {quoted(names[first])} and {quoted(names[other])} both hold times: "
                    "name the one at which the values were measured as the unit's `time_column` "
                    "in the plant file, or list it after the date's column if it has no dates"
                )
        return first

    def _by_sampling(self, columns: list[int]) -> list[int]:
        """Only the time of sampling if it dates the rows, and all but it if it surely does not."""
        names, kinds = self._names, self._kinds
        sampling = [n for n in columns if SAMPLING.search(names[n]) and not ENTRY.search(names[n])]
        others = [n for n in columns if n not in sampling]
        if kinds.has_heats or len(sampling) != 1 or not others:
            return columns
        [own], stamp = sampling, others[named([names[n] for n in others], TIME_NAMES) or 0]
        if plain(names[own]) in TIME_NAMES:  # as OPC UA's SourceTimestamp
            return sampling
        is_assay = [signal.sampled for signal in kinds.signals]
        is_stale, is_entry = kinds.is_stale(stamp, own), all(ENTRY.search(names[n]) for n in others)
        if is_stale and not any(is_assay):
            return columns if is_entry else others
        # Any one sign may be missing: the assays of one sample may be entered one by one.
        signs = all(is_assay), is_entry, not is_stale
        return sampling if sum(signs) >= 2 and kinds.are_same_month(stamp, own) else columns

    def _titled(self, column: int) -> Timeline | None:
        """The timeline of a table with times of day, whose date is among them or above them."""
        timeline = Timeline(
            column, column, range(0), self._form, named_zone(self._names[column], self._unit)
        )
        if any(map(is_date, self._sample[column][:1])):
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
        if self._unit.time_format or all(map(has_clear_order, filter(is_date, first))):
            return self._form
        try:
            return replace(self._form, order=date_order(cells))
        except AmbiguousDateError as error:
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


def _within(columns: list[int], span: range) -> list[int]:
    return columns[bisect_left(columns, span.start) : bisect_left(columns, span.stop)]
