"""From signals to windows of equal steps. Training asks for many at once, serving for one."""

import numpy as np

from tuyere_models.arrays import Floats, Ints, Times
from tuyere_models.history import Series

# A signal that reports on change is read this many times a step, which weights it by time.
_HELD_READINGS = 12


def step_means(series: Series | None, at: Times, step: int, steps: int) -> Floats:
    """The means of the steps that lead up to each `at`, shape (at, steps), oldest first.

    A step runs from just after its start up to and including its end. It holds only what was
    known by `at`, and is NaN if that is nothing.
    """
    if series is None:
        return np.full((len(at), steps), np.nan)
    ends = at[:, None] - step * np.arange(steps - 1, -1, -1)
    known_until = at[:, None] - series.delay
    if series.held:
        times = ends[..., None] - np.arange(_HELD_READINGS) * step // _HELD_READINGS
        values = series.at(np.minimum(times, known_until[..., None]))
        sums, counts = np.nansum(values, axis=-1), (~np.isnan(values)).sum(axis=-1)
    else:
        good = ~np.isnan(series.value)
        edges = np.stack([ends - step, ends], axis=-1).clip(max=known_until[..., None])
        bounds = np.searchsorted(series.time[good], edges, side="right")
        # Each step is summed by itself. A running sum would round differently in a short window
        # than in a long history, and so make serving differ from training.
        sums = np.add.reduceat(np.append(series.value[good], 0.0), bounds.ravel())[::2]
        sums, counts = sums.reshape(ends.shape), bounds[..., 1] - bounds[..., 0]
    return np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)


def fill_from_past(window: Floats) -> tuple[Floats, Ints]:
    """Each gap along the last axis filled with the value before it, and that value's age in steps.

    Steps before the first value stay NaN.
    """
    steps = np.arange(window.shape[-1])
    source = np.maximum.accumulate(np.where(np.isnan(window), 0, steps), axis=-1)
    return np.take_along_axis(window, source, axis=-1), steps - source
