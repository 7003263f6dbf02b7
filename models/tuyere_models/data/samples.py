"""Raw samples: what a plant sent, before any mapping, conversion or check."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import TypeAlias

import numpy as np

from tuyere_models.core.arrays import Floats, Ints, Mask, Times, is_first
from tuyere_models.core.times import LATEST, MINUTE
from tuyere_models.plant.quality import UNSTATED

APART = 2 * LATEST  # so that no window can reach into another
# Of the distant past, a model may read just the last sample in each step of this length.
THIN_STEP = 10 * MINUTE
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


def joined(parts: Collection[Readings]) -> Readings:
    """One after another, as they are. There must be a part."""
    return Readings(
        np.concatenate([part.time for part in parts]),
        np.concatenate([part.value for part in parts]),
        np.concatenate([part.quality for part in parts]),
    )


def settle(*parts: Readings) -> Readings:
    """Sorts readings by time. Of two for the same time, the one that is given later is kept.

    A later reading without a number erases nothing: it changes the quality if it states one.
    The database applies the same rule, so training from files sees what serving sees.
    """
    whole = joined(parts)
    if (ascends := whole.time[1:] > whole.time[:-1]).all():
        return whole
    # A late or corrected sample is mostly a recent one, and all before it is in order.
    ordered, rest = np.split(whole.time, [ascends.argmin() + 1])
    start = ordered.searchsorted(rest.min())
    time, value, quality = _ARRAYS(whole[start + np.argsort(whole.time[start:], kind="stable")])
    first = is_first(time)
    last = np.append(first[1:], True)
    value_rows, quality_rows = standing_rows(first, value, quality)
    settled = Readings(time[last], value[value_rows[last]], quality[quality_rows[last]])
    return joined([whole[:start], settled])


def standing_rows(first: Mask, value: Floats, quality: Ints) -> tuple[Ints, Ints]:
    """The rows whose value and quality stand after each reading. `first` marks a time's first."""
    rows, gives_value = np.arange(len(first)), first | (value == value)
    return (
        np.maximum.accumulate(rows * gives_value),
        np.maximum.accumulate(rows * (gives_value | (quality != UNSTATED))),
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
    cuts: dict[tuple[int, int, bool], tuple[slice, Times, Ints]] = {}
    known: dict[tuple[int, int], Times] = {}
    for tag, readings in samples.items():
        if (key := (id(readings.time), id(readings.quality), tag in held)) not in cuts:
            first, last = readings.time.searchsorted([start, end + 1]).tolist()
            time = readings.time[rows := slice(max(first - (tag in held), 0), last)]
            # Tags that were read together get one array of times, so they are averaged together.
            alike = known.setdefault((len(time), time.item(-1)), time) if len(time) else time
            is_alike = alike is time or not np.count_nonzero(alike != time)
            cuts[key] = rows, alike if is_alike else time, readings.quality[rows]
        rows, time, quality = cuts[key]
        if len(time):
            cut[tag] = Readings(time, readings.value[rows], quality)
    return cut


def thinned(samples: Samples, before: int) -> Samples:
    """Of the samples before that time, only each tag's last one in each THIN_STEP of the clock."""
    fewer, cuts = {}, {}
    for tag, each in samples.items():
        if (key := (id(each.time), id(each.quality))) not in cuts:
            count = int(each.time.searchsorted(before))
            rows = np.append(_last_of_steps(each.time[:count]), np.arange(count, len(each)))
            cuts[key] = rows, each.time[rows], each.quality[rows]
        rows, time, quality = cuts[key]
        fewer[tag] = Readings(time, each.value[rows], quality)
    return fewer


def _last_of_steps(time: Times) -> Ints:
    ends = time
    if len(time) and (time[-1] - time[0]) // THIN_STEP < len(time):  # fewer steps than samples
        ends = np.arange(time[0], time[-1] + THIN_STEP, THIN_STEP)
    rows: Ints = time.searchsorted(-(-ends // THIN_STEP) * THIN_STEP, "right") - 1
    return rows[is_first(rows)]


def stitched(windows: Sequence[Samples], at: Times) -> tuple[Samples, Times]:
    """The windows one after another and far apart, to answer as one batch; and each shifted `at`.

    All must have the same tags, since one that is absent changes how others are read. None may
    report on change, as its value would stand until the next window.
    """
    shifts = APART * np.arange(len(windows))
    samples, shared = {}, {}
    for tag in windows[0]:
        times, values, codes = zip(*[_ARRAYS(window[tag]) for window in windows], strict=True)
        if (key := tuple(map(id, times + codes))) not in shared:
            time = np.concatenate(times) + shifts.repeat([*map(len, times)])
            shared[key] = time, np.concatenate(codes)
        time, quality = shared[key]
        samples[tag] = Readings(time, np.concatenate(values), quality)
    return samples, at + shifts
