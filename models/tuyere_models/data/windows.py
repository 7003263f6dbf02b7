"""From signals to windows of equal steps. Training asks for many at once, serving for one."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from tuyere_models.core.arrays import Floats, Ints, Times, known_mean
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
    """Shape (several, at, steps). Series that share one array of times are averaged together."""
    means, together = np.full((len(several), len(at), steps), np.nan), defaultdict(list)
    edges = _edges(at, step, steps)
    for row, series in enumerate(several):
        if series and series.held:
            back = np.arange(_HELD_READINGS) * step // _HELD_READINGS
            means[row] = known_mean(series.at(_known(edges, series)[:, 1:, None] - back))
        elif series:
            together[id(series.time), series.delay].append((row, series))
    for group in together.values() if len(at) else ():
        _, leader = group[0]
        bounds = leader.time.searchsorted(_known(edges, leader), "right")
        first, last = bounds.item(bounds.argmin()), bounds.item(bounds.argmax())
        is_long = len(group) * max(last - first, bounds.size) > _MAX_TOGETHER
        for some in [[each] for each in group] if is_long else [group]:
            values = np.full((len(some), last - first + 1), np.nan)
            values[:, :-1] = [series.value[first:last] for _, series in some]
            means[[row for row, _ in some]] = _means(values, bounds - first)
    return means


def _means(values: Floats, bounds: Ints) -> Floats:
    """The means between neighbouring `bounds`, shape (at, steps + 1). Rows end in a spare NaN."""
    samples = bounds[:, 1:] - bounds[:, :-1]
    if not np.count_nonzero(samples > 1):
        return values.take(np.where(samples, bounds[:, :-1], -1), axis=1)
    # Each step is summed by itself. A running sum would round differently in a short window than
    # in a long history, and so make serving differ from training.
    good = values == values
    sums, counts = (
        np.add.reduceat(each, bounds.ravel(), axis=1, dtype=float).reshape(-1, *bounds.shape)
        for each in (np.where(good, values, 0), good)
    )
    counts = counts[..., :-1] * (samples > 0)
    return np.where(counts > 0, sums[..., :-1] / np.maximum(counts, 1), np.nan)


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
    places = np.arange(window.size).reshape(window.shape)
    source = np.maximum.accumulate(np.where(window == window, places, places[..., :1]), axis=-1)
    return window.take(source), places - source
