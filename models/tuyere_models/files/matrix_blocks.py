"""Finds matrices that are written as plants keep them: a row of angles and of rings for each dump.

The rows of one matrix are a *block*. Its time is in its rows, in its first row, or above it.
"""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tuyere_models.files.cells.dates import is_date
from tuyere_models.files.cells.numbers import is_reading
from tuyere_models.files.cells.times_of_day import is_clock, plain_text
from tuyere_models.files.columns import TIME_NAMES, VALUE_NAMES, cell_text, plain
from tuyere_models.files.matrix_words import (
    ANGLE_WORDS,
    RowName,
    dump_name,
    material_of,
    row_name,
)
from tuyere_models.files.source import Row
from tuyere_models.files.stray_rows import SUMMARY_WORD
from tuyere_models.files.timing.timelines import ENTRY, title_dates
from tuyere_models.plant.chute import MATERIALS
from tuyere_models.plant.unit import fold

_LABELS_WITHIN = 24  # cells from the left
_MAX_LABEL = 60  # characters
_MIN_POSITIONS = 3  # with fewer numbers in a row, it may be a long table's value and quality
_ANGLE = re.compile(ANGLE_WORDS)
_NUMBERED = re.compile(r"[^\d.,:-]{0,12}(\d\d?)[^\d.,:]{0,12}")  # 3, P3, 3档, 1 (wall)
_CLOCK = re.compile(r"(?<![\d+-])\d\d?[:时点]\d\d(:\d\d)?( ?[ap]m|z| ?[+-]\d\d:?\d\d)?")
ABOVE = -1  # stands for the column of a time that is written above its block


class TimePlace(NamedTuple):
    column: int
    is_clock: bool


@dataclass
class Block:
    row: int  # its first, from 0
    times: dict[TimePlace, Any]
    # In the order written. Each has its name, and for each setting its cells by position.
    dumps: list[tuple[str, dict[str, dict[int, Any]]]] = field(default_factory=list)

    @property
    def names(self) -> set[RowName]:
        return {RowName(dump, setting) for dump, rows in self.dumps for setting in rows}

    def add(self, name: RowName, cells: dict[int, Any]) -> None:
        own = (rows for dump, rows in self.dumps if dump == name.dump and name.setting not in rows)
        if (rows := next(own, None)) is None:
            self.dumps.append((name.dump, rows := {}))
        rows[name.setting] = cells


def holds_blocks(top: Sequence[Row]) -> bool:
    """Whether a sheet's first rows have one of angles, and one of rings."""
    # An unsplit line of CSV is one cell, and too long for a label.
    cells = (cell for row in top for cell in row[:_LABELS_WITHIN] if isinstance(cell, str))
    if not _ANGLE.search(" ".join(c for c in set(cells) if len(c) < _MAX_LABEL).lower()):
        return False
    labelled = [(row, name) for row in top if (name := _label(row)[1])]
    angles = [_count(cells) for cells, name in labelled if name.setting == "angles"]
    if max(angles, default=0) < _MIN_POSITIONS:
        return False
    if any(plain(fold(cell_text(cell))) in VALUE_NAMES for row in top for cell in row):
        return False  # a long table, whose tags may have any names
    if any(_count(cells) for cells, name in labelled if name.setting == "rings"):
        return True
    # Where the dumps share their angles, a row of rings may have only its dump's name.
    named = {material_of(dump_name(cell_text(c))) for row in top if _count(row) for c in row[:4]}
    return named >= {*MATERIALS}


def _label(row: Row) -> tuple[int, RowName | None]:
    """The first cell that says "angles" or "rings", with its column."""
    for column, cell in enumerate(row[:_LABELS_WITHIN]):
        name = row_name(cell) if isinstance(cell, str) else None
        if name and not SUMMARY_WORD.fullmatch(name.dump) and name.dump != "总":
            return column, name
    return 0, None


def _count(cells: Row) -> int:
    return sum(is_reading(cell if isinstance(cell, str) else str(cell)) for cell in cells)


def _numbered(row: Row) -> dict[int, int]:
    """The position of each column, if the row is a header that counts them up or down."""
    found = (_NUMBERED.fullmatch(plain_text(cell_text(cell))) for cell in row)
    runs: list[dict[int, int]] = [{}]
    for column, match in enumerate(found):
        if match:
            if abs(int(match[1]) - runs[-1].get(column - 1, -9)) != 1:
                runs.append({})
            runs[-1][column] = int(match[1])
    run = max(runs, key=len)
    is_count = len(set(run.values())) == len(run) >= _MIN_POSITIONS
    return run if is_count and not _count([c for n, c in enumerate(row) if n not in run]) else {}


class BlockFinder:
    """`dumps` are the names that are known besides the usual ones."""

    def __init__(self, rows: list[Row], dumps: Container[str], time_names: Sequence[str]) -> None:
        self._rows, self._dumps = rows, dumps
        self._labels = [_label(row) for row in rows]
        labelled = [(row, column) for row, (column, name) in self._each() if name]
        self._dump_column = self._find_dump_column()
        before = next((n for n, (_, name) in enumerate(self._labels) if name), 0)
        header = next(
            (row for row in rows[before::-1] if _numbered(row) and not _label(row)[1]), ()
        )
        self.is_numbered = bool(header)
        self.names = [cell_text(cell) for cell in header]  # of the columns
        self._positions = _numbered(header) or self._unnumbered()
        others = {n for row, _ in labelled for n in range(len(row))} - self._positions.keys()
        names = {n: fold(self.names[n]) if n < len(header) else "" for n in sorted(others)}
        listed = [n for n, name in names.items() if name in time_names]
        self._named_times = listed or [n for n, name in names.items() if plain(name) in TIME_NAMES]
        self._time_columns = listed or [n for n, name in names.items() if not ENTRY.search(name)]
        self._has_dates = any(not at.is_clock for row, _ in labelled for at in self._times_in(row))

    def _each(self) -> Iterator[tuple[Row, tuple[int, RowName | None]]]:
        return zip(self._rows, self._labels, strict=True)

    def _is_dump(self, name: str) -> bool:
        return name in self._dumps or material_of(name) is not None

    def _find_dump_column(self) -> int | None:
        """The one with the most names of dumps. A column of shifts may have a C too."""
        texts = {(n, c) for row in self._rows for n, c in enumerate(row[:_LABELS_WITHIN])}
        found = defaultdict(set)
        for column, cell in texts:
            is_text = isinstance(cell, str) and not is_reading(cell) and not row_name(cell)
            if is_text and self._is_dump(name := dump_name(cell)):
                found[column].add(name)
        last = max(column for column, _ in self._labels) + 1
        near = [column for column in sorted(found) if column <= last and len(found[column]) > 1]
        return max(near, key=lambda column: len(found[column]), default=None)

    def _unnumbered(self) -> dict[int, int]:
        """The columns from the labels to the last angle."""
        angles = [(row, n) for row, (n, name) in self._each() if name and name.setting == "angles"]
        first = max(self._dump_column or 0, *(column for _, column in angles)) + 1
        last = max(n for row, _ in angles for n, cell in enumerate(row) if is_reading(cell))
        return {column: column - first + 1 for column in range(first, last + 1)}

    def _times_in(self, row: Row) -> dict[TimePlace, Any]:
        cells = ((n, row[n]) for n in self._time_columns if n < len(row))
        return {
            TimePlace(n, is_clock(cell)): cell
            for n, cell in cells
            if is_date(cell) or is_clock(cell) or (n in self._named_times and _has_digit(cell))
        }

    def _times_above(self, row: Row) -> dict[TimePlace, Any]:
        """Those of a row without angles or rings."""
        if self._has_dates:  # then a title's date is not a matrix's
            return {}
        days, written = [cell for cell in row if is_date(cell)], title_dates(row)
        text = plain_text(" ".join(cell_text(c) for c in row if not is_clock(c)))
        if not days and len(written) == 1:
            clock = _CLOCK.search(text, text.find(written[0]) + len(written[0]))
            days = [f"{written[0]} {clock[0]}" if clock else written[0]]
        times = {TimePlace(ABOVE, False): days[0]} if len(days) == len(written) == 1 else {}
        return times | {TimePlace(ABOVE, True): cell for cell in row if is_clock(cell)}

    def _dump_in(self, row: Row) -> str:
        column = self._dump_column
        text = cell_text(row[column]) if column is not None and column < len(row) else ""
        return "" if row_name(text) else dump_name(text)

    def blocks(self) -> list[Block]:
        blocks, positions = [Block(0, {})], self._positions
        dump, shared = "", None  # the dump last named, and angles that were given for all dumps
        for number, (row, (_, name)) in enumerate(self._each()):
            cells = {position: row[n] for n, position in positions.items() if n < len(row)}
            if SUMMARY_WORD.fullmatch(own := self._dump_in(row)):
                continue
            if not name and shared is not None and self._is_dump(own) and _count([*cells.values()]):
                name = RowName(own, "rings")
            times = self._times_in(row) if name else self._times_above(row)
            block = blocks[-1]
            is_new = not name or any(block.times.get(at, c) != c for at, c in times.items())
            if times and is_new and (block.dumps or shared):
                days = {at: cell for at, cell in block.times.items() if not at.is_clock}
                blocks.append(block := Block(number, days))
                dump, shared = "", None
            block.times |= times
            if not name:
                if self.is_numbered and len(again := _numbered(row)) >= len(positions) - 2:
                    positions = again or positions
                dump = own if self._is_dump(own) else dump
                continue
            if not block.dumps:
                block.row = number
            if named := name.dump if self._is_dump(name.dump) else own or name.dump:
                dump = named
            if name.setting == "angles" and not named and (not dump or shared is not None):
                shared = cells
                continue
            if shared is not None and name.setting == "rings":
                block.add(RowName(dump, "angles"), shared)
            block.add(RowName(dump, name.setting), cells)
        return _joined([block for block in blocks if block.dumps])


def _joined(blocks: list[Block]) -> list[Block]:
    """Brings a matrix's rows together, where a table is not sorted by time."""
    joined, by_time = [], dict[frozenset[tuple[TimePlace, Any]], Block]()
    for block in blocks:
        earlier = by_time.setdefault(frozenset(block.times.items()), block)
        if earlier.names.isdisjoint(block.names):
            for dump, rows in block.dumps:
                for setting, cells in rows.items():
                    earlier.add(RowName(dump, setting), cells)
        else:
            joined.append(block)
    return joined


def _has_digit(cell: Any) -> bool:
    return any(map(str.isdigit, str(cell)))
