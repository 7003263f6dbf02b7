"""Judges whether a column holds dates, times of day or values, by its name and first cells."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from tuyere_models.core.arrays import Times
from tuyere_models.core.times import DAY, HOUR, MINUTE, UNREADABLE
from tuyere_models.files.cells.dates import DateFormat, is_date, read_clocks, read_dates
from tuyere_models.files.cells.days import AmbiguousDateError, date_order
from tuyere_models.files.cells.numbers import is_reading
from tuyere_models.files.cells.times_of_day import is_clock
from tuyere_models.files.columns import TIME_NAMES, cell_text, plain
from tuyere_models.files.timing.timelines import Columns, named_zone
from tuyere_models.plant.unit import Unit

_TIME_WORD = re.compile(r"(?<![a-z])(date|time|ts)(?![a-z])|stamp|epoch|unix|时间|時間|時刻|시간")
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
        ours, theirs = self._times(first), self._times(other)
        both = (ours != UNREADABLE) & (theirs != UNREADABLE)
        is_day = not (self.holds_clocks(other) or self.has_time_of_day(other))
        is_part = plain(self.names[other]) == "timems" or (is_day and self.has_time_of_day(first))
        if is_part or not both.any():
            return False
        apart, within = ours[both] - theirs[both], 3 * DAY
        if np.ptp(theirs[both]) == 0 < np.ptp(ours[both]) and np.count_nonzero(both) > 2:
            return False  # such as the time of the export
        if self.holds_clocks(first) or self.holds_clocks(other):
            apart, within = (apart + DAY // 2) % DAY - DAY // 2, _MAX_ENTRY_DELAY
        if self._is_local(first) != self._is_local(other):
            apart = (apart + MINUTE) % (15 * MINUTE) - MINUTE  # less any zone's offset
        return bool(np.abs(apart).max() >= MINUTE and np.quantile(np.abs(apart), 0.8) < within)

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


def _mostly(cells: Sequence[Any], test: Callable[[Any], bool]) -> bool:
    """Whether half of the first cells pass. Cells without a digit, such as "kPa", are skipped."""
    tried = [cell for cell in cells[:30] if any(map(str.isdigit, str(cell)[:40]))]
    return bool(tried) and 2 * sum(map(test, tried)) >= len(tried)
