"""Finds the rows of a query that it did not give the time before, and reads them as a table."""

import csv
import io
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress, islice
from typing import Any

import numpy as np

from tuyere.ingest.posts import moved, times_of
from tuyere.ingest.sources.sql.connection import Piece
from tuyere.ingest.sources.tables import Rows
from tuyere_models.core.arrays import Ints
from tuyere_models.core.errors import InputError
from tuyere_models.core.times import now
from tuyere_models.files.headers import HEADER_WITHIN
from tuyere_models.files.matrix_blocks import holds_blocks
from tuyere_models.files.source import Source
from tuyere_models.plant.unit import Unit

_MAX_REMEMBERED = 10_000_000  # rows, at 8 bytes each; further ones count as new every time
_MAX_REFUSALS = 60  # in the search for one piece's bad rows
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+")


def _with_whole_blocks(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """Joins the pieces of a table whose matrices take several rows each."""
    rest = iter(pieces)
    for names, cells in islice(rest, 1):
        later = rest if holds_blocks(cells[:HEADER_WITHIN]) else ()
        yield Piece(names, [*cells, *(row for _, more in later for row in more)])
    yield from rest


class NewRows:
    def __init__(self, unit: Unit, since: int = 0) -> None:
        """Rows from before `since` are dropped."""
        self._unit, self._since = unit, since
        self._known: Ints = np.empty(0, np.int64)  # the rows' hashes, sorted
        self._due: int | None = None
        self.warnings: list[str] = []  # about the last rows that were new
        self.newest = 0
        self.seconds = 0.0  # that the last reading took, without the work on new rows

    def among(self, pieces: Iterable[Piece]) -> Iterator[Rows]:
        """For each piece of one reading, its new rows."""
        if self._due and self._due <= now():
            self._known, self._due = self._known[:0], None
        found, room, is_first = [self._known[:0]], _MAX_REMEMBERED, True
        self.seconds, resumed = 0.0, time.monotonic()
        for names, cells in _with_whole_blocks(pieces):
            # Of their text, since −1 and −2 have one hash, and a cell may have none.
            hashes = np.fromiter((hash(str(tuple(row))) for row in cells), np.int64, len(cells))
            found.append(hashes[:room])
            room -= len(found[-1])
            self.seconds += time.monotonic() - resumed
            is_new = self._is_new(hashes)
            # A new row may complete or correct a matrix whose other rows are old.
            is_whole = any(is_new) and holds_blocks(cells[:HEADER_WITHIN])
            rows = self._read(names, cells if is_whole else list(compress(cells, is_new)))
            if rows.batches or rows.warnings:
                self.warnings = (rows.warnings if is_first else self.warnings + rows.warnings)[:20]
                is_first = False
            self.newest = max(self.newest, rows.newest)
            self._due = min(filter(None, (self._due, rows.due)), default=None)
            yield rows
            resumed = time.monotonic()
        self.seconds += time.monotonic() - resumed
        self._known = np.sort(np.concatenate(found))

    def _is_new(self, hashes: Ints) -> list[bool]:
        """A row that has come a second time is new, as in the hour that the clocks repeat."""
        distinct, places, counts = np.unique(hashes, return_inverse=True, return_counts=True)
        known = self._known.searchsorted(distinct, "right") - self._known.searchsorted(distinct)
        return list((counts > known)[places])

    def _read(self, names: list[str], cells: Sequence[Sequence[Any]]) -> Rows:
        """If the reader refuses the rows, their halves are tried, so a bad row costs no other."""
        rows, parts, refusals = Rows(), [cells] if cells else [], 0
        while parts:
            try:
                rows.read(self._as_file(names, part := parts.pop()), self._unit)
            except InputError as error:
                if len(part) > 1 and (refusals := refusals + 1) <= _MAX_REFUSALS:
                    parts += [part[len(part) // 2 :], part[: len(part) // 2]]
                elif error.message not in rows.warnings:
                    rows.warnings.append(error.message)
        for n, batch in enumerate(rows.batches if self._since else ()):
            times = times_of(batch)
            kept = moved(batch, times, 0 * times, times >= self._since)
            rows.batches[n] = replace(kept, clock_change=batch.clock_change)
        return rows

    def _as_file(self, names: list[str], cells: Sequence[Sequence[Any]]) -> Source:
        written = io.StringIO()
        csv.writer(written).writerows([names, *(map(self._written, row) for row in cells)])
        content = written.getvalue().encode("utf-8-sig", "replace")
        return replace(Source.of_bytes("the query", content), decimal=".")

    def _written(self, cell: Any) -> Any:
        if isinstance(cell, str):  # a laboratory's results are often text
            text = " ".join(cell.replace("\0", "").split())
            is_decimal = self._unit.decimal != "." and _DECIMAL_COMMA.fullmatch(text)
            return text.replace(",", ".") if is_decimal else text
        if isinstance(cell, bytes | memoryview):
            return ""
        return int(cell) if isinstance(cell, bool) else cell
