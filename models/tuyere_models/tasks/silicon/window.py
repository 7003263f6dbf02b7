"""What a silicon model reads of the past, and when it must not answer.

Levels drift with the raw materials and the season. So each signal's level has one column, and
its other columns are departures from that level, which keep their meaning as the level drifts.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from pydantic import BaseModel, Field

from tuyere_models.core.arrays import Floats, Ints, Mask, Times, known_mean
from tuyere_models.core.times import DAY, MINUTE
from tuyere_models.core.withheld import Withheld
from tuyere_models.data.blast import JUST_NOW, stop
from tuyere_models.data.gate import Gate
from tuyere_models.data.history import History, Series
from tuyere_models.data.windows import fill_from_past, step_means, step_means_each

DELAYS = 6  # of each input and of silicon itself, as in Wu et al., 2017; these must be sound
LEVEL = 12  # periods whose mean is a signal's present level
BACKGROUND = 36  # periods whose mean is compared with that level, if there are so many
ASSAYS = 4  # the newest single assays are read too: they are fresher than their period's mean
_MAX_BACKGROUND = 3 * DAY
MIN_BLAST = 0.25  # `least_blast`, as a share of the usual blast volume
SI_COLUMNS = DELAYS + ASSAYS + 2
SIGNAL_COLUMNS = 7  # of each other signal; the last is its level
MIN_SI = 0.01  # %; a plant file's `range` may let zeros through
_ROUGHNESS_PERIODS = 24
_ROUGHNESS_PRIOR = 6  # the usual roughness counts as this many periods


def log_si(si: Floats) -> Floats:
    return np.log(np.maximum(si, MIN_SI))


def roughness(means: Floats, usual: Floats | float) -> Floats:
    """How far each row of `means` has lately moved between periods. Errors grow with it."""
    return usual_size(np.abs(np.diff(means[:, -_ROUGHNESS_PERIODS - 1 :])), usual)


def usual_size(sizes: Floats, usual: Floats | float) -> Floats:
    """The mean of each row's known sizes, drawn towards `usual` where they are few."""
    count = (~np.isnan(sizes)).sum(axis=1) + _ROUGHNESS_PRIOR
    return np.asarray((np.nansum(sizes, axis=1) + _ROUGHNESS_PRIOR * usual) / count)


@dataclass(frozen=True)
class Periods:
    """Cast periods that end at the time of asking, wherever that falls. Signal 0 is si."""

    means: Floats  # (rows, signals, steps), oldest first; NaN for an empty period
    newest: Floats  # (rows, signals): the last assay, or the mean of the last half period
    assays: Floats  # (rows, ASSAYS) of si, oldest first

    def __getitem__(self, rows: Ints) -> "Periods":
        return Periods(self.means[rows], self.newest[rows], self.assays[rows])

    @cached_property
    def last(self) -> Floats:
        """The mean of each signal's newest period that has a value, shape (rows, signals)."""
        return fill_from_past(self.means)[0][..., -1]

    @property
    def last_si(self) -> Floats:
        return self.last[:, 0]

    @property
    def age(self) -> Ints:
        """The periods that have passed since the newest that has an assay."""
        return fill_from_past(self.means[:, 0])[1][:, -1]

    def delays(self) -> Floats:
        """The published network's inputs, shape (rows, signals × DELAYS), oldest first."""
        filled = fill_from_past(self.means)[0][..., -DELAYS:]
        return filled.reshape(len(filled), filled.shape[1] * DELAYS)

    def departures(self) -> Floats:
        """Shape (rows, SI_COLUMNS + other signals × SIGNAL_COLUMNS)."""
        recent = fill_from_past(self.means)[0][..., -DELAYS:]
        level, background = known_mean(self.means[..., -LEVEL:]), known_mean(self.means)
        level = np.where(np.isnan(level), recent[..., -1], level)
        last = recent[:, 0, -1:]
        si = np.hstack([recent[:, 0, :-1], self.assays, level[:, :1], background[:, :1]]) - last
        stretches = [known_mean(recent[..., a:b]) for a, b in ((0, 2), (2, 4), (4, 5), (5, 6))]
        columns = [each - level for each in (*stretches, background)]
        others = np.stack([*columns, self.newest - recent[..., -1], level], axis=-1)[:, 1:]
        flat = others.reshape(len(last), others.shape[1] * SIGNAL_COLUMNS)
        return np.nan_to_num(np.hstack([si, last, flat]))

    def with_log_si(self) -> "Periods":
        means = self.means.copy()
        means[:, 0] = log_si(means[:, 0])
        return replace(self, means=means, assays=log_si(self.assays))

    def with_constant_signals(self, actual: Mask, usual: Floats) -> "Periods":
        """A copy of the one row for each row of `actual`, shape (cases, signals).

        Where `actual` is false, the signal is replaced by its `usual` value.
        """
        return Periods(
            np.where(actual[..., None], self.means, usual[:, None]),
            np.where(actual, self.newest, usual),
            self.assays.repeat(len(actual), axis=0),
        )

    def roughness(self, usual: float) -> Floats:
        return roughness(self.means[:, 0], usual)


class SiliconWindow(BaseModel, frozen=True):
    period: int = Field(ge=MINUTE, le=DAY)
    gates: list[Gate] = Field(min_length=1)  # one an input, si first
    least_blast: float | None  # m³/min; below it the furnace is off blast
    assayed: list[str]  # the signals that come from a laboratory or a probe

    @property
    def steps(self) -> int:
        gated = DELAYS + max(gate.fill for gate in self.gates)
        return max(gated, LEVEL, min(BACKGROUND, _MAX_BACKGROUND // self.period))

    def periods(self, history: History, at: Times) -> Periods:
        several = [history.get(gate.signal) for gate in self.gates]
        means = step_means_each(several, at, self.period, self.steps).swapaxes(0, 1)
        newest = step_means_each(several, at, self.period // 2, 1)[..., 0].T
        for column, gate in enumerate(self.gates):
            if gate.signal in self.assayed:
                newest[:, column] = _last_assays(several[column], at, self.period, 1)[:, 0]
        assays = _last_assays(history.get("si"), at, self.steps * self.period, ASSAYS)
        return Periods(np.ascontiguousarray(means), np.ascontiguousarray(newest), assays)

    def objections(self, history: History, at: Times, periods: Periods) -> dict[int, Withheld]:
        """The first reason, if there is one, not to answer for each row."""
        found: dict[int, Withheld] = {}
        if self.least_blast is not None:
            blast = history.get("blast_volume")
            earlier = step_means(blast, at, self.period, DELAYS)
            lately = np.hstack([earlier, step_means(blast, at, JUST_NOW, 1)])
            stopped = np.flatnonzero((lately < self.least_blast).any(axis=1))
            found = dict.fromkeys(stopped.tolist(), stop("blast_volume", DELAYS * self.period))
        for column, gate in enumerate(self.gates):
            series, means = history.get(gate.signal), periods.means[:, column]
            found = gate.objections(series, at, means, self.period, DELAYS) | found
        return found

    def without_outliers(self, periods: Periods) -> Periods:
        """Blanks stops and out-of-range values in the older periods, which no gate checks."""
        low, high = np.array([gate.familiar for gate in self.gates]).T[..., None]
        unsound = (periods.means < low) | (periods.means > high)
        for column, gate in enumerate(self.gates):
            if gate.signal == "blast_volume" and self.least_blast is not None:
                unsound |= periods.means[:, [column]] < self.least_blast
        # A value that fills a gap among the judged periods has passed its gate.
        filling = self.steps - DELAYS - fill_from_past(periods.means)[1][..., [-DELAYS]]
        unsound &= np.arange(self.steps) < filling
        return replace(periods, means=np.where(unsound, np.nan, periods.means))


def _last_assays(series: Series | None, at: Times, within: int, count: int) -> Floats:
    """Shape (at, count), oldest first: the newest good values that were known at each time."""
    if series is None:
        return np.full((len(at), count), np.nan)
    good = ~np.isnan(series.value)
    first, end = np.searchsorted(series.time[good], [at - within, at - series.delay], side="right")
    rows = end[:, None] + np.arange(-count, 0)
    return np.append(series.value[good], np.nan)[np.where(rows >= first[:, None], rows, -1)]
