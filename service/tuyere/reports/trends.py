"""Stored signals as a table by time: as they were sampled, or as the means of equal steps."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import TypeAlias

import numpy as np

from tuyere.storage.samples import MAX_READ
from tuyere.storage.unit_history import UnitHistory
from tuyere_models.core.arrays import Floats, Times
from tuyere_models.core.errors import TooLargeError
from tuyere_models.data.history import History, all_times, without_delay
from tuyere_models.data.windows import step_means_each

Table: TypeAlias = tuple[Times, dict[str, Floats]]  # the times, and each signal's values at them

MAX_AVERAGED = 50_000_000  # values, counted by signal: a year of 15 at 10 s
_MAX_CELLS = 4 * MAX_READ


def as_sampled(stored: UnitHistory, signals: Collection[str], start: int, end: int) -> Table:
    """Of those signals, or of all."""
    history = _history(stored, signals, start, end)
    history = {name: each for name, each in history.items() if each.time[-1] >= start}
    time = all_times(history.values())
    time = time[time >= start]
    _check_cells(len(time) * len(history))
    values = {name: np.full(len(time), np.nan) for name in history}
    for name, series in history.items():
        asked = slice(series.time.searchsorted(start), None)
        own = series.time[asked]
        rows = slice(None) if len(own) == len(time) else time.searchsorted(own)
        values[name][rows] = series.value[asked]
    return time, values


def in_steps(
    stored: UnitHistory, signals: Collection[str], start: int, end: int, step: int
) -> Table:
    """The whole steps of the span, each under the time at which it ends."""
    time, averaged = np.arange(-(-start // step) * step + step, end + 1, step), 0
    values: dict[str, Floats] = defaultdict(lambda: np.full(len(time), np.nan))
    for ends, history in _stretches(stored, signals, start, end, time):
        _check_cells(len(time) * len(values.keys() | history.keys()))
        if (averaged := averaged + sum(len(each.time) for each in history.values())) > MAX_AVERAGED:
            raise TooLargeError(
                f"that span holds more than {MAX_AVERAGED:,} values: ask for it in parts"
            )
        means = step_means_each([*map(without_delay, history.values())], ends, step, 1)[..., 0]
        for name, own in zip(history, means, strict=True):
            values[name][time.searchsorted(ends)] = own.round(6)
    return time, dict(values)


def _stretches(
    stored: UnitHistory, signals: Collection[str], start: int, end: int, ends: Times
) -> Iterator[tuple[Times, History]]:
    """Some of the steps' ends at a time, with their history. A span is halved until it fits."""
    try:
        history = _history(stored, signals, start, end)
    except TooLargeError:
        if len(ends) < 2:
            raise
    else:
        yield ends, history
        return
    step = ends.item(1) - ends.item(0)
    for half in np.array_split(ends, 2):
        yield from _stretches(stored, signals, half.item(0) - step, half.item(-1), half)


def _history(stored: UnitHistory, signals: Collection[str], start: int, end: int) -> History:
    history = stored.history(start, end, signals, MAX_READ)
    return {name: each for name, each in history.items() if name in signals or not signals}


def _check_cells(cells: int) -> None:
    if cells > _MAX_CELLS:
        raise TooLargeError("that span holds too many times: ask for it in parts")
