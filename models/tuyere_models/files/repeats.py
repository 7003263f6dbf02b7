"""Averages the values that one file gives for one tag and time, however far apart they stand.

All tags are handled as one series, so that many tags cost no more than many rows. In place of
times it has keys: the time, plus the tag's number times `_APART`.
"""

from collections.abc import Iterator
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

import numpy as np

from tuyere_models.core.arrays import Ints, Mask, is_first
from tuyere_models.core.errors import InputError, quoted
from tuyere_models.core.times import LATEST
from tuyere_models.data.history import faults
from tuyere_models.data.packing import Packed
from tuyere_models.data.samples import Readings, Samples, joined, settle
from tuyere_models.files.tables import Table
from tuyere_models.plant.quality import is_good
from tuyere_models.plant.unit import Unit

_APART = LATEST + 1  # so a key has room for the million tags that `Limits` allows
_MAX_BYTES_IN_MEMORY = 4 << 20
_MAX_COMPARED = 2_000_000  # rows of several chunks that are in memory at once
_NONE = Readings(np.empty(0, np.int64), np.empty(0), np.empty(0, np.int64))


class _Spans(NamedTuple):
    """Ranges of keys, with both ends. Each array has shape (spans,)."""

    first: Ints
    last: Ints

    def meet(self, first: Ints, last: Ints) -> Mask:
        """Which of those ranges have a key in these, which must ascend and not overlap."""
        return self.last.searchsorted(first) < self.first.searchsorted(last, "right")


class _Chunk(NamedTuple):
    offset: int  # in the temporary file
    sizes: tuple[int, ...]  # of its columns there
    spans: _Spans  # one for each tag
    table: Table


class FileSamples:
    """Holds one file's samples compressed, on disk if they are many, until all of it is read."""

    def __init__(self, unit: Unit) -> None:
        self._unit, self._signals = unit, dict(unit.tag_signals)
        self._file = SpooledTemporaryFile(_MAX_BYTES_IN_MEMORY)  # noqa: SIM115
        self._chunks: list[_Chunk | None] = []
        self._numbers: dict[str, int] = {}
        self._mapped: dict[str, Table] = {}  # the first table of each tag that a signal reads

    def close(self) -> None:
        self._file.close()

    def add(self, samples: Samples, table: Table) -> None:
        """Each tag's times may be in any order, and may repeat."""
        if not samples:
            self._chunks.append(None)
            return
        numbers = [self._numbers.setdefault(tag, len(self._numbers)) for tag in samples]
        self._mapped = dict.fromkeys(self._signals.keys() & samples, table) | self._mapped
        rows = joined(samples.values())
        keys = rows.time + np.repeat(np.array(numbers) * _APART, [*map(len, samples.values())])
        rows = _in_order(Readings(keys, rows.value, rows.quality))
        starts = rows.time.searchsorted(np.sort(numbers) * _APART)
        spans = _Spans(rows.time[starts], rows.time[np.append(starts[1:], len(rows)) - 1])
        packed = Packed.of(rows)
        self._chunks.append(_Chunk(self._file.tell(), tuple(map(len, packed)), spans, table))
        try:
            self._file.write(b"".join(packed))
        except OSError as error:
            raise InputError(
                f"no room for a temporary file: {error.strerror}. Set TMPDIR"
            ) from None

    def averaged(self) -> Iterator[Samples]:
        """The samples of each `add`. A time that is in several has the same mean in each."""
        tags, chunks = list(self._numbers), list(filter(None, self._chunks))
        shared = _overlaps([chunk.spans for chunk in chunks]) if chunks[1:] else None
        means = self._across(chunks, shared) if shared and len(shared.first) else _NONE
        for chunk in self._chunks:
            if chunk is None:
                yield {}
                continue
            rows = self._load(chunk)
            if not is_first(rows.time).all():
                rows = self._mean(rows, chunk.table)
            if len(means):
                places = means.time.searchsorted(rows.time).clip(max=len(means) - 1)
                rows = settle(rows, means[places[means.time[places] == rows.time]])
            yield _by_tag(rows, chunk.spans, tags)

    def _load(self, chunk: _Chunk) -> Readings:
        self._file.seek(chunk.offset)
        return Packed(*map(self._file.read, chunk.sizes)).readings()

    def _across(self, chunks: list[_Chunk], shared: _Spans) -> Readings:
        """The means at those of the `shared` keys for which the readings differ."""
        chunks = [chunk for chunk in chunks if shared.meet(*chunk.spans).any()]
        parts, count = [], 0
        for rows in map(self._load, chunks):
            parts.append(rows[shared.meet(rows.time, rows.time)])
            if (count := count + len(parts[-1])) > _MAX_COMPARED and len(shared.first) > 1:
                parts.clear()
                # Halved by time and not by tag, since each half is then in fewer chunks.
                halves = map(np.sort, np.array_split(np.argsort(shared.first % _APART), 2))
                spans = (_Spans(shared.first[half], shared.last[half]) for half in halves)
                return _in_order(joined([self._across(chunks, half) for half in spans]))
        rows = _in_order(joined(parts))
        starts = is_first(rows.time)
        changes = np.append(False, (np.diff(rows.value) != 0) | (np.diff(rows.quality) != 0))
        differs = np.logical_or.reduceat(changes & ~starts, np.flatnonzero(starts))
        return self._mean(rows[differs[np.cumsum(starts) - 1]])

    def _mean(self, rows: Readings, table: Table | None = None) -> Readings:
        """For each key, the mean of its usable values. If it has none, the last row stands."""
        usable = is_good(rows.quality, self._unit.quality) & ~np.isnan(rows.value)
        for tag, own in self._mapped_rows(rows.time):
            for is_faulty in faults(rows[own], self._signals[tag], self._unit, _NONE.time).values():
                usable[own] &= ~is_faulty
        good = rows[usable]
        if not len(good):
            return settle(rows)
        firsts = np.flatnonzero(is_first(good.time))
        differs = np.maximum.reduceat(good.value, firsts) > np.minimum.reduceat(good.value, firsts)
        counts = np.diff(firsts, append=len(good))
        mean = np.add.reduceat(good.value / counts.repeat(counts), firsts)
        last = good[firsts + counts - 1]
        for tag, _ in self._mapped_rows(last.time[differs]):
            _note_mean(tag, table or self._mapped[tag])
        means = Readings(last.time, np.where(differs, mean, last.value), last.quality)
        return means if len(good) == len(rows) else settle(rows, means)

    def _mapped_rows(self, keys: Ints) -> Iterator[tuple[str, slice]]:
        """Each mapped tag that has some of the sorted keys, and where those are."""
        for number, tag in sorted((self._numbers[tag], tag) for tag in self._mapped):
            start, end = keys.searchsorted([number * _APART, (number + 1) * _APART])
            if start < end:
                yield tag, slice(start, end)


def _note_mean(tag: str, table: Table) -> None:
    if any(timeline.days_only for timeline in table.time_columns):
        raise InputError(
            f"{table.name} has several values of {quoted(tag)} a day, and no time of day "
            "like 14:30. Add it or, for consecutive casts, remove the dates"
        )
    table.note(f"{quoted(tag)} has several values for one time; their mean counts")


def _in_order(rows: Readings) -> Readings:
    is_sorted = (rows.time[1:] >= rows.time[:-1]).all()
    return rows if is_sorted else rows[np.argsort(rows.time, kind="stable")]


def _overlaps(several: list[_Spans]) -> _Spans:
    """The ranges that two or more of the spans cover."""
    starts = np.sort(np.concatenate([spans.first for spans in several]))
    ends = np.sort(np.concatenate([spans.last for spans in several]))
    # Two are open wherever one starts before as many have ended as had started.
    is_shared = starts[1:] <= ends[:-1]
    first, last = starts[1:][is_shared], ends[:-1][is_shared]
    gaps = np.flatnonzero(first[1:] > last[:-1])
    return _Spans(np.append(first[:1], first[gaps + 1]), np.append(last[gaps], last[-1:]))


def _by_tag(rows: Readings, spans: _Spans, tags: list[str]) -> Samples:
    """Tags that have the same times or qualities share those arrays, which saves work later."""
    starts, samples = rows.time.searchsorted(spans.first).tolist(), {}
    shared: dict[bytes, Ints] = {}
    numbers, ends = (spans.first // _APART).tolist(), [*starts[1:], len(rows)]
    for number, own in zip(numbers, map(slice, starts, ends), strict=True):
        time, quality = (
            shared.setdefault(each.tobytes(), each)
            for each in (rows.time[own] - number * _APART, rows.quality[own].copy())
        )
        samples[tags[number]] = Readings(time, rows.value[own], quality)
    return samples
