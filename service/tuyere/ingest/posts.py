"""A post's rows by their times: moving them, and finding which of them are stored already."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from tuyere.storage.record.entries import WITHDRAWN
from tuyere_models.core.arrays import Ints, Mask, Times, distinct
from tuyere_models.core.times import EARLIEST, iso, time_of
from tuyere_models.data.events import Event
from tuyere_models.data.samples import Readings, settle
from tuyere_models.files.batches import Batch

# Gives what stands in the record of those tags and kinds of event, from one time to another.
ReadRecord: TypeAlias = Callable[[Collection[str], int, int], Batch]

_OWN_TIME = re.compile(r"2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{3})?Z")  # as `iso` writes one


class Post(NamedTuple):
    batch: Batch  # none of its tags is without readings
    arrival: int


def names_of(batch: Batch) -> frozenset[str]:
    """Its tags, and the kinds of its events."""
    return frozenset([*batch.samples, *(event.kind for event in batch.events)])


def times_of(batch: Batch) -> Times:
    """The times of its rows, ascending. Other arrays here have an entry for each of these."""
    events = np.array([event.time for event in batch.events], np.int64)
    return distinct([*(each.time for each in batch.samples.values()), events])


def moved(batch: Batch, times: Times, by: Ints, keep: Mask, since: int = EARLIEST) -> Batch:
    """The rows to `keep`, each later `by` its entry.

    A time in an event's body, such as a heat's start, moves with it unless it is before `since`.
    """
    samples = {}
    for tag, each in batch.samples.items():
        rows = times.searchsorted(each.time)
        if len(kept := Readings(each.time + by[rows], each.value, each.quality)[keep[rows]]):
            samples[tag] = settle(kept)
    rows = times.searchsorted([event.time for event in batch.events])
    events = zip(batch.events, by[rows].tolist(), keep[rows], strict=True)
    return Batch(samples, [_moved(event, own, since) for event, own, is_kept in events if is_kept])


def is_stored(batch: Batch, times: Times, by: Ints, read: ReadRecord) -> Mask:
    """The rows that would say nothing new of their time, if each were later `by` its entry."""
    found = np.ones(len(times), bool)
    for shift in np.unique(by).tolist():
        own = times[by == shift]
        stored = read(names_of(batch), own.item(0) + shift, own.item(-1) + shift)
        identities = {(event.key, event.time - shift) for event in stored.events}
        new = [np.array([e.time for e in batch.events if (e.key, e.time) not in identities], int)]
        for tag, sent in batch.samples.items():
            old = readings_at(stored, tag, sent.time + shift)
            is_same = (old.value == sent.value) | (
                np.isnan(sent.value) & (old.quality != WITHDRAWN)
            )
            new.append(sent.time[~is_same])
        found &= ~(np.isin(times, np.concatenate(new)) & (by == shift))
    return found


def readings_at(stored: Batch, tag: str, times: Times) -> Readings:
    """The tag's readings at those times. Where it has none, they are withdrawals."""
    if not (own := stored.samples.get(tag)):
        return Readings(times, np.full(len(times), np.nan), np.full(len(times), WITHDRAWN))
    near = own[own.time.searchsorted(times).clip(max=len(own) - 1)]
    has = near.time == times
    return Readings(
        times, np.where(has, near.value, np.nan), np.where(has, near.quality, WITHDRAWN)
    )


def _moved(event: Event, by: int, since: int) -> Event:
    times = {
        name: iso(time_of(cell) + by)
        for name, cell in event.body.items()
        if by and isinstance(cell, str) and _is_time(cell) and time_of(cell) >= since
    }
    return replace(event, time=event.time + by, body=event.body | times)


def _is_time(text: str) -> bool:
    try:
        return bool(_OWN_TIME.fullmatch(text)) and time_of(text) > EARLIEST
    except ValueError:
        return False
