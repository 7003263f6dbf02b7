"""Runs of consecutive minutes in which a condition holds. Time is the last axis.

Most masks are all false, and are then returned at once. `np.count_nonzero` tests for that several
times faster than `any`.
"""

from collections.abc import Iterator

import numpy as np

from tuyere_models.core.arrays import Floats, Ints, Mask

_LONG_AGO = 10**6


def since(happens: Mask) -> Ints:
    """The minutes since it last happened: 0 while it does, and very many before it first has."""
    minute = np.arange(_LONG_AGO, _LONG_AGO + happens.shape[-1])
    return minute - np.maximum.accumulate(minute * happens, axis=-1)


def lasted(holds: Mask) -> Ints:
    """For how many minutes it has held without a break, counting the present one."""
    return np.minimum(since(~holds), np.arange(1, holds.shape[-1] + 1))


def has_lasted(holds: Mask, minutes: int) -> Mask:
    """`lasted(holds) >= minutes`, but faster: the known run length doubles in each pass."""
    known = 1
    while known < minutes and np.count_nonzero(holds):
        more, longer = min(known, minutes - known), np.zeros(holds.shape, bool)
        np.logical_and(holds[..., more:], holds[..., :-more], out=longer[..., more:])
        holds, known = longer, known + more
    return holds


def within(happens: Mask, minutes: int) -> Mask:
    """Whether it happened less than that many minutes ago."""
    known = 1
    while known < minutes and np.count_nonzero(happens):  # as in `has_lasted`
        more, longer = min(known, minutes - known), happens.copy()
        longer[..., more:] |= happens[..., :-more]
        happens, known = longer, known + more
    return happens


def latched(begins: Mask, ends: Mask) -> Mask:
    """True from each minute that `begins` until one that `ends` and does not begin again."""
    if not np.count_nonzero(begins):
        return begins
    # Each event's number grows with its minute, and is odd if it is a beginning.
    events = np.arange(0, 2 * begins.shape[-1], 2) * (begins | ends) + begins
    return (np.maximum.accumulate(events, axis=-1) & 1).astype(bool)


def earlier(values: Floats, minutes: int) -> Floats:
    """The value that many minutes before, or NaN."""
    shifted = np.empty(values.shape, values.dtype)
    shifted[..., :minutes], shifted[..., minutes:] = np.nan, values[..., :-minutes]
    return shifted


def moved(values: Floats, minutes: int) -> Floats:
    """The absolute change over that many minutes."""
    change = earlier(values, minutes)
    change -= values
    return np.abs(change, out=change)


def whole_runs(holds: Mask, minutes: int) -> Mask:
    """Every minute of the runs that last that long. Only this function uses later minutes."""
    return within(has_lasted(holds, minutes)[..., ::-1], minutes)[..., ::-1]


def spans(holds: Mask) -> Iterator[tuple[int, slice]]:
    """Each run's row and minutes, of a mask of shape (rows, minutes)."""
    if np.count_nonzero(holds):
        rows, edges = np.nonzero(np.diff(holds, prepend=False, append=False))
        yield from zip(rows[::2].tolist(), map(slice, edges[::2], edges[1::2]), strict=True)
