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
    edges = _edges(series, at, step, steps)
    if series.held:
        values = series.at(edges[..., 1:] - np.arange(_HELD_READINGS) * step // _HELD_READINGS)
        sums, counts = np.nansum(values, axis=-1), (~np.isnan(values)).sum(axis=-1)
    else:
        good = ~np.isnan(series.value)
        bounds = np.searchsorted(series.time[good], edges, side="right")
        # Each step is summed by itself. A running sum would round differently in a short window
        # than in a long history, and so make serving differ from training.
        sums = np.add.reduceat(np.append(series.value[good], 0.0), bounds.ravel())[::2]
        sums, counts = sums.reshape(len(at), steps), bounds[..., 1] - bounds[..., 0]
    return np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)


def step_lasts(series: Series | None, at: Times, step: int, steps: int) -> Floats:
    """Like `step_means`, but each step's last good sample."""
    if series is None:
        return np.full((len(at), steps), np.nan)
    good = ~np.isnan(series.value)
    bounds = np.searchsorted(series.time[good], _edges(series, at, step, steps), side="right")
    lasts = np.append(series.value[good], np.nan)[bounds[..., 1] - 1]
    return np.where(bounds[..., 1] > bounds[..., 0], lasts, np.nan)


def _edges(series: Series, at: Times, step: int, steps: int) -> Times:
    """Each step's start and end, shape (at, steps, 2), cut off at what was known by `at`."""
    ends = at[:, None] - step * np.arange(steps - 1, -1, -1)
    return np.stack([ends - step, ends], axis=-1).clip(max=at[:, None, None] - series.delay)


def fill_from_past(window: Floats) -> tuple[Floats, Ints]:
    """Each gap along the last axis filled with the value before it, and that value's age in steps.

    Steps before the first value stay NaN.
    """
    steps = np.arange(window.shape[-1])
    source = np.maximum.accumulate(np.where(np.isnan(window), 0, steps), axis=-1)
    return np.take_along_axis(window, source, axis=-1), steps - source
