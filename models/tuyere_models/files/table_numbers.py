"""Reads a table's columns as numbers, each with its own decimal mark."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from tuyere_models.core.arrays import Floats, Mask
from tuyere_models.core.errors import InputError, quoted
from tuyere_models.files.cells.numbers import (
    AmbiguousNumberError,
    decimal_mark,
    is_number,
    read_number,
    read_numbers,
)
from tuyere_models.files.quantities import Quantities
from tuyere_models.files.tables import Chunk, Table

_MARK_WITHIN = 200  # cells from the top of a chunk
_AMBIGUOUS = (
    'may have decimals or thousands: give the unit `decimal = ","` or `decimal = "."` in the plant '
    "file"
)


class TableNumbers:
    def __init__(self, table: Table) -> None:
        self._table, self._quantities = table, Quantities(table.unit, table.reading)
        self._marks: dict[int, str | None] = {}
        self._was_ambiguous = False

    @cached_property
    def _mark(self) -> str | None:
        """The table's decimal mark, for a column that shows none of its own."""
        return decimal_mark(chain.from_iterable(self._table.sample))

    def read(
        self, chunk: Chunk, column: int, tag_of: Callable[[int], str] | None = None
    ) -> tuple[Floats, Mask]:
        """The column's values, and which of its cells were filled. `tag_of` takes a row."""
        cells = chunk.columns[column]
        values, filled = self._numbers(cells, column)
        if unread := np.flatnonzero(filled & np.isnan(values)).tolist():
            own = (
                (n, tag_of(n) if tag_of else self._table.names[column], cells[n])
                for n in unread
                if not is_number(cells[n])
            )
            if found := list(self._quantities.among(own)):
                rows, numbers, scales, offsets = map(list, zip(*found, strict=True))
                values[rows] = self._numbers(numbers, column)[0] * scales + offsets
        return values, filled

    def _numbers(self, cells: Sequence[Any], column: int) -> tuple[Floats, Mask]:
        if not self._marks.get(column):
            stated = self._table.sheet.decimal or self._table.unit.decimal
            self._marks[column] = stated or decimal_mark(cells[:_MARK_WITHIN])
        try:
            return read_numbers(
                cells, self._marks[column] or self._mark, self._table.sheet.semicolons
            )
        except AmbiguousNumberError as error:
            # A search through all rows, for each of many columns, would take too long.
            if mark := decimal_mark(cells if self._was_ambiguous else self._table.cells(column)):
                self._marks[column] = mark
                return read_numbers(cells, mark)
            where = f"{self._table.name}, column {quoted(self._table.names[column])}"
            if not self._table.reading.is_post:
                raise InputError(f"{where}: {quoted(error)} {_AMBIGUOUS}") from None
            self._was_ambiguous = True
            return self._unambiguous(cells, f"{where}, {quoted(error)}")

    def _unambiguous(self, cells: Sequence[Any], where: str) -> tuple[Floats, Mask]:
        """As `read_numbers`. An ambiguous cell is reported, and is filled but has no number."""
        doubt_points, ambiguous = self._table.sheet.semicolons, set()
        for cell in set(cells):
            try:
                read_number(cell, None, doubt_points)
            except AmbiguousNumberError:
                ambiguous.add(cell)
        count = sum(cell in ambiguous for cell in cells)
        self._table.reading.leave_out(where, f"it {_AMBIGUOUS}", None, count)
        return read_numbers(["?" if c in ambiguous else c for c in cells], None, doubt_points)
