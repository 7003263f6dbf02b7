"""Entries: values as they were sent, each with its arrival and author. The rules are here.

A tag and time may have several entries. Taken in their order, they give the value that stands.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tuyere_models.core.arrays import Floats, Ints, Mask, Times
from tuyere_models.data.samples import Readings, joined, settle, standing_rows

# The quality of an entry that takes back all earlier ones of its tag and time.
WITHDRAWN = -100
UNKNOWN_AUTHOR = 0  # of values from before authors were kept

TAG, TIME, VALUE, QUALITY, ARRIVAL, AUTHOR = range(6)
COLUMNS = 6


@dataclass(slots=True)
class Entries:
    """Shape (COLUMNS, entries). A value is held as its bits, so that one array holds everything.

    An author above 0 is a row of `authors`. One below 0 is an import, by its negated number.
    """

    table: Ints

    @classmethod
    def of(
        cls, tag: int, readings: Readings, arrival: int | Times, author: int | Ints
    ) -> "Entries":
        table = np.empty((COLUMNS, len(readings)), np.int64)
        table[TAG], table[TIME], table[VALUE] = tag, readings.time, _bits(readings.value)
        table[QUALITY], table[ARRIVAL], table[AUTHOR] = readings.quality, arrival, author
        return cls(table)

    @classmethod
    def of_all(cls, parts: Sequence["Entries"]) -> "Entries":
        tables = [part.table for part in parts]
        return cls(np.concatenate(tables or [np.empty((COLUMNS, 0), np.int64)], axis=1))

    def __len__(self) -> int:
        return int(self.table.shape[1])

    def __getitem__(self, rows: slice | Mask | Ints) -> "Entries":
        if isinstance(rows, slice):
            return Entries(self.table[:, rows])
        return Entries(self.table.take(np.flatnonzero(rows) if rows.dtype == bool else rows, 1))

    @property
    def time(self) -> Times:
        return self.column(TIME)

    def column(self, number: int) -> Ints:
        column: Ints = self.table[number]
        return column

    def readings(self) -> Readings:
        return Readings(self.time, self.column(VALUE).view(np.float64), self.column(QUALITY))

    def order(self) -> Ints:
        """By tag and time. Entries of one tag and time keep their order."""
        return np.lexsort((self.time, self.column(TAG)))

    def by_tag(self) -> Iterator[tuple[int, "Entries"]]:
        """Each tag's entries in time order."""
        ordered = self[self.order()]
        tags = ordered.column(TAG)
        for first, end in pairwise([*np.flatnonzero(_differs(tags)).tolist(), len(tags)]):
            yield tags.item(first), ordered[first:end]

    def readings_of(self, ids: Mapping[str, int]) -> dict[str, Readings]:
        """Of each of these tags that has any, in time order. Equal columns are one array."""
        own = self[self.order()]
        wanted = np.fromiter(ids.values(), np.int64, len(ids))
        firsts, ends = own.column(TAG).searchsorted([wanted, wanted + 1]).tolist()
        whole, found = own.readings(), {}
        shared: dict[bytes, Ints] = {}
        for name, first, end in zip(ids, firsts, ends, strict=True):
            if end > first:
                time, quality = whole.time[first:end], whole.quality[first:end]
                found[name] = Readings(
                    shared.setdefault(time.tobytes(), time),
                    whole.value[first:end],
                    shared.setdefault(quality.tobytes(), quality),
                )
        return found

    def is_first(self) -> Mask:
        """Of ordered entries: the first of each tag and time."""
        return _differs(self.column(TAG)) | _differs(self.time)

    def is_repeat(self) -> Mask:
        """Of ordered entries: those that say just what the one before did."""
        return ~np.asarray(_differs(self.table[:ARRIVAL]).any(axis=0))


class Stored(NamedTuple):
    """What a batch did to the record."""

    changed: int  # values and events that were new or corrected
    replaced: int  # values that took the place of another


class Effect(NamedTuple):
    """What each of some entries does to the record."""

    is_kept: Mask
    changes: Mask  # the value or quality that stands, or is the first
    replaces: Mask  # one that stood


def effect(stored: Entries, sent: Entries) -> Effect:
    """The effect of each entry that is `sent`, in their order, after those that are `stored`.

    A repeat is dropped, unless it repeats another import's entry. That import may be undone, and
    the value must then remain.
    """
    both = Entries.of_all([stored, sent])
    both = both[order := both.order()]
    readings, author = both.readings(), both.column(AUTHOR)
    is_new = both.is_first()
    is_new[1:] |= readings.quality[:-1] == WITHDRAWN
    value_rows, quality_rows = standing_rows(is_new, readings.value, readings.quality)
    differs = _differs(both.column(VALUE)[value_rows]) | _differs(readings.quality[quality_rows])
    follows_import = _differs(author)
    follows_import[1:] &= author[:-1] < 0
    found = np.empty((3, len(both)), bool)
    found[:, order] = ~both.is_repeat() | follows_import, is_new | differs, differs & ~is_new
    return Effect(*found[:, len(stored) :])


def standing(*parts: Readings) -> Readings:
    """One tag's values that stand, from its entries in their order."""
    whole = joined(parts)
    if np.count_nonzero(is_withdrawal := whole.quality == WITHDRAWN):
        times, of_time = np.unique(whole.time, return_inverse=True)
        last_withdrawal = np.full(len(times), -1)
        np.maximum.at(last_withdrawal, of_time[is_withdrawal], np.flatnonzero(is_withdrawal))
        whole = whole[np.arange(len(whole)) > last_withdrawal[of_time]]
    return settle(whole)


def standing_each(parts: Mapping[str, Sequence[Readings]]) -> dict[str, Readings]:
    """`standing` for each tag. Tags whose parts share times and qualities go on sharing them."""
    found: dict[str, Readings] = {}
    plain: dict[tuple[int, ...], Readings] = {}  # of tags with nothing to settle
    for tag, own in parts.items():
        key = tuple([id(part.time) for part in own] + [id(part.quality) for part in own])
        if alike := plain.get(key):
            value = np.concatenate([part.value for part in own])
            found[tag] = Readings(alike.time, value, alike.quality)
            continue
        whole = joined(own)
        time, quality = whole.time, whole.quality
        if np.count_nonzero(time[1:] <= time[:-1]) or np.count_nonzero(quality == WITHDRAWN):
            found[tag] = standing(whole)
        else:
            found[tag] = plain[key] = whole
    return found


def _bits(values: Floats) -> Ints:
    return values.astype(np.float64, copy=False).view(np.int64)


def _differs(cells: Ints) -> Mask:
    """From the one before, along the last axis. The first does."""
    differs = np.ones(cells.shape, bool)
    np.not_equal(cells[..., 1:], cells[..., :-1], out=differs[..., 1:])
    return differs
