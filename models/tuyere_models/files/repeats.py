"""Averages the values that one file gives for one tag and time, however far apart they stand."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple

import numpy as np

from tuyere_models.core.arrays import Mask, Times
from tuyere_models.core.errors import InputError, quoted
from tuyere_models.data.history import faults
from tuyere_models.data.samples import Readings, Samples, settle
from tuyere_models.files.tables import Table
from tuyere_models.plant.quality import is_good
from tuyere_models.plant.unit import Unit

_MAX_BYTES_IN_MEMORY = 4 << 20


class _Piece(NamedTuple):
    """One tag's readings from one chunk, as they lie in the temporary file."""

    first: int  # this and the next are times
    last: int
    rows: int
    offsets: tuple[int, ...]  # of its times, values and qualities
    table: Table


class FileSamples:
    """Holds one file's samples, on disk if they are many, until all of it has been read."""

    def __init__(self, unit: Unit) -> None:
        self._unit, self._signals = unit, dict(unit.tag_signals)
        self._file = SpooledTemporaryFile(_MAX_BYTES_IN_MEMORY)  # noqa: SIM115
        self._chunks: list[dict[str, _Piece]] = []

    def close(self) -> None:
        self._file.close()

    def add(self, samples: Samples, table: Table) -> None:
        """Each tag's times must be in order, and may repeat."""
        offsets: dict[int, int] = {}  # by identity, since tags share their times and qualities
        self._chunks.append(pieces := {})
        for tag, each in samples.items():
            arrays = each.time, each.value, each.quality
            for array in (array for array in arrays if id(array) not in offsets):
                offsets[id(array)] = self._file.tell()
                try:
                    self._file.write(array.tobytes())
                except OSError as error:
                    raise InputError(
                        f"no room for a temporary file: {error.strerror}. Set TMPDIR"
                    ) from None
            own = tuple(offsets[id(array)] for array in arrays)
            pieces[tag] = _Piece(each.time.item(0), each.time.item(-1), len(each), own, table)

    def averaged(self) -> Iterator[Samples]:
        """The samples of each `add`. A time that is in several has the same mean in each."""
        by_tag = defaultdict(list)
        for chunk in self._chunks:
            for tag, piece in chunk.items():
                by_tag[tag].append(piece)
        means = {tag: self._across(tag, pieces) for tag, pieces in by_tag.items()}
        for chunk in self._chunks:
            load, samples = cache(self._load), {}
            for tag, piece in chunk.items():
                readings = _readings(piece, load)
                if (readings.time[1:] == readings.time[:-1]).any():
                    readings = self._mean(tag, readings, piece.table)
                if across := means[tag]:
                    readings = _patched(readings, across)
                samples[tag] = readings
            yield samples

    def _load(self, offset: int, rows: int, kind: type) -> Any:
        array: Any = np.empty(rows, kind)
        self._file.seek(offset)
        self._file.readinto(array)
        return array

    def _across(self, tag: str, pieces: list[_Piece]) -> Readings | None:
        """The tag's means at the times for which several chunks give different readings."""
        in_order = sorted(pieces, key=lambda piece: piece.first)
        if all(before.last < after.first for before, after in pairwise(in_order)):
            return None
        own = (self._load(piece.offsets[0], piece.rows, np.int64) for piece in pieces)
        times = np.sort(np.concatenate([time[_is_first(time)] for time in own]), kind="stable")
        if not len(shared := times[~_is_first(times)]):
            return None
        loaded = (_readings(piece, self._load) for piece in pieces)
        parts = [each[_positions(each.time, shared)[1]] for each in loaded]
        rows = Readings(
            *(np.concatenate([getattr(p, a) for p in parts]) for a in Readings.__slots__)
        )
        rows = rows[np.argsort(rows.time, kind="stable")]
        is_first = _is_first(rows.time)
        changes = np.append(False, (np.diff(rows.value) != 0) | (np.diff(rows.quality) != 0))
        differs = np.logical_or.reduceat(changes & ~is_first, np.flatnonzero(is_first))
        return self._mean(tag, rows, pieces[0].table)[differs]

    def _mean(self, tag: str, readings: Readings, table: Table) -> Readings:
        """For each time, the mean of its usable values. If it has none, the last row stands."""
        usable = is_good(readings.quality, self._unit.quality) & ~np.isnan(readings.value)
        if signal := self._signals.get(tag):
            for is_faulty in faults(readings, signal, self._unit, readings.time[:0]).values():
                usable &= ~is_faulty
        good = readings[usable]
        if not len(good):
            return settle(readings)
        firsts = np.flatnonzero(_is_first(good.time))
        differs = np.maximum.reduceat(good.value, firsts) > np.minimum.reduceat(good.value, firsts)
        counts = np.diff(firsts, append=len(good))
        mean = np.add.reduceat(good.value / counts.repeat(counts), firsts)
        if signal and differs.any():
            if any(timeline.days_only for timeline in table.time_columns):
                raise InputError(
                    f"{table.name} has several values of {quoted(tag)} a day, and no time of day "
                    "like 14:30. Add it or, for consecutive casts, remove the dates"
                )
            table.note(f"{quoted(tag)} has several values for one time; their mean counts")
        last = good[firsts + counts - 1]
        means = Readings(last.time, np.where(differs, mean, last.value), last.quality)
        return means if len(good) == len(readings) else settle(readings, means)


def _readings(piece: _Piece, load: Any) -> Readings:
    kinds = zip(piece.offsets, (np.int64, np.float64, np.int64), strict=True)
    return Readings(*(load(offset, piece.rows, kind) for offset, kind in kinds))


def _is_first(times: Times) -> Mask:
    """Which of the sorted times differ from the one before."""
    return np.append(True, times[1:] != times[:-1])


def _positions(times: Times, among: Times) -> tuple[Times, Mask]:
    """Where each time is in the sorted `among`, and whether it is there at all."""
    positions = among.searchsorted(times).clip(max=len(among) - 1)
    return positions, among[positions] == times


def _patched(readings: Readings, means: Readings) -> Readings:
    positions, is_shared = _positions(readings.time, means.time)
    own = means[positions]
    value = np.where(is_shared, own.value, readings.value)
    return Readings(readings.time, value, np.where(is_shared, own.quality, readings.quality))
