"""Judges whether a column holds dates, times of day or values, by its name and first cells."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from tuyere_models.core.arrays import Ints, Times
from tuyere_models.core.times import DAY, HOUR, MINUTE, UNREADABLE
from tuyere_models.files.cells.dates import DateFormat, is_date, read_clocks, read_dates
from tuyere_models.files.cells.days import AmbiguousDateError, date_order
from tuyere_models.files.cells.numbers import is_reading
from tuyere_models.files.cells.times_of_day import is_clock
from tuyere_models.files.columns import TIME_NAMES, cell_text, plain
from tuyere_models.files.timing.timelines import SAMPLING, Columns, named_zone
from tuyere_models.plant.unit import Signal, Unit, fold

_TIME_WORD = re.compile(r"(?<![a-z])(date|time|ts)(?![a-z])|stamp|epoch|unix|时间|時間|時刻|시간")
_DURATION = re.compile(
    r"dura[tcç]|dauer|dur[ée]e|elapsed|длительн|продолжит|[时時][长長]|[用耗历]时|所要|소요"
)
# Laboratory results are typed in up to this long after sampling.
_MAX_ENTRY_DELAY = 8 * HOUR


class ColumnKinds:
    """The `sample` has the first cells of each column."""

    def __init__(self, names: list[str], sample: Columns, unit: Unit, form: DateFormat) -> None:
        self.names, self.sample, self.unit, self.form = names, sample, unit, form
        self.listed = [n for t in unit.time_column for n, name in enumerate(names) if name == t]
        self.has_heats = not set(unit.event_columns).isdisjoint(names)

    def holds_dates(self, column: int) -> bool:
        name = self.names[column]
        is_expected = column in self.listed or re.sub(r"\d+$", "", plain(name)) in TIME_NAMES
        if not is_expected and not self.has_heats and name not in self.unit.tags:
            # A number of seconds under "Run time" must not pass for one of Excel's days.
            is_expected = bool(_TIME_WORD.search(name)) and self._is_close_together(column)
        if not is_expected and not self.form.pattern:
            return _mostly(self.sample[column], is_date)
        form = replace(self.form, numbers=is_expected)
        return _mostly(
            self.sample[column],
            lambda cell: is_date(cell) or read_dates([cell], form)[0][0] != UNREADABLE,
        )

    def holds_numbered_times(self, column: int) -> bool:
        """Whether it has Unix times or Excel's day numbers, although its name does not say so."""
        if self.names[column] in (*self.unit.event_columns, *self.unit.tags):
            return False
        texts = [cell_text(cell).replace(",", ".") for cell in self.sample[column][:30]]
        # A reading may be as large as a day number, but is not first in its row and always rising.
        spelling = r"1\d{9,18}(\.\d+)?" + (r"|[34]\d{4}(\.\d+)?" if column == 0 else "")
        numbers = np.array([float(text) for text in texts if re.fullmatch(spelling, text)])
        steps = np.diff(numbers)
        is_days = len(numbers) > 2 and (steps >= 0).all() and 0 < np.median(steps) < 1
        is_serial = (np.abs(steps) == 1).any()  # as the numbers of casts are
        is_unix = len(numbers) > 0 and numbers[0] > 1e9 and not is_serial
        return bool(is_days or is_unix) and self._is_close_together(column)

    def holds_clocks(self, column: int) -> bool:
        return _mostly(self.sample[column], is_clock)

    def holds_values(self, column: int) -> bool:
        cells = self.sample[column][:30]
        return self.names[column] in self.unit.tags or any(map(is_reading, cells))

    def has_time_of_day(self, column: int) -> bool:
        times = self._times(column)
        return bool((times[times != UNREADABLE] % DAY).any())

    def compete(self, first: int, other: int) -> bool:
        """Whether the other column's times are close to the first's, and yet no copy of them."""
        name, has_clock = self.names[other], self.holds_clocks(first) or self.holds_clocks(other)
        is_day = not (self.holds_clocks(other) or self.has_time_of_day(other))
        is_part = plain(name) == "timems" or (is_day and self.has_time_of_day(first))
        if is_part or _DURATION.search(name) or not len(apart := self._apart(first, other)):
            return False
        # The rows of one sample share its time, but those of one export share theirs too.
        if self._stands_still(first, other) and (has_clock or not SAMPLING.search(name)):
            return False
        within = _MAX_ENTRY_DELAY if has_clock else 3 * DAY
        return bool(apart.max() >= MINUTE and np.quantile(apart, 0.8) < within)

    def is_stale(self, first: int, other: int) -> bool:
        """Whether the other's times often stay as the first's go on, as the last sample's does."""
        _, theirs = self._steps(first, other)
        stays = int(np.count_nonzero(theirs == 0))
        return 4 * stays > len(theirs) or self._stands_still(first, other)

    def are_same_month(self, first: int, other: int) -> bool:
        """Whether the two columns' times lie less than a month apart."""
        apart = self._apart(first, other)
        return bool(len(apart) and np.median(apart) < 30 * DAY)

    @cached_property
    def signals(self) -> list[Signal]:
        """Those whose tags head a column or, as in a long table, are among the first cells."""
        cells = {cell for column in self.sample for cell in column if isinstance(cell, str)}
        texts = {*self.names, *map(fold, cells)}
        return [signal for tag, signal in self.unit.tag_signals if tag in texts]

    def _pairs(self, first: int, other: int) -> tuple[Times, Times]:
        ours, theirs = self._times(first), self._times(other)
        both = (ours != UNREADABLE) & (theirs != UNREADABLE)
        return ours[both], theirs[both]

    def _apart(self, first: int, other: int) -> Ints:
        """How far apart each row's two times are."""
        apart = np.subtract(*self._pairs(first, other))
        if self.holds_clocks(first) or self.holds_clocks(other):
            apart = _around_the_clock(apart)
        if self._is_local(first) != self._is_local(other):
            apart = (apart + MINUTE) % (15 * MINUTE) - MINUTE  # less any zone's offset
        return np.asarray(np.abs(apart))

    def _steps(self, first: int, other: int) -> tuple[Ints, Ints]:
        """How far each column's time moves from row to row, where the first's moves at all."""
        ours, theirs = np.abs(np.diff(self._pairs(first, other)))
        moves = ours > 0
        if self.holds_clocks(other):  # a sample that is taken daily has one time of day
            theirs, moves = np.abs(_around_the_clock(theirs)), moves & (ours < DAY // 2)
        return ours[moves], theirs[moves]

    def _stands_still(self, first: int, other: int) -> bool:
        """Whether the other's times hardly move with the first's, as a duration does not."""
        ours, theirs = self._steps(first, other)
        return len(ours) > 1 and bool(4 * theirs.sum() < ours.sum())

    def _times(self, column: int) -> Times:
        """The first rows' times, good enough to compare two columns."""
        cells, order = self.sample[column], self.form.order
        if self.holds_clocks(column):
            return read_clocks(cells)[0]
        with suppress(AmbiguousDateError):
            order = order or date_order(cells)
        return read_dates(cells, replace(self.form, order=order or "dmy"))[0]

    def _is_local(self, column: int) -> bool:
        is_named = named_zone(self.names[column], self.unit) is not self.unit.zone
        form = replace(self.form, order="dmy")
        times, local = read_dates(self.sample[column], form)
        return not is_named and bool(local[times != UNREADABLE].all())

    def _is_close_together(self, column: int) -> bool:
        """Whether the column's first cells, read as times, have times of day and lie days apart."""
        times = read_dates(self.sample[column][:30], self.form)[0]
        times = times[times != UNREADABLE]
        return bool((times % DAY).any() and np.ptp(times) < 30 * DAY)


def _around_the_clock(apart: Ints) -> Ints:
    """Differences between times of day, the short way round."""
    return (apart + DAY // 2) % DAY - DAY // 2


def _mostly(cells: Sequence[Any], test: Callable[[Any], bool]) -> bool:
    """Whether half of the first cells pass. Cells without a digit, such as "kPa", are skipped."""
    tried = [cell for cell in cells[:30] if any(map(str.isdigit, str(cell)[:40]))]
    return bool(tried) and 2 * sum(map(test, tried)) >= len(tried)
