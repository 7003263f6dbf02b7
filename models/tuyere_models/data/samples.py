"""Raw samples: what a plant sent, before any mapping, conversion or check."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from tuyere_models.core.arrays import Floats, Ints, Mask, Times
from tuyere_models.plant.quality import UNSTATED


@dataclass(slots=True)
class Readings:
    """One tag's samples. Each array has shape (samples,), may be shared, and is never changed."""

    time: Times
    value: Floats  # NaN where text such as "I/O Timeout" stood in place of a number
    quality: Ints

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: slice | Mask | Ints) -> "Readings":
        return Readings(self.time[rows], self.value[rows], self.quality[rows])


# By folded tag. Each tag's times ascend and do not repeat.
Samples: TypeAlias = dict[str, Readings]


def settle(*parts: Readings) -> Readings:
    """Sorts readings by time. Of two for the same time, the one that is given later is kept.

    A later reading without a number erases nothing: it changes the quality if it states one.
    The database applies the same rule, so training from files sees what serving sees.
    """
    time = np.concatenate([part.time for part in parts])
    value = np.concatenate([part.value for part in parts])
    quality = np.concatenate([part.quality for part in parts])
    if (time[1:] > time[:-1]).all():
        return Readings(time, value, quality)
    order = np.argsort(time, kind="stable")
    time, value, quality = time[order], value[order], quality[order]
    first = np.append(True, time[1:] != time[:-1])
    last = np.append(first[1:], True)

    def latest(stated: Mask) -> Ints:
        rows = np.maximum.accumulate(np.where(stated | first, np.arange(len(time)), 0))
        return np.asarray(rows[last])

    numbered = ~np.isnan(value)
    return Readings(
        time[last], value[latest(numbered)], quality[latest(numbered | (quality != UNSTATED))]
    )


def merge(batches: Iterable[Samples]) -> Samples:
    parts = defaultdict(list)
    for batch in batches:
        for tag, readings in batch.items():
            parts[tag].append(readings)
    return {tag: settle(*each) for tag, each in parts.items()}


def count(samples: Samples) -> int:
    return sum(map(len, samples.values()))


def span(samples: Samples) -> tuple[int, int]:
    """The first and last sample times. There must be a sample."""
    times = [readings.time for readings in samples.values() if len(readings.time)]
    return min(time.item(0) for time in times), max(time.item(-1) for time in times)


def between(samples: Samples, start: int, end: int, held: Iterable[str] = ()) -> Samples:
    """The samples from `start` to `end` inclusive; for `held` tags, also the one before."""
    held = set(held)
    cut = {}
    for tag, readings in samples.items():
        first, last = readings.time.searchsorted([start, end + 1]).tolist()
        if last > (first := max(first - (tag in held), 0)):
            cut[tag] = readings[first:last]
    return _with_shared_times(cut)


def _with_shared_times(samples: Samples) -> Samples:
    """Tags that were read together get one array of times, so they can be averaged together."""
    known: dict[tuple[int, int], Times] = {}
    shared = {}
    for tag, own in samples.items():
        time = known.setdefault((len(own), own.time.item(-1)), own.time)
        is_same = time is own.time or not np.count_nonzero(time != own.time)
        shared[tag] = Readings(time, own.value, own.quality) if is_same else own
    return shared
