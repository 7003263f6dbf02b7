"""Reads raw samples from the columns of a JSON body."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from tuyere_models.core.arrays import Floats, Ints, Times
from tuyere_models.core.errors import InputError, quoted
from tuyere_models.data.samples import Readings, Samples, settle
from tuyere_models.files.dates import DateFormat
from tuyere_models.files.source import Reading
from tuyere_models.files.time_columns import read_times
from tuyere_models.plant.quality import UNSTATED, quality_code
from tuyere_models.plant.unit import Unit, fold

# By tag. A list may hold nulls, and one of qualities words; an array holds only numbers.
Columns: TypeAlias = Mapping[str, Sequence[Any] | Floats | Ints]

MAX_NAME = 200
_FLOAT = np.dtype(np.float64)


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


def column_samples(
    time: Sequence[str], values: Columns, quality: Columns, unit: Unit, reading: Reading
) -> Samples:
    """Samples from columns of equal length. A null is no sample, unless it has a quality.

    Tags that have the same times or the same qualities share those arrays.
    """
    form = DateFormat.of_pattern(unit.time_format)
    times, causes = read_times(time, form, unit.zone, reading.latest)
    for row, cause in causes.items():
        raise InputError(f"time.{row}, {quoted(time[row])}: {cause}", f"time.{row}")
    rows = len(times)
    for part, columns in (("values", values), ("quality", quality)):
        for tag, cells in columns.items():
            if len(cells) != rows:
                field = f"{part}.{tag[:60]}"
                raise InputError(f"{field} has {len(cells)} entries for {rows} times", field)
    qualities = {fold(tag): cells for tag, cells in quality.items()}
    samples, shared = {}, _SharedArrays(times, unit)
    written, unstated, is_sorted = reading.written, shared.unstated, shared.order is None
    for name, cells in values.items():
        tag = checked_name(name)
        if tag in samples:
            raise InputError(f"values has {quoted(tag)} twice, in two spellings", "values")
        written[tag] = name
        codes = shared.codes(qualities.pop(tag)) if tag in qualities else unstated
        value: Any = cells
        has_null = False
        if type(cells) is not np.ndarray:
            value, has_null = np.fromiter(cells, _FLOAT, rows), None in cells  # it becomes NaN
        is_whole = is_sorted and not has_null
        samples[tag] = Readings(times, value, codes) if is_whole else shared.select(value, codes)
    for tag in qualities:
        raise InputError(f"quality has {quoted(tag)}, which is not in values", "quality")
    return {tag: readings for tag, readings in samples.items() if len(readings.time)}


class _SharedArrays:
    """The times and quality codes of one body's tags. Each distinct array is made once."""

    def __init__(self, times: Times, unit: Unit) -> None:
        self._times, self._unit = times, unit
        self.unstated = quality_codes(None, len(times), unit)
        self.order = None if _ascends(times) else np.argsort(times, kind="stable")
        self._repeats = self.order is not None and not _ascends(times[self.order])
        self._codes: dict[object, Ints] = {}
        self._selections: dict[tuple[int, bytes], tuple[Ints, Times, Ints]] = {}

    def codes(self, cells: Sequence[Any] | Floats | Ints) -> Ints:
        key = cells.tobytes() if isinstance(cells, np.ndarray) else tuple(cells)
        if (codes := self._codes.get(key)) is None:
            listed = cells.tolist() if isinstance(cells, np.ndarray) else cells
            codes = self._codes[key] = quality_codes(listed, len(listed), self._unit)
        return codes

    def select(self, value: Floats, codes: Ints) -> Readings:
        """The rows that have a number or a quality, in order of time."""
        is_sample = value == value
        if (key := (id(codes), is_sample.tobytes())) not in self._selections:
            if codes is not self.unstated:
                is_sample |= codes != UNSTATED
            order = self.order
            rows = is_sample.nonzero()[0] if order is None else order[is_sample[order]]
            self._selections[key] = rows, self._times[rows], codes[rows]
        rows, times, codes = self._selections[key]
        readings = Readings(times, value[rows], codes)
        return settle(readings) if self._repeats else readings


def _ascends(times: Times) -> bool:
    return len(times) < 2 or not np.count_nonzero(times[1:] <= times[:-1])
