"""What a heat used in each of its four stages, from the furnace's time series.

The stages are those of Hu et al., 2025: the first three eight minutes, and the rest. A total
depends only on samples from just before the heat's start up to its end, so it is the same from a
whole history as from a window.
"""

import numpy as np

from tuyere_models.core.arrays import Floats, Ints, Times
from tuyere_models.core.times import HOUR, MINUTE
from tuyere_models.data.history import History, Series
from tuyere_models.plant.unit import Unit

STAGE_STARTS = np.array([0, 8, 16, 24]) * MINUTE
MAX_HEAT_DURATION = 4 * HOUR  # a longer one has a wrong start time, or is abnormal
MAX_GAP = 2 * MINUTE  # a sample is valid this long, unless its tag reports on change


def stage_totals(history: History, unit: Unit, start: Times, end: Times) -> dict[str, Floats]:
    """Each total by its name, shape (heats,): NaN where samples lack, 0 in a stage not reached."""
    edges = np.column_stack([start[:, None] + STAGE_STARTS, end]).clip(max=end[:, None])
    logged = np.zeros(len(start), bool)
    for name in unit.staged.keys() & history.keys():
        logged |= history[name].held and history[name].time[0] <= start
        logged |= np.ptp(_counted(history[name], edges), axis=1) > 0
    known = logged & (start < end) & (end - start <= MAX_HEAT_DURATION)
    totals: dict[str, Floats] = {}
    for name, names in unit.staged.items():
        series = history.get(name) or Series(np.empty(0, np.int64), np.empty(0))
        total = _TOTALS[unit.signals[name].stages or ""](series, edges)
        totals |= zip(names, np.where(known, total.T.round(3) + 0.0, np.nan), strict=True)
    return totals


def _batches(series: Series, edges: Times) -> Floats:
    """Each sample is an amount that was added then. One at the start belongs to the heat."""
    return _sums(series.value, _counted(series, edges - (edges == edges[:, :1])))


def _counter(series: Series, edges: Times) -> Floats:
    """A running total, which may start again from zero at any time."""
    series = _without_bad(series)
    steps = np.diff(series.value, prepend=np.nan)
    restarted = -steps > series.value  # a smaller fall is the meter's jitter
    counted = _counted(series, edges)
    time = np.concatenate([[-np.inf], series.time, [np.inf]])
    since = edges - time[counted]
    stale = np.isinf(since) if series.held else since > MAX_GAP
    # A log that begins with the heat is counted from its first sample.
    begins = stale[:, 0] & (time[counted[:, 0] + 1] <= edges[:, 0] + MAX_GAP)
    begins &= counted[:, 0] < counted[:, 1]
    counted[:, 0] += begins
    stale[:, 0] &= ~begins
    totals = _sums(np.where(restarted, series.value, steps), counted)
    totals -= _counted_twice(series, edges[:, 0], counted)
    return np.where(stale[:, :-1] | stale[:, 1:], np.nan, totals.clip(min=0))


def _counted_twice(series: Series, start: Times, counted: Ints) -> Floats:
    """What was counted again because a counter lost its link, read 0, and then went on.

    At a heat's start a 0 is taken as a restart: one batch may well exceed the last heat's total.
    """
    running = np.flatnonzero(series.value > 0)
    values, twice = series.value[running], np.zeros(len(series.value))
    went_on = (np.diff(running) > 1) & (np.diff(values) >= 0)
    twice[running[1:][went_on]] = values[:-1][went_on]
    under_way = np.searchsorted(series.time[running], start + MAX_GAP, side="right")
    return _sums(twice, np.maximum(counted, np.append(running + 1, len(twice))[under_way, None]))


def _rate(series: Series, edges: Times) -> Floats:
    """An amount an hour, which stands from each sample until the next."""
    series = _without_bad(series)
    counted, longest = _counted(series, edges), np.inf if series.held else MAX_GAP
    time = np.append(0, series.time)
    stood = np.minimum(np.diff(time), longest)  # the sample before each
    standing = np.minimum(edges - time[counted], longest)  # the last sample, at each edge

    def integral(values: Floats) -> Floats:
        before = np.append(0.0, values)
        ends: Floats = np.diff(before[counted] * standing)
        return _sums(before[:-1] * stood, counted) + ends

    good = ~np.isnan(series.value)
    unknown = np.diff(edges) - integral(good.astype(float))
    return np.where(unknown > MAX_GAP, np.nan, integral(np.nan_to_num(series.value)) / HOUR)


_TOTALS = {"batches": _batches, "counter": _counter, "rate": _rate}


def _without_bad(series: Series) -> Series:
    """Drops bad samples, unless the tag reports on change: it is then unknown until a good one."""
    good = ~np.isnan(series.value)
    return series if series.held else Series(series.time[good], series.value[good])


def _counted(series: Series, edges: Times) -> Ints:
    """How many samples there are up to each edge."""
    return np.searchsorted(series.time, edges, side="right")


def _sums(amounts: Floats, counted: Ints) -> Floats:
    """The amounts between neighbouring edges, each stage summed by itself."""
    sums = np.add.reduceat(np.append(amounts, 0.0), counted.ravel()).reshape(counted.shape)
    return np.where(np.diff(counted) > 0, sums[:, :-1], 0.0)
