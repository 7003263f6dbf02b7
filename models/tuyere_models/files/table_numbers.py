"""Reads a table's columns as numbers, each with its own decimal mark."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from tuyere_models.core.arrays import Floats, Mask
from tuyere_models.core.errors import InputError, quoted
from tuyere_models.files.cells.numbers import AmbiguousNumberError, decimal_mark, read_numbers
from tuyere_models.files.quantities import Quantities
from tuyere_models.files.tables import Chunk, Table

_MARK_WITHIN = 200  # cells from the top of a chunk


class TableNumbers:
    def __init__(self, table: Table) -> None:
        self._table, self._quantities = table, Quantities(table.unit, table.reading)
        self._marks: dict[int, str | None] = {}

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
                (n, tag_of(n) if tag_of else self._table.names[column], cells[n]) for n in unread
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
            if mark := decimal_mark(self._table.cells(column)):
                self._marks[column] = mark
                return read_numbers(cells, mark)
            raise InputError(
                f"{self._table.name}, column {quoted(self._table.names[column])}: {quoted(error)} "
                'may have decimals or thousands: give the unit `decimal = ","` or `decimal = "."` '
                "in the plant file"
            ) from None
