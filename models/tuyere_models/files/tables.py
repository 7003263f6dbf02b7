"""Finds the table in a sheet, and reads its rows in chunks, with each row's time."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, islice, zip_longest
from typing import Any

import numpy as np

from tuyere_models.core.arrays import Floats, Mask, Times
from tuyere_models.core.errors import InputError, TooLargeError, quoted
from tuyere_models.files.columns import HEADER_WITHIN, Header, cell_text, find_header, tag_column
from tuyere_models.files.dates import is_date
from tuyere_models.files.numbers import AmbiguousNumberError, decimal_mark, is_number, read_numbers
from tuyere_models.files.sheets import MAX_COLUMNS, read_sheets
from tuyere_models.files.source import Reading, Row, Sheet, Source
from tuyere_models.files.time_columns import NO_TIME, find_time_columns, read_times
from tuyere_models.plant.unit import Unit, fold

CHUNK_CELLS = 200_000
_SAMPLE_ROWS = 200
_SUMMARY_WORD = re.compile(
    r"(grand_|sub)?(totals?|sum|summe|average|avg|mean|min(imum)?|max(imum)?|count|gesamt"
    r"|[合总小]计|平均值?|最[大小]值?)\W*"
)


@dataclass(frozen=True)
class Chunk:
    time: Times  # shape (rows,)
    columns: list[Sequence[Any]]


class Table:
    """The part of a sheet below its header."""

    def __init__(self, sheet: Sheet, header: Header, unit: Unit, reading: Reading) -> None:
        self.name, self.names = sheet.name, header.names
        reading.written.update(zip(header.names, header.written, strict=True))
        self._sheet, self._header, self.unit, self.reading = sheet, header, unit, reading
        first_rows = min(_SAMPLE_ROWS, CHUNK_CELLS // len(self.names))
        filled = (row for row in self._body() if any(str(cell).strip() for cell in row))
        self.sample = self._columns(list(islice(filled, first_rows)))
        try:
            self.time_columns = find_time_columns(self.names, self.sample, self._cells, unit)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None
        self.tag_column = tag_column(self.names, self.sample, unit)
        self._marks: dict[int, str | None] = {}

    @cached_property
    def _mark(self) -> str | None:
        """The table's decimal mark, for a column that shows none of its own."""
        return self.unit.decimal or decimal_mark(chain.from_iterable(self.sample))

    def note(self, text: str) -> None:
        self.reading.note(f"{self.name}: {text}")

    def data_columns(self) -> list[int]:
        """The positions of the named columns that are not the row's time."""
        dated = self.time_columns
        times = (dated.column, dated.clock_column) if dated else ()
        return [n for n, name in enumerate(self.names) if name and n not in times]

    def numbers(self, chunk: Chunk, column: int) -> tuple[Floats, Mask]:
        """The column's values, and which of its cells were filled."""
        cells = chunk.columns[column]
        if not self._marks.get(column):
            self._marks[column] = self.unit.decimal or decimal_mark(cells[:_SAMPLE_ROWS])
        try:
            return read_numbers(cells, self._marks[column] or self._mark, self._sheet.semicolons)
        except AmbiguousNumberError as error:
            if mark := decimal_mark(self._cells(column)):
                self._marks[column] = mark
                return read_numbers(cells, mark)
            raise InputError(
                f"{self.name}, column {quoted(self.names[column])}: {quoted(error)} "
                'may have decimals or thousands: give the unit `decimal = ","` or `decimal = "."` '
                "in the plant file"
            ) from None

    def chunks(self) -> Iterator[Chunk]:
        body, first = self._body(), self._header.row + 2
        while rows := list(islice(body, max(CHUNK_CELLS // len(self.names), 1))):
            # When the clocks go back, an hour comes twice. Only one chunk can tell the two apart.
            while self.time_columns and self.time_columns.in_repeated_hour(rows[-1]):
                if len(rows) > 10 * CHUNK_CELLS or not (more := list(islice(body, 50))):
                    break
                rows += more
            self._check_size(rows)
            chunk = self._dated(rows, first) if self.time_columns else self._undated(rows, first)
            first += len(rows)
            self.reading.rows += len(chunk.time)
            if len(chunk.time):
                yield chunk
            self.reading.progress(f"Reading {self.name}", first - 1, self._sheet.height)

    def _dated(self, rows: list[Row], first: int) -> Chunk:
        dated = self.time_columns
        assert dated
        columns = self._columns(rows)
        cells = dated.cells(columns)
        tags = None if self.tag_column is None else columns[self.tag_column]
        time, causes = read_times(cells, dated.form, dated.zone, self.reading.latest, tags)
        keep = np.ones(len(rows), bool)
        for n, cause in causes.items():
            keep[n] = False
            marker = tags and str(tags[n]).startswith("$RT_")  # WinCC notes its own stops so
            if not marker and (cause != NO_TIME or self._is_data(rows[n], first + n)):
                self.reading.leave_out(f"{self.name}, row {first + n}, {quoted(cells[n])}", cause)
        keep &= self._fit_header(rows, first, keep)
        if not keep.all():
            columns = [list(compress(column, keep)) for column in columns]
        return Chunk(time[keep], columns)

    def _undated(self, rows: list[Row], first: int) -> Chunk:
        start = self.reading.next_undated
        if start is None:
            raise InputError(
                f"{self.name} has no column of dates. If its rows are consecutive casts, "
                "`tuyere import --start` dates them"
            )
        keep = np.array([self._is_data(row, first + n) for n, row in enumerate(rows)])
        rows = list(compress(rows, keep & self._fit_header(rows, first, keep)))
        time = start + self.unit.cast_period * np.arange(len(rows))
        if len(rows) and time[-1] > self.reading.latest:
            raise InputError(f"{self.name}: from that start, the casts run into the future")
        self.reading.next_undated = start + self.unit.cast_period * len(rows)
        self.reading.undated_rows += len(rows)
        return Chunk(time, self._columns(rows))

    def _is_data(self, row: Row, number: int) -> bool:
        """False for a blank row, a row of units, a total and a repeated header."""
        texts = [fold(cell_text(cell)) for cell in row]
        if any(map(is_number, row)):
            return not any(map(_SUMMARY_WORD.fullmatch, set(texts).difference(self.names)))
        repeated = (set(texts) - {""}).intersection(self.names)
        # The row of units, right below the header, may repeat the time's name.
        repeats_time = self.time_columns and self.names[self.time_columns.column] in repeated
        is_header = len(repeated) > 1 or (repeats_time and number > self._header.row + 2)
        if is_header and any(a != b for a, b in zip_longest(texts, self.names, fillvalue="")):
            raise _second_header(self.name, number)
        return False

    def _fit_header(self, rows: list[Row], first: int, among: Mask) -> Mask:
        """False for rows that are longer than the header, whose values may have shifted."""
        width = len(self.names)
        fits = np.ones(len(rows), bool)
        is_longer = np.fromiter(map(len, rows), np.int64, len(rows)) > width
        for n in np.flatnonzero(is_longer & among).tolist():
            if any(str(cell).strip() for cell in rows[n][width:]):
                fits[n] = False
                cause = "the row has more cells than the header; is a decimal comma not quoted?"
                self.reading.leave_out(f"{self.name}, row {first + n}", cause)
        return fits

    def _check_size(self, rows: list[Row]) -> None:
        self.reading.cells += len(rows) * len(self.names)
        limits = self.reading.limits
        if self.reading.cells > limits.cells or self.reading.rows + len(rows) > limits.rows:
            raise TooLargeError(
                f"{self.name} has more than {limits.rows:,} rows or {limits.cells:,} cells: send "
                "it in parts, or use `tuyere import`"
            )

    def _body(self) -> Iterator[Row]:
        return islice(self._sheet.rows(), self._header.row + 1, None)

    def _cells(self, column: int) -> Iterator[Any]:
        return (row[column] for row in self._body() if len(row) > column)

    def _columns(self, rows: list[Row]) -> list[Sequence[Any]]:
        width = len(self.names)
        if set(map(len, rows)) != {width}:
            rows = [row if len(row) == width else [*row, *[""] * width][:width] for row in rows]
        # `zip` would make an iterator for each row, and keep the garbage collector busy.
        cells = list(chain.from_iterable(rows))
        return [cells[column::width] for column in range(width)]


def _second_header(sheet: str, row: int) -> InputError:
    return InputError(
        f"{sheet}, row {row}: a second header, with other columns than the first. Give each table "
        "its own file or sheet"
    )


def _looks_like_data(row: Row) -> bool:
    """Whether a row above the header is data, and not a title or a line of details."""
    cells = [cell for cell in row if str(cell).strip()]
    dated = any(map(is_date, cells[:1])) or (any(map(is_date, cells)) and is_number(cells[0]))
    return len(cells) > 1 and (all(map(is_number, cells)) or (dated and any(map(is_number, cells))))


def read_tables(source: Source, unit: Unit, reading: Reading) -> Iterator[Table]:
    """The file's tables. Those without dates are used only if no table has dates."""
    undated, dated, refusal = [], False, None
    for sheet in read_sheets(source, unit, reading):
        top = list(islice(sheet.rows(), HEADER_WITHIN))
        if any(len(row) > MAX_COLUMNS for row in top):
            raise TooLargeError(f"{sheet.name} has more than {MAX_COLUMNS:,} columns")
        header = find_header(top, unit)
        below = top[header.row + 1 :] if header else []
        numbered = any(is_number(cell) for row in below for cell in row)
        # Under a header that we know, the first rows may all be "No Data".
        if not header or not (numbered or (below and header.score[0] >= 2)):
            refusal = f"{sheet.name} has no header with rows of numbers below it"
            reading.note(f"{refusal}, so it was not read")
            continue
        if any(map(_looks_like_data, top[: header.row])):
            raise _second_header(sheet.name, header.row + 1)
        table = Table(sheet, header, unit, reading)
        if table.time_columns:
            dated = True
            yield table
        else:
            undated.append(table)
    known = [table for table in undated if unit.tags.intersection(table.names)]
    for table in undated:
        if dated or table not in known:
            refusal = f"{table.name} has no column of dates"
            reading.note(f"{refusal}, so it was not read")
        else:
            yield table
    if not dated and not known:
        raise InputError(refusal or f"{source.name} is empty")
