"""Reads raw samples from the columns of a JSON body."""

import json
import math
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache, reduce
from itertools import compress, groupby
from operator import iadd
from types import NoneType
from typing import Any, TypeAlias

import numpy as np

from tuyere_models.core.arrays import Floats, Ints, Mask, Times
from tuyere_models.core.errors import InputError, quoted
from tuyere_models.core.times import UNREADABLE
from tuyere_models.data.samples import Readings, Samples, settle
from tuyere_models.files.cells.dates import DateFormat
from tuyere_models.files.cells.numbers import AmbiguousNumberError, read_number
from tuyere_models.files.quantities import Quantities
from tuyere_models.files.source import Reading
from tuyere_models.files.timing.time_columns import read_times
from tuyere_models.plant.quality import UNSTATED, quality_code
from tuyere_models.plant.unit import Unit, fold

# By tag. A list may hold any cell of JSON; an array holds only finite numbers.
Columns: TypeAlias = Mapping[str, Sequence[Any] | Floats | Ints]

MAX_NAME = 200
_MAX_CAUSES = 20  # some name their tag, and a body may have thousands
_FLOAT = np.dtype(np.float64)
_PLAIN = {float, int, NoneType}  # numpy would take true, and some text, for a number too


def checked_name(name: str) -> str:
    return _checked(name[: 2 * MAX_NAME])  # cut first, so that the cache stays small


@lru_cache(4096)
def _checked(name: str) -> str:
    folded = fold(name)
    if not 0 < len(folded) <= MAX_NAME or not folded.isprintable():
        raise InputError(f"{quoted(name)} is not a name of 1 to {MAX_NAME} printing characters")
    return folded


def quality_codes(cells: Sequence[Any] | None, rows: int, unit: Unit) -> Ints:
    if cells is None:
        return np.full(rows, UNSTATED)
    codes = {cell: quality_code(cell, unit.quality) for cell in set(cells)}
    return np.fromiter(map(codes.__getitem__, cells), np.int64, len(cells))


class CellNumbers:
    """Reads one body's cells as numbers. Text, such as <0.10, is read as in a file."""

    def __init__(self, unit: Unit, reading: Reading) -> None:
        self._unit, self._reading = unit, reading

    @cached_property
    def _quantities(self) -> Quantities:
        return Quantities(self._unit, self._reading)

    def read(self, cell: Any, tag: str) -> float | None:
        """None if the cell has no number. The tag's name is folded."""
        if isinstance(cell, str):
            with suppress(AmbiguousNumberError):
                cell = self._of_text(cell, tag)
        is_number = type(cell) in (float, int) and abs(cell) <= sys.float_info.max
        return float(cell) if is_number else None

    def _of_text(self, text: str, tag: str) -> float:
        if math.isnan(value := read_number(text, self._unit.decimal)):
            for _, number, scale, offset in self._quantities.among([(0, tag, text)]):
                return float(read_number(number, self._unit.decimal) * scale + offset)
        return value


def column_times(cells: Sequence[Any], unit: Unit, reading: Reading, field: str) -> Times:
    """UNREADABLE for a row that is left out. `field` has `{}` for the row's number."""
    if set(map(type, cells)) != {str}:
        cells = [cell if isinstance(cell, str) else _as_json(cell) for cell in cells]
    form = DateFormat.of_pattern(unit.time_format)
    times, causes = read_times(cells, form, unit.zone, reading.latest, None, reading.to_utc)
    for row, cause in causes.items():
        times[row], own = UNREADABLE, field.format(row)
        reading.leave_out(f"{own}, {quoted(cells[row])}", cause, own)
    return times


def leave_out_cell(field: str, cell: Any, reading: Reading, count: int = 1) -> None:
    shown = quoted(cell if isinstance(cell, str) else _as_json(cell))
    reading.leave_out(f"{field}, {shown}", "it is not a number", field, count)


def column_samples(
    time: Sequence[Any], values: Columns, quality: Columns, unit: Unit, reading: Reading
) -> Samples:
    """Samples from columns of equal length. A null is no sample, unless it has a quality.

    A cell that is no number is a sample without one, as in a file. Tags that have the same times
    or the same qualities share those arrays.
    """
    times = column_times(time, unit, reading, "time.{}")
    rows, shared = len(times), _SharedArrays(times, unit)
    numbers, gaps = _numbers(values, rows, unit, reading)
    qualities = {fold(tag): cells for tag, cells in quality.items()}
    samples: Samples = {}
    written, unstated, is_sorted = reading.written, shared.unstated, shared.order is None
    for name, cells in numbers.items():
        try:
            tag = checked_name(name)
            own = qualities.pop(tag, None) if qualities else None
            if tag in samples:
                raise InputError("the tag is there twice, in two spellings", "values")
            if len(cells) != rows or (own is not None and len(own) != rows):
                field = f"{'quality' if len(cells) == rows else 'values'}.{name[:60]}"
                raise InputError(f"the tag does not have {rows} entries, one for each time", field)
            codes = unstated if own is None else shared.codes(own)
        except InputError as error:
            if len(reading.left_out) < _MAX_CAUSES:
                reading.leave_out(f"values, {quoted(name)}", error.message, error.field)
            continue
        written[tag] = name
        if is_sorted and name not in gaps:
            samples[tag] = Readings(times, cells, codes)
        else:
            samples[tag] = shared.select(cells, codes, gaps.get(name))
    for tag in qualities:
        reading.leave_out(f"quality, {quoted(tag)}", "the tag is not in values", "quality")
    return {tag: readings for tag, readings in samples.items() if len(readings.time)}


def _numbers(
    values: Columns, rows: int, unit: Unit, reading: Reading
) -> tuple[dict[str, Any], dict[str, Mask | None]]:
    """The columns as arrays. And for each that has a NaN, which of those stand for a text."""
    lists = {n: c for n, c in values.items() if type(c) is not np.ndarray and len(c) == rows}
    if not (lists and rows):
        return dict(values), {}
    cells: list[Any] = reduce(iadd, lists.values(), [])
    numbers = _as_array(cells, lists, unit, reading)
    is_finite = np.isfinite(numbers)
    gaps: dict[str, Mask | None] = {}
    if missing := len(cells) - np.count_nonzero(is_finite):
        names = list(lists)
        gaps = dict.fromkeys(compress(names, np.ravel(~is_finite.reshape(-1, rows).all(axis=1))))
        # An assay's column is nearly all nulls, which need no look one by one.
        places = np.flatnonzero(~is_finite).tolist() if missing > cells.count(None) else []
        texts = (place for place in places if cells[place] not in (None, ""))
        for column, own in groupby(texts, lambda place: place // rows):
            name, at = names[column], [place % rows for place in own]
            leave_out_cell(f"values.{name[:60]}.{at[0]}", lists[name][at[0]], reading, len(at))
            gaps[name] = np.isin(np.arange(rows), at)
        numbers[~is_finite] = np.nan
    return {**values, **dict(zip(lists, numbers.reshape(-1, rows), strict=False))}, gaps


def _as_array(cells: list[Any], columns: Columns, unit: Unit, reading: Reading) -> Floats:
    """Not finite where a cell has no number. `cells` are those of all the columns, in turn."""
    if set(map(type, cells)) <= _PLAIN:
        try:
            return np.fromiter(cells, _FLOAT, len(cells))
        except OverflowError:
            pass
    numbers = CellNumbers(unit, reading)
    tagged = zip(map(fold, columns), columns.values(), strict=True)
    return np.array([numbers.read(cell, tag) for tag, own in tagged for cell in own], _FLOAT)


class _SharedArrays:
    """The times and quality codes of one body's tags. Each distinct array is made once."""

    def __init__(self, times: Times, unit: Unit) -> None:
        self._times, self._unit = times, unit
        self.unstated = quality_codes(None, len(times), unit)
        self.order: Ints | None = None  # the rows that have a time, unless they are all, and ascend
        if len(times) and not (_ascends(times) and times.item(0) != UNREADABLE):
            self.order = np.argsort(times, kind="stable")[np.count_nonzero(times == UNREADABLE) :]
        self._repeats = self.order is not None and not _ascends(times[self.order])
        self._codes: dict[object, Ints] = {}
        self._selections: dict[tuple[int, bytes], tuple[Ints, Times, Ints]] = {}

    def codes(self, cells: Sequence[Any] | Floats | Ints) -> Ints:
        # As keys, true and 1 would be the same.
        if not isinstance(cells, np.ndarray) and not set(map(type, cells)) <= {str, int, NoneType}:
            cells = [
                "bad" if isinstance(c, dict | list) else c if c is None else str(c) for c in cells
            ]
        key = cells.tobytes() if isinstance(cells, np.ndarray) else tuple(cells)
        if (codes := self._codes.get(key)) is None:
            listed = cells.tolist() if isinstance(cells, np.ndarray) else cells
            codes = self._codes[key] = quality_codes(listed, len(listed), self._unit)
        return codes

    def select(self, value: Floats, codes: Ints, is_text: Mask | None) -> Readings:
        """The rows that have a number, a text or a quality, in order of time."""
        is_sample = value == value if is_text is None else (value == value) | is_text
        if (key := (id(codes), is_sample.tobytes())) not in self._selections:
            if codes is not self.unstated:
                is_sample |= codes != UNSTATED
            order = self.order
            rows = is_sample.nonzero()[0] if order is None else order[is_sample[order]]
            self._selections[key] = rows, self._times[rows], codes[rows]
        rows, times, codes = self._selections[key]
        readings = Readings(times, value[rows], codes)
        return settle(readings) if self._repeats and len(rows) else readings


def _as_json(cell: Any) -> str:
    return json.dumps(cell, ensure_ascii=False, default=str)


def _ascends(times: Times) -> bool:
    return len(times) < 2 or not np.count_nonzero(times[1:] <= times[:-1])
