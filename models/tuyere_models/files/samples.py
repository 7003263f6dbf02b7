"""Reads raw samples from wide and long tables, and from the columns of a JSON body."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from tuyere_models.core.arrays import Floats, Ints, Mask, Times
from tuyere_models.core.errors import InputError, quoted
from tuyere_models.data.samples import Readings, Samples, settle
from tuyere_models.files.columns import QUALITY_NAMES, VALUE_NAMES, cell_text, named, plain
from tuyere_models.files.dates import DateFormat
from tuyere_models.files.matrices import holds_matrices
from tuyere_models.files.numbers import is_number
from tuyere_models.files.source import Reading
from tuyere_models.files.tables import Chunk, Table
from tuyere_models.files.time_columns import read_times
from tuyere_models.plant.chute import COLUMNS
from tuyere_models.plant.quality import UNSTATED, quality_code
from tuyere_models.plant.unit import Unit, fold

# By tag. A list may hold nulls, and one of qualities words; an array holds only numbers.
Columns: TypeAlias = Mapping[str, Sequence[Any] | Floats | Ints]

MAX_NAME = 200
_FLOAT = np.dtype(np.float64)
_OWN_QUALITY = re.compile(r"(.+?)[_.:/(\[-]*(?:quality|status|validity|质量码?)[)\]]?|(.+)[_.]q")


def checked_name(name: str) -> str:
    return _checked(name[: 2 * MAX_NAME])  # cut first, so that the cache stays small


@lru_cache(4096)
def _checked(name: str) -> str:
    folded = fold(name)
    if not 0 < len(folded) <= MAX_NAME or not folded.isprintable():
        raise InputError(f"{quoted(name)} is not a name of 1 to {MAX_NAME} printing characters")
    return folded


def chunk_samples(table: Table, chunk: Chunk) -> Samples:
    read = _read_wide if table.tag_column is None else _read_long
    samples = {}
    for tag, sent in read(table, chunk):
        if len(sent) and _ascends(sent.time):
            samples[tag] = sent
        elif len(sent):
            samples[tag] = kept = settle(sent)
            kept_values = kept.value[np.searchsorted(kept.time, sent.time)]
            if tag in table.unit.tags and (np.abs(kept_values - sent.value) > 0).any():
                if table.time_columns and table.time_columns.days_only:
                    raise InputError(
                        f"{table.name} has several values of {quoted(tag)} a day, and no time of "
                        "day like 14:30. Add it or, for consecutive casts, remove the dates"
                    )
                table.note(f"{quoted(tag)} has two values for one time; the later row counts")
    return samples


def _read_wide(table: Table, chunk: Chunk) -> Iterator[tuple[str, Readings]]:
    columns = table.data_columns()
    qualities = _quality_columns(table, columns)
    for column, name in enumerate(table.names):
        is_time = table.time_columns and column == table.time_columns.column
        if not name and not is_time and any(map(is_number, table.sample[column])):
            table.note(f"column {column + 1} has no name, so it was not read")
    seen, matrices = set(), holds_matrices(table)
    unstated = _codes(None, len(chunk.time), table.unit)
    for column in columns:
        if column in qualities.values() or (matrices and table.names[column] in COLUMNS):
            continue
        tag = checked_name(table.names[column])
        value, filled = table.numbers(chunk, column)
        if tag not in table.unit.tags and np.isnan(value).all():
            if filled.any() and not any(map(is_number, table.sample[column])):
                table.note(f"column {quoted(tag)} holds text, so it was not read")
            continue
        if tag in seen:
            raise InputError(f"{table.name}: two columns are called {quoted(tag)}: rename one")
        seen.add(tag)
        codes = unstated
        if column in qualities:
            codes = _codes(chunk.columns[qualities[column]], len(value), table.unit)
        readings = Readings(chunk.time, value, codes)
        yield tag, readings if filled.all() else readings[filled]


def _quality_columns(table: Table, columns: list[int]) -> dict[int, int]:
    """For each column of values, the column of its quality: "TAG quality", or one for the row."""
    free = [column for column in columns if table.names[column] not in table.unit.tags]
    # In a wide table, a column that is only called "status" may be the furnace's.
    shared = [column for column in free if named([table.names[column]], QUALITY_NAMES[:-1]) == 0]
    if len(shared) == 1:
        qualities = {column: shared[0] for column in columns if column != shared[0]}
    else:
        qualities = {column - 1: column for column in shared}
    positions = {table.names[column]: column for column in columns}
    for column in free:
        found = _OWN_QUALITY.fullmatch(table.names[column][:MAX_NAME])
        if found and (owner := positions.get(found[1] or found[2])) is not None:
            qualities[owner] = column
    return qualities


def _read_long(table: Table, chunk: Chunk) -> Iterator[tuple[str, Readings]]:
    value_column = named(table.names, VALUE_NAMES)
    assert table.tag_column is not None and value_column is not None
    value, filled = table.numbers(chunk, value_column)
    others = [n for n in table.data_columns() if n not in (table.tag_column, value_column)]
    quality_column = _long_quality_column(table, others)
    for column in others:
        if column != quality_column:
            table.note(f"column {quoted(table.names[column])} was not read")
    cells = None if quality_column is None else chunk.columns[quality_column]
    readings = Readings(chunk.time, value, _codes(cells, len(value), table.unit))
    written = chunk.columns[table.tag_column]
    tags = {cell: cell_text(cell) and checked_name(cell_text(cell)) for cell in set(written)}
    table.reading.written.update((tag, cell_text(cell)) for cell, tag in tags.items())
    for tag, own in _rows_by_tag(written, tags, filled | (readings.quality != UNSTATED)):
        if not tag:
            for _ in own:
                table.reading.leave_out(table.name, "the row has no tag")
        elif not tag.startswith("$rt_"):  # WinCC's markers of its own stops
            yield tag, readings[own]


def _rows_by_tag(
    cells: Sequence[Any], tags: Mapping[Any, str], among: Mask
) -> list[tuple[str, Ints]]:
    """Each tag with its rows, in the order of their first rows. `tags` has the tag of each cell."""
    numbers = {tag: number for number, tag in enumerate(tags.values())}
    by_cell = {cell: numbers[tag] for cell, tag in tags.items()}
    of_row = np.fromiter(map(by_cell.__getitem__, cells), np.int64, len(cells))
    rows = np.flatnonzero(among)
    rows = rows[np.argsort(of_row[rows], kind="stable")]
    groups = np.split(rows, np.flatnonzero(np.diff(of_row[rows])) + 1) if len(rows) else []
    return [(tags[cells[own[0]]], own) for own in sorted(groups, key=lambda own: own.item(0))]


def _long_quality_column(table: Table, columns: list[int]) -> int | None:
    def looks_like_quality(column: int) -> bool:
        name, words = table.names[column], (str(cell).lower() for cell in table.sample[column])
        has_words = any(word.startswith(("good", "bad", "uncertain")) for word in words)
        return has_words or "qual" in name or plain(name) in ("q", "good", "isgood", "valid")

    known = named(table.names, QUALITY_NAMES)
    return next(filter(looks_like_quality, columns), None) if known is None else known


def _codes(cells: Sequence[Any] | None, rows: int, unit: Unit) -> Ints:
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
        self.unstated = _codes(None, len(times), unit)
        self.order = None if _ascends(times) else np.argsort(times, kind="stable")
        self._repeats = self.order is not None and not _ascends(times[self.order])
        self._codes: dict[object, Ints] = {}
        self._selections: dict[tuple[int, bytes], tuple[Ints, Times, Ints]] = {}

    def codes(self, cells: Sequence[Any] | Floats | Ints) -> Ints:
        key = cells.tobytes() if isinstance(cells, np.ndarray) else tuple(cells)
        if (codes := self._codes.get(key)) is None:
            listed = cells.tolist() if isinstance(cells, np.ndarray) else cells
            codes = self._codes[key] = _codes(listed, len(listed), self._unit)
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
