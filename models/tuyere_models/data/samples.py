"""Raw samples: what a plant sent, before any mapping, conversion or check."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import TypeAlias

import numpy as np

from tuyere_models.core.arrays import Floats, Ints, Mask, Times
from tuyere_models.core.times import LATEST
from tuyere_models.plant.quality import UNSTATED

_APART = 2 * LATEST  # so that no window can reach into another
_ARRAYS = attrgetter("time", "value", "quality")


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
    return sum([len(readings.time) for readings in samples.values()])


def span(samples: Samples) -> tuple[int, int]:
    """The first and last sample times. There must be a sample."""
    times = [readings.time for readings in samples.values() if len(readings.time)]
    return min(time.item(0) for time in times), max(time.item(-1) for time in times)


def between(samples: Samples, start: int, end: int, held: Iterable[str] = ()) -> Samples:
    """The samples from `start` to `end` inclusive; for `held` tags, also the one before."""
    held, cut = set(held), {}
    known: dict[tuple[int, int], Times] = {}
    for tag, readings in samples.items():
        first, last = readings.time.searchsorted([start, end + 1]).tolist()
        if last > (first := max(first - (tag in held), 0)):
            cut[tag] = own = readings[first:last]
            # Tags that were read together get one array of times, so they are averaged together.
            time = known.setdefault((len(own), own.time.item(-1)), own.time)
            if time is not own.time and not np.count_nonzero(time != own.time):
                own.time = time
    return cut


def stitched(windows: Sequence[Samples], at: Times) -> tuple[Samples, Times]:
    """The windows one after another and far apart, to answer as one batch; and each shifted `at`.

    All must have the same tags, since one that is absent changes how others are read. None may
    report on change, as its value would stand until the next window.
    """
    shifts = _APART * np.arange(len(windows))
    samples, shared = {}, {}
    for tag in windows[0]:
        times, values, codes = zip(*[_ARRAYS(window[tag]) for window in windows], strict=True)
        if (key := tuple(map(id, times + codes))) not in shared:
            time = np.concatenate(times) + shifts.repeat([*map(len, times)])
            shared[key] = time, np.concatenate(codes)
        time, quality = shared[key]
        samples[tag] = Readings(time, np.concatenate(values), quality)
    return samples, at + shifts
