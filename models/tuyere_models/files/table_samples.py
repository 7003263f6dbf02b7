"""Reads raw samples from wide and long tables."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np

from tuyere_models.core.arrays import Ints, Mask
from tuyere_models.core.errors import InputError, TooLargeError, quoted
from tuyere_models.data.samples import Readings, Samples
from tuyere_models.files.cells.numbers import is_number
from tuyere_models.files.columns import cell_text, plain
from tuyere_models.files.matrices import matrix_columns
from tuyere_models.files.quality_columns import NO_SCHEME, QualityColumn
from tuyere_models.files.samples import MAX_NAME, checked_name, quality_codes
from tuyere_models.files.sensor_columns import SensorCheck
from tuyere_models.files.status_columns import long_quality, wide_qualities
from tuyere_models.files.table_numbers import TableNumbers
from tuyere_models.files.tables import Chunk, Part, Table
from tuyere_models.plant.quality import UNSTATED

_UNIT_NAMES = ("unit", "units", "uom", "engunits", "einheit", "unité", "unidad", "单位")
_DESCRIPTION_NAMES = ("description", "descriptor", "beschreibung", "描述", "说明", "名称")
_MAX_NAMED = 5  # columns in one note
_WRONG_NAME = f"the tag is not a name of 1 to {MAX_NAME} printing characters"
_NEEDS_SCHEME = "its quality is a code, and the unit has no `quality` in the plant file"


class SampleReader:
    """Reads one table's chunks. Call `finish` after the last."""

    def __init__(self, table: Table) -> None:
        self._table, self._sensors = table, SensorCheck(table)
        self.numbers = TableNumbers(table)
        self._qualities: dict[int, QualityColumn] = {}  # by the column of values
        self._labels: dict[Part, list[int]] = {}  # columns that may name sensors
        self._tags: dict[Any, str] = {}  # by the cell that names it
        wide, matrices = [], matrix_columns(table)
        for part in table.parts:
            others = [n for n in part.columns if n not in (part.tag_column, part.value_column)]
            if part.value_column is None:
                qualities = wide_qualities(table, others)
            else:
                quality = long_quality(table, others)
                qualities = {} if quality is None else {part.value_column: quality}
            self._qualities |= qualities
            others = sorted(set(others).difference(each.column for each in qualities.values()))
            self._labels[part] = self._sensors.among(others)
            if part.value_column is None:
                wide += [column for column in others if table.names[column] not in matrices]
            else:
                self._note_unread(part.value_column, others)
        self._note_inferred()
        self._wide = set(table.named_once(wide, table.unit.tags))
        times = {n for each in table.time_columns for n in (each.column, each.clock_column)}
        for column, name in enumerate(table.names):
            if not name and column not in times and any(map(cell_text, table.sample[column])):
                table.note(f"column {column + 1} has no name, so it was not read")

    def _note_inferred(self) -> None:
        columns = sorted({each.column for each in self._qualities.values() if not each.is_stated})
        names = list(dict.fromkeys(quoted(self._table.names[column]) for column in columns))
        if names:
            more = f" and {len(names) - _MAX_NAMED} more" if names[_MAX_NAMED:] else ""
            self._table.note(f"qualities were taken from {', '.join(names[:_MAX_NAMED])}{more}")

    def _note_unread(self, value_column: int, others: list[int]) -> None:
        names = self._table.names
        for column in others:
            if names[column] == names[value_column]:
                raise InputError(
                    f"{self._table.name}: two columns are called {quoted(names[column])}: keep one"
                )
            self._table.note(f"column {quoted(names[column])} was not read")

    def read(self, chunk: Chunk) -> Samples:
        """Each tag's samples in the order of their rows. Unlike in others, a time may repeat."""
        read = self._read_wide if chunk.part.tag_column is None else self._read_long
        judged = ((tag, self._judged(tag, readings)) for tag, readings in read(chunk))
        return {tag: readings for tag, readings in judged if len(readings)}

    def _judged(self, tag: str, readings: Readings) -> Readings:
        """Without the samples of a post whose quality codes have no scheme."""
        table = self._table
        if not (self._qualities and table.reading.is_post and table.unit.quality is None):
            return readings
        if count := int(np.count_nonzero(unjudged := readings.quality == NO_SCHEME)):
            table.reading.leave_out(f"{table.name}, tag {quoted(tag)}", _NEEDS_SCHEME, None, count)
        return readings[~unjudged]

    def finish(self) -> None:
        self._sensors.finish()

    def _codes(self, chunk: Chunk, column: int) -> Ints:
        if quality := self._qualities.get(column):
            return quality.codes(self._table, chunk.columns[quality.column])
        return quality_codes(None, len(chunk.time), self._table.unit)

    def _read_wide(self, chunk: Chunk) -> Iterator[tuple[str, Readings]]:
        table = self._table
        unstated = quality_codes(None, len(chunk.time), table.unit)
        for column in filter(self._wide.__contains__, chunk.part.columns):
            if not (tag := self._checked(table.names[column])):
                table.reading.leave_out(
                    f"{table.name}, column {column + 1}", _WRONG_NAME, None, len(chunk.time)
                )
                continue
            value, filled = self.numbers.read(chunk, column)
            if tag not in table.unit.tags and np.isnan(value).all():
                if filled.any() and not any(map(is_number, table.sample[column])):
                    table.note(f"column {quoted(tag)} holds text, so it was not read")
                continue
            self._count(tag)
            codes = self._codes(chunk, column) if column in self._qualities else unstated
            readings, is_whole = Readings(chunk.time, value, codes), filled.all()
            readings = readings if is_whole else readings[filled]
            for other in self._labels[chunk.part] if tag in table.unit.tags else ():
                labels = chunk.columns[other]
                self._sensors.add(
                    other,
                    tag,
                    labels if is_whole else list(compress(labels, filled)),
                    readings.time,
                )
            yield tag, readings

    def _checked(self, name: str) -> str:
        """As `checked_name`, but in a post a wrong name gives ""."""
        try:
            return checked_name(name)
        except InputError:
            if self._table.reading.is_post:
                return ""
            raise

    def _tags_of(self, cells: Sequence[Any]) -> dict[Any, str]:
        """The tag that each distinct cell names, or "" for an empty one."""
        own = dict.fromkeys(cells)
        for cell in own:
            if cell not in self._tags:
                text = cell_text(cell)
                self._tags[cell] = tag = text and self._checked(text)
                self._table.reading.written[tag] = text
                self._count(tag)
        return {cell: self._tags[cell] for cell in own}

    def _count(self, tag: str) -> None:
        tags, limit = self._table.reading.tags, self._table.reading.limits.tags
        if tag and tag not in tags:
            tags.add(tag)
            if len(tags) > limit:
                raise TooLargeError(f"{self._table.name} has more than {limit:,} tags")

    def _read_long(self, chunk: Chunk) -> Iterator[tuple[str, Readings]]:
        table, part = self._table, chunk.part
        assert part.tag_column is not None and part.value_column is not None
        written = chunk.columns[part.tag_column]
        tags = self._tags_of(written)
        value, filled = self.numbers.read(chunk, part.value_column, lambda row: tags[written[row]])
        readings = Readings(chunk.time, value, self._codes(chunk, part.value_column))
        details = [
            (chunk.columns[column], known)
            for names, known in (
                (_UNIT_NAMES, table.reading.units),
                (_DESCRIPTION_NAMES, table.reading.descriptions),
            )
            for column in part.columns
            if plain(table.names[column]) in names
        ]
        for tag, own in _rows_by_tag(written, tags, filled | (readings.quality != UNSTATED)):
            if not tag:
                for row in own.tolist():
                    cause = _WRONG_NAME if cell_text(written[row]) else "the row has no tag"
                    table.reading.leave_out(table.name, cause)
            elif not tag.startswith("$rt_"):  # WinCC's markers of its own stops
                for cells, known in details:
                    if text := cell_text(cells[own[0]]):
                        known.setdefault(tag, text)
                for other in self._labels[part] if tag in table.unit.tags else ():
                    labels = list(map(chunk.columns[other].__getitem__, own.tolist()))
                    self._sensors.add(other, tag, labels, chunk.time[own])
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
