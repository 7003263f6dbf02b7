"""Finds the table in a sheet, and reads its rows in chunks, with each row's time."""

import re
from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, islice, zip_longest
from typing import Any

import numpy as np

from tuyere_models.core.arrays import Floats, Mask, Times
from tuyere_models.core.errors import InputError, TooLargeError, quoted
from tuyere_models.core.times import EARLIEST, LATEST
from tuyere_models.files.columns import cell_text
from tuyere_models.files.dates import is_date
from tuyere_models.files.headers import HEADER_WITHIN, Header, find_header
from tuyere_models.files.long_tables import long_columns
from tuyere_models.files.midnight import AmbiguousDayError, WallTimes
from tuyere_models.files.numbers import (
    AmbiguousNumberError,
    decimal_mark,
    is_number,
    is_reading,
    read_numbers,
)
from tuyere_models.files.quantities import Quantities
from tuyere_models.files.sheets import MAX_COLUMNS, read_sheets
from tuyere_models.files.source import Reading, Row, Sheet, Source
from tuyere_models.files.time_columns import NO_TIME, place_times, possible_utc_times
from tuyere_models.files.timelines import Timeline, TimelineFinder
from tuyere_models.plant.unit import Unit, fold

CHUNK_CELLS = 200_000
_SAMPLE_ROWS, _SAMPLE_CELLS = 200, 200_000
_SUMMARY_WORD = re.compile(
    r"(grand_|sub)?(totals?|sum|summe|average|avg|mean|min(imum)?|max(imum)?|count|gesamt"
    r"|[合总小][计計]|итого|합계|평균|moyenne|mittelwert|promedio|平均值?|最[大小]值?)\W*"
)


@dataclass(frozen=True, eq=False)
class Part:
    """Columns that share their times. Most tables have one part, and some one for each tag."""

    timeline: Timeline | None
    columns: list[int]  # those with a name, other than the time's
    tag_column: int | None  # this and the next are None unless the part is long
    value_column: int | None


@dataclass(frozen=True)
class Chunk:
    part: Part
    time: Times  # shape (rows,)
    columns: Mapping[int, Sequence[Any]]  # the part's, by position in the table


class Table:
    """The part of a sheet below its header."""

    def __init__(self, sheet: Sheet, header: Header, unit: Unit, reading: Reading) -> None:
        self.name, self.names = sheet.name, header.names
        reading.written.update(zip(header.names, header.written, strict=True))
        reading.units.update(header.units)
        reading.descriptions.update(header.descriptions)
        self._sheet, self._header, self.unit, self.reading = sheet, header, unit, reading
        self._chunk_rows = max(CHUNK_CELLS // len(self.names), 1)
        first_rows = min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(self.names))
        filled = (row for row in self._body() if any(str(cell).strip() for cell in row))
        self.sample = self._columns(list(islice(filled, first_rows)))
        try:
            self.time_columns = TimelineFinder(sheet, header, self.sample, unit, self.note).find()
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None
        self.parts = [self._part(each) for each in self.time_columns] or [self._part(None)]
        self.tag_column = self.parts[0].tag_column
        self._marks: dict[int, str | None] = {}
        self._quantities = Quantities(unit, reading)
        tag_columns = {part.timeline: part.tag_column for part in self.parts if part.timeline}
        self._walls = WallTimes(tag_columns, self.sample, self._all_columns(), self.note)

    def _part(self, timeline: Timeline | None) -> Part:
        span = timeline.span if timeline else range(len(self.names))
        times = (timeline.column, timeline.clock_column) if timeline else ()
        columns = [n for n in span if self.names[n] and n not in times]
        # A search through all rows, for each of many parts, would take too long.
        rows = self._body() if len(self.time_columns) < 2 else iter(())
        return Part(
            timeline, columns, *long_columns(self.names, columns, self.sample, rows, self.unit)
        )

    @cached_property
    def _mark(self) -> str | None:
        """The table's decimal mark, for a column that shows none of its own."""
        return decimal_mark(chain.from_iterable(self.sample))

    def note(self, text: str) -> None:
        self.reading.note(f"{self.name}: {text}")

    def named_once(self, columns: Sequence[int], used: Container[str]) -> list[int]:
        """The columns whose name no other has. A name that is `used` must be such a one."""
        counts = Counter(self.names[column] for column in columns)
        for name in (name for name, count in counts.items() if count > 1):
            if name in used:
                raise InputError(f"{self.name}: two columns are called {quoted(name)}: rename one")
            self.note(f"several columns are called {quoted(name)}, so they were not read")
        return [column for column in columns if counts[self.names[column]] == 1]

    def numbers(
        self, chunk: Chunk, column: int, tag_of: Callable[[int], str] | None = None
    ) -> tuple[Floats, Mask]:
        """The column's values, and which of its cells were filled. `tag_of` takes a row."""
        cells = chunk.columns[column]
        values, filled = self._numbers(cells, column)
        if unread := np.flatnonzero(filled & np.isnan(values)).tolist():
            own = ((n, tag_of(n) if tag_of else self.names[column], cells[n]) for n in unread)
            if found := list(self._quantities.among(own)):
                rows, numbers, scales, offsets = map(list, zip(*found, strict=True))
                values[rows] = self._numbers(numbers, column)[0] * scales + offsets
        return values, filled

    def _numbers(self, cells: Sequence[Any], column: int) -> tuple[Floats, Mask]:
        if not self._marks.get(column):
            stated = self._sheet.decimal or self.unit.decimal
            self._marks[column] = stated or decimal_mark(cells[:_SAMPLE_ROWS])
        try:
            return read_numbers(cells, self._marks[column] or self._mark, self._sheet.semicolons)
        except AmbiguousNumberError as error:
            if mark := decimal_mark(self.cells(column)):
                self._marks[column] = mark
                return read_numbers(cells, mark)
            raise InputError(
                f"{self.name}, column {quoted(self.names[column])}: {quoted(error)} "
                'may have decimals or thousands: give the unit `decimal = ","` or `decimal = "."` '
                "in the plant file"
            ) from None

    def chunks(self) -> Iterator[Chunk]:
        try:
            yield from self._chunks()
        except AmbiguousDayError as error:
            raise InputError(f"{self.name}: {error}") from None

    def _chunks(self) -> Iterator[Chunk]:
        body, done = self._body(), 0
        while rows := list(islice(body, self._chunk_rows)):
            # When the clocks go back, an hour comes twice. Only one chunk can tell the two apart.
            while self._in_repeated_hour(rows[-1], done + len(rows) - 1):
                if len(rows) > 10 * _SAMPLE_CELLS or not (more := list(islice(body, 50))):
                    break
                rows += more
            self.reading.cells += len(rows) * len(self.names)
            self._check_size(self.reading.rows + len(rows), self.reading.cells)
            first = self._header.row + 2 + done
            chunks = (
                list(self._dated(rows, done)) if self.time_columns else [self._undated(rows, first)]
            )
            done += len(rows)
            self.reading.rows += max(len(chunk.time) for chunk in chunks)
            yield from (chunk for chunk in chunks if len(chunk.time))
            self.reading.progress(f"Reading {self.name}", first + len(rows) - 1, self._sheet.height)

    def _in_repeated_hour(self, row: Row, number: int) -> bool:
        columns = self._columns([row])
        for timeline in self.time_columns:
            wall, local = self._walls.peek(timeline, columns, number)
            if local[0] and EARLIEST <= wall[0] < LATEST:
                earlier, later = possible_utc_times(wall, timeline.zone)
                if earlier[0] != later[0]:
                    return True
        return False

    def _all_columns(self) -> Iterator[list[Sequence[Any]]]:
        body, count = self._body(), 0
        while rows := list(islice(body, self._chunk_rows)):
            count += len(rows)
            self._check_size(0, count * len(self.names))
            yield self._columns(rows)

    def _dated(self, rows: list[Row], start: int) -> Iterator[Chunk]:
        columns, first = self._columns(rows), self._header.row + 2 + start
        placed = [self._placed(part, columns, start, first) for part in self.parts]
        is_dated = np.any([keep for _, keep in placed], axis=0)
        for n in np.flatnonzero(~is_dated).tolist():
            self._refuse_second_header(rows[n], first + n)
        fits = self._fit_header(rows, first, is_dated)
        for part, (time, keep) in zip(self.parts, placed, strict=True):
            own = {column: columns[column] for column in part.columns}
            if not (keep := keep & fits).all():
                own = {column: list(compress(cells, keep)) for column, cells in own.items()}
            yield Chunk(part, time[keep], own)

    def _placed(
        self, part: Part, columns: Sequence[Sequence[Any]], start: int, first: int
    ) -> tuple[Times, Mask]:
        """Each row's UTC time, and whether it can be used. Data without one is reported."""
        timeline = part.timeline
        assert timeline
        tags = None if part.tag_column is None else columns[part.tag_column]
        wall, local = self._walls.read(timeline, columns, start)
        latest, convert = self.reading.latest, self.reading.to_utc
        time, causes = place_times(wall, local, timeline.zone, latest, tags, convert)
        keep = np.ones(len(time), bool)
        for n, cause in causes.items():
            keep[n] = False
            marker = tags and str(tags[n]).startswith("$RT_")  # WinCC notes its own stops so
            own = [columns[column][n] for column in timeline.span]
            if not marker and (cause != NO_TIME or self._has_values(own)):
                written = quoted(timeline.written(columns, n))
                self.reading.leave_out(f"{self.name}, row {first + n}, {written}", cause)
        return time, keep

    def _undated(self, rows: list[Row], first: int) -> Chunk:
        start = self.reading.next_undated
        if start is None:
            raise InputError(
                f"{self.name} has no column of dates. If its rows are consecutive casts, "
                "`tuyere import --start` dates them"
            )
        keep = np.array(list(map(self._has_values, rows)))
        for n in np.flatnonzero(~keep).tolist():
            self._refuse_second_header(rows[n], first + n)
        rows = list(compress(rows, keep & self._fit_header(rows, first, keep)))
        time = start + self.unit.cast_period * np.arange(len(rows))
        if len(rows) and time[-1] > self.reading.latest:
            raise InputError(f"{self.name}: from that start, the casts run into the future")
        self.reading.next_undated = start + self.unit.cast_period * len(rows)
        self.reading.undated_rows += len(rows)
        return Chunk(self.parts[0], time, dict(enumerate(self._columns(rows))))

    def _refuse_second_header(self, row: Row, number: int) -> None:
        texts, lines = [fold(cell_text(cell)) for cell in row], self._header.lines
        if any(map(is_number, row)) or (len(lines) > 1 and tuple(filter(None, texts)) in lines):
            return
        repeated = (set(texts) - {""}).intersection(self.names)
        # The row of units, right below the header, may repeat the time's name.
        repeats_time = any(self.names[each.column] in repeated for each in self.time_columns)
        is_header = len(repeated) > 1 or (repeats_time and number > self._header.row + 2)
        if is_header and any(a != b for a, b in zip_longest(texts, self.names, fillvalue="")):
            raise _second_header(self.name, number)

    def _has_values(self, cells: Sequence[Any]) -> bool:
        """Whether there is a number among the cells, and no word such as Total."""
        if not any(map(is_reading, cells)):
            return False
        texts = {fold(cell_text(cell)) for cell in cells}
        return not any(_SUMMARY_WORD.fullmatch(text) and text not in self.names for text in texts)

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

    def _check_size(self, rows: int, cells: int) -> None:
        limits = self.reading.limits
        if cells > limits.cells or rows > limits.rows:
            raise TooLargeError(
                f"{self.name} has more than {limits.rows:,} rows or {limits.cells:,} cells: send "
                "it in parts, or use `tuyere import`"
            )

    def _body(self) -> Iterator[Row]:
        return islice(self._sheet.rows(), self._header.row + 1, None)

    def cells(self, column: int) -> Iterator[Any]:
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
        numbered = any(is_reading(cell) for row in below for cell in row)
        # Under a header that we know, the first rows may all be "No Data".
        if not header or not (numbered or (below and header.score[0] >= 2)):
            refusal = f"{sheet.name} has no header with rows of numbers below it"
            reading.note(f"{refusal}, so it was not read")
            continue
        if any(map(_looks_like_data, top[: header.main_row])):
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
