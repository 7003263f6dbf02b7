"""Reads a table's rows in chunks, with each row's time."""

from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress, islice
from typing import Any

import numpy as np

from tuyere_models.core.arrays import Mask, Times
from tuyere_models.core.errors import InputError, TooLargeError, quoted
from tuyere_models.core.times import EARLIEST, LATEST
from tuyere_models.files.headers import Header
from tuyere_models.files.long_tables import long_columns
from tuyere_models.files.source import Reading, Row, Sheet
from tuyere_models.files.stray_rows import StrayRows
from tuyere_models.files.timing.midnight import AmbiguousDayError, WallTimes
from tuyere_models.files.timing.time_columns import NO_TIME, place_times, possible_utc_times
from tuyere_models.files.timing.timeline_finder import TimelineFinder
from tuyere_models.files.timing.timelines import Timeline
from tuyere_models.plant.unit import Unit

CHUNK_CELLS = 200_000
_SAMPLE_ROWS, _SAMPLE_CELLS = 200, 200_000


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
        self.sheet, self._header, self.unit, self.reading = sheet, header, unit, reading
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
        self._strays = StrayRows(self.name, header, self.time_columns, reading)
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
            self.reading.progress(f"Reading {self.name}", first + len(rows) - 1, self.sheet.height)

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
            self._strays.refuse_second_header(rows[n], first + n)
        fits = self._strays.fit_header(rows, first, is_dated)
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
        dated = [columns[column] for column in part.columns]
        time, causes = place_times(wall, local, timeline.zone, latest, tags, convert, dated)
        keep = np.ones(len(time), bool)
        for n, cause in causes.items():
            keep[n] = False
            marker = tags and str(tags[n]).startswith("$RT_")  # WinCC notes its own stops so
            own = [columns[column][n] for column in timeline.span]
            if not marker and (cause != NO_TIME or self._strays.has_values(own)):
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
        keep = np.array(list(map(self._strays.has_values, rows)))
        for n in np.flatnonzero(~keep).tolist():
            self._strays.refuse_second_header(rows[n], first + n)
        rows = list(compress(rows, keep & self._strays.fit_header(rows, first, keep)))
        time = start + self.unit.cast_period * np.arange(len(rows))
        if len(rows) and time[-1] > self.reading.latest:
            raise InputError(f"{self.name}: from that start, the casts run into the future")
        self.reading.next_undated = start + self.unit.cast_period * len(rows)
        self.reading.undated_rows += len(rows)
        return Chunk(self.parts[0], time, dict(enumerate(self._columns(rows))))

    def _check_size(self, rows: int, cells: int) -> None:
        limits = self.reading.limits
        if cells > limits.cells or rows > limits.rows:
            raise TooLargeError(
                f"{self.name} has more than {limits.rows:,} rows or {limits.cells:,} cells: send "
                "it in parts, or use `tuyere import`"
            )

    def _body(self) -> Iterator[Row]:
        return islice(self.sheet.rows(), self._header.row + 1, None)

    def cells(self, column: int) -> Iterator[Any]:
        return (row[column] for row in self._body() if len(row) > column)

    def _columns(self, rows: list[Row]) -> list[Sequence[Any]]:
        width = len(self.names)
        if set(map(len, rows)) != {width}:
            rows = [row if len(row) == width else [*row, *[""] * width][:width] for row in rows]
        # `zip` would make an iterator for each row, and keep the garbage collector busy.
        cells = list(chain.from_iterable(rows))
        return [cells[column::width] for column in range(width)]
