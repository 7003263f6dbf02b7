"""From signals to windows of equal steps. Training asks for many at once, serving for one."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tuyere_models.core.arrays import Floats, Ints, Mask, Times, distinct, known_mean
from tuyere_models.data.history import Series

# A signal that reports on change is read this many times a step, which weights it by time.
_HELD_READINGS = 12
# Averaging takes three times the values' memory, so a long history goes one series at a time.
_MAX_TOGETHER = 1 << 20


def step_means(series: Series | None, at: Times, step: int, steps: int) -> Floats:
    """The means of the steps that lead up to each `at`, shape (at, steps), oldest first.

    A step runs from just after its start up to and including its end. It holds only what was
    known by `at`, and is NaN if that is nothing.
    """
    means: Floats = step_means_each([series], at, step, steps)[0]
    return means


def step_means_each(several: Sequence[Series | None], at: Times, step: int, steps: int) -> Floats:
    """Shape (several, at, steps). Windows that overlap are cut from one long window."""
    if len(at) < 2 or any(series and series.delay for series in several):
        return _separate_means(several, at, step, steps)
    aligned = (at - at[len(at) // 2]) % step == 0
    ends = at[aligned]
    starts = (ends - ends.min()) // step
    if (length := int(starts.max()) + steps) > len(ends) * steps:
        return _separate_means(several, at, step, steps)
    whole = _separate_means(several, ends.max(keepdims=True), step, length)[:, 0]
    means = np.empty((len(several), len(at), steps))
    means[:, aligned] = sliding_window_view(whole, steps, axis=-1)[:, starts]
    if len(ends) < len(at):
        means[:, ~aligned] = _separate_means(several, at[~aligned], step, steps)
    return means


def _separate_means(several: Sequence[Series | None], at: Times, step: int, steps: int) -> Floats:
    """Each window by itself. Series that share one array of times are averaged together."""
    means, together = np.empty((len(several), len(at), steps)), defaultdict(list)
    edges = _edges(at, step, steps)
    for row, series in enumerate(several):
        if series is None:
            means[row] = np.nan
        elif series.held:
            back = np.arange(_HELD_READINGS) * step // _HELD_READINGS
            means[row] = known_mean(series.at(_known(edges, series)[:, 1:, None] - back))
        else:
            together[id(series.time), series.delay].append((row, series))
    for group in together.values() if len(at) else ():
        _, leader = group[0]
        bounds = leader.time.searchsorted(_known(edges, leader), "right")
        first, last = bounds.item(bounds.argmin()), bounds.item(bounds.argmax())
        bounds -= first
        is_long = len(group) * max(last - first, bounds.size) > _MAX_TOGETHER
        for some in [[each] for each in group] if is_long else [group]:
            values = np.empty((len(some), last - first + 1))
            for own, (_, series) in zip(values, some, strict=True):
                own[:-1] = series.value[first:last]
            means[[row for row, _ in some]] = _means(values, bounds)
    return means


def _means(values: Floats, bounds: Ints) -> Floats:
    """The means between neighbouring `bounds`, shape (at, steps + 1). Rows end in a spare place."""
    samples = bounds[:, 1:] - bounds[:, :-1]
    if not np.count_nonzero(samples > 1):
        values[:, -1] = np.nan
        return values.take(np.where(samples, bounds[:, :-1], -1), axis=1)
    values[:, -1] = 0
    means = _sums(values, bounds) / np.where(samples, samples, np.nan)
    # A missing value spoils its step's sum. Few series have one, so only those are counted.
    spoilt = (means != means) & (samples > 0)
    if np.count_nonzero(spoilt):
        rows = spoilt.any(axis=(1, 2))
        good = values[rows] == values[rows]
        counts = _sums(good, bounds) * (samples > 0)
        sums = _sums(np.where(good, values[rows], 0), bounds)
        means[rows] = sums / np.where(counts, counts, np.nan)
    return means


def _sums(values: Floats | Mask, bounds: Ints) -> Floats:
    # Each step is summed by itself. A running sum would round differently in a short window than
    # in a long history, and so make serving differ from training.
    sums = np.add.reduceat(values, bounds.ravel(), axis=1, dtype=float)
    return sums.reshape(-1, *bounds.shape)[..., :-1]


def _edges(at: Times, step: int, steps: int) -> Times:
    """Shape (at, steps + 1): the first step's start, and every step's end."""
    return at[:, None] + np.arange(-steps * step, 1, step)


def _known(edges: Times, series: Series) -> Times:
    """The edges, limited to the samples that had been reported by the last edge."""
    return np.minimum(edges, edges[:, -1:] - series.delay) if series.delay else edges


def fill_from_past(window: Floats) -> tuple[Floats, Ints]:
    """Each gap along the last axis filled with the value before it, and that value's age in steps.

    Steps before the first value stay NaN.
    """
    known = window == window
    if np.count_nonzero(known) == known.size:
        return window.copy(), np.zeros(window.shape, np.int64)
    places = np.arange(window.size).reshape(window.shape)
    source = np.where(known, places, places[..., :1])
    np.maximum.accumulate(source, axis=-1, out=source)
    places -= source
    return window.take(source), places


def step_ends(times: Times, step: int) -> Times:
    """The ends of the steps that hold one of the times, in order."""
    return distinct([-(-times // step)]) * step
