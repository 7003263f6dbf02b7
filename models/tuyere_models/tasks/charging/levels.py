"""The four signals that a matrix moves (its *levels*), hour by hour, and their lag behind it."""

from typing import NamedTuple

import numpy as np

from tuyere_models.core.arrays import Floats, Mask, Times, known_mean
from tuyere_models.core.times import HOUR, MINUTE
from tuyere_models.data.history import History
from tuyere_models.data.run_lengths import lasted
from tuyere_models.tasks.health import departures as row
from tuyere_models.tasks.health import gate
from tuyere_models.tasks.health.normal import Normal

# Each level is counted from the furnace's normal.
LEVELS = ("eta_co", "pressure_drop", "top_temperature", "cooling_water_rise")
UNITS = ("points", "%", "K", "%")  # pressure drop is taken at the normal blast
GAS_USE, DROP, TOP, WALL = range(len(LEVELS))
_ROWS = [row.GAS_USE, row.TIGHTNESS, row.TOP_HEAT, row.WALL_HEAT]
_SCALES = np.array([1.0, 100.0, 1.0, 100.0])
# With blast or pressure drop down by these shares, the levels say little about the matrix.
_CUT_BLAST, _CUT_DROP = -0.2, -0.35
_MIN_MINUTES = 30
RESTART_HOURS = 12  # after a stop: two descents of the burden
_SILENT_STOP = 60  # minutes without a pressure drop; many plants record a stop as missing rows


class Hours(NamedTuple):
    """Hourly means, for the hours that end at `ends`."""

    ends: Times
    levels: Floats  # shape (hours, LEVELS); NaN for an hour with too few good minutes
    blast: Floats  # share above normal, or 0 if unknown
    stopped: Mask

    def part(self, rows: slice) -> "Hours":
        return Hours._make(each[rows] for each in self)


def hours_until(history: History, normal: Normal, end: int, count: int) -> Hours:
    return hours_of(gate.minute_means(history, minutes_until(end, count)), normal, end)


def minutes_until(end: int, hours: int) -> Times:
    return end - MINUTE * np.arange(60 * hours - 1, -1, -1)


def hours_of(minutes: Floats, normal: Normal, end: int) -> Hours:
    """From the minute means of whole hours up to `end`."""
    screened, count = gate.screen(minutes[None], normal), minutes.shape[1] // 60
    departures = row.departures(screened.values, normal)[0]
    cut = (departures[row.BLAST] < _CUT_BLAST) | (departures[row.DROP] < _CUT_DROP)
    values = np.where(cut, np.nan, departures[[*_ROWS, row.BLAST]]).reshape(-1, count, 60)
    good = (~np.isnan(values)).sum(axis=-1)
    means = np.where(good >= _MIN_MINUTES, known_mean(values), np.nan)
    silent = lasted(screened.flaws[0, gate.DROP] == gate.Flaw.SILENT) >= _SILENT_STOP
    stopped = (screened.pressures_down[0] | silent).reshape(count, 60).any(axis=-1)
    ends = end - HOUR * np.arange(count - 1, -1, -1)
    return Hours(ends, means[:-1].T * _SCALES, np.nan_to_num(means[-1]), stopped)


def lagged(settled: Floats, since: Times, at: Times, lag: tuple[int, int]) -> Floats:
    """Shape (at, columns): `settled`, delayed by a dead time and a first-order lag.

    Each row of `settled` applies from its time in `since`. The first also applies before that.
    """
    dead, time_constant = lag
    left = np.zeros_like(settled)  # the distance still to go to each row, at its start
    for n in range(1, len(settled)):
        fading = np.exp((since[n - 1] - since[n]) / time_constant)
        left[n] = left[n - 1] * fading + settled[n - 1] - settled[n]
    newest = (np.searchsorted(since, at - dead, side="right") - 1).clip(min=0)
    age = (at - dead - since[newest]).clip(min=0)
    followed: Floats = settled[newest] + left[newest] * np.exp(-age / time_constant)[:, None]
    return followed


def mean_of_known(levels: Floats) -> Floats:
    """The mean over the first axis. NaN where fewer than half of the values are known."""
    return np.where(2 * np.isnan(levels).sum(axis=0) <= len(levels), known_mean(levels, 0), np.nan)
