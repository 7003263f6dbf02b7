"""Splitting by time, calibrating intervals, and scoring beside the naive answer."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import stats

from tuyere_models.core.arrays import Floats, Ints, Mask, Times
from tuyere_models.core.times import iso
from tuyere_models.runtime.bundle import Score
from tuyere_models.runtime.estimates import COVERAGE

# Neighbouring rows share their errors, so chance is judged from this many stretches of time.
STRETCHES = 20
TRAINING, BEFORE_TEST = 0.70, 0.85  # shares of the rows


@dataclass(frozen=True)
class Split:
    """Rows in time order: the first 70 % train, the next 15 % choose, and the last 15 % test."""

    rows: int

    @property
    def training(self) -> slice:
        return slice(0, int(TRAINING * self.rows))

    @property
    def validation(self) -> slice:
        return slice(int(TRAINING * self.rows), int(BEFORE_TEST * self.rows))

    @property
    def before_test(self) -> slice:
        return slice(0, int(BEFORE_TEST * self.rows))

    @property
    def test(self) -> slice:
        return slice(int(BEFORE_TEST * self.rows), self.rows)

    def spans(self, time: Times) -> dict[str, tuple[str, str]]:
        parts = {"training": self.training, "validation": self.validation, "test": self.test}
        return {name: (iso(time[part][0]), iso(time[part][-1])) for name, part in parts.items()}


def spread_out(rows: int, most: int) -> Ints:
    """At most that many of the rows, evenly spaced."""
    return np.unique(np.linspace(0, rows - 1, most).astype(np.int64))


def mean_error(predicted: Floats, truth: Floats) -> float:
    return float(np.nanmean(np.abs(predicted - truth)))


def stretch_means(values: Floats) -> Floats:
    """The means of consecutive stretches of the values that are not NaN."""
    known = values[~np.isnan(values)]
    starts = np.unique(np.arange(STRETCHES) * len(known) // STRETCHES)
    return np.add.reduceat(known, starts) / np.diff(starts, append=len(known))


@dataclass(frozen=True)
class Gain:
    """By how much one answer's MAE is less than another's, on the same rows."""

    mean: float
    margin: float  # half the width of a 95 % interval

    @classmethod
    def of(cls, predicted: Floats, rival: Floats, truth: Floats) -> "Gain":
        """The rows are in time order."""
        gains = np.abs(rival - truth) - np.abs(predicted - truth)
        means = stretch_means(gains)
        error = float(stats.sem(means)) if np.ptp(means) > 1e-12 else 0.0
        return cls(float(np.nanmean(gains)), error * stats.t.ppf(0.975, len(means) - 1))

    def shown(self, decimals: int) -> str:
        low, high = self.mean - self.margin, self.mean + self.margin
        return f"{self.mean:.{decimals}f} ({low:.{decimals}f} to {high:.{decimals}f})"


def is_clear_gain(gains: Floats, standard_errors: float) -> bool:
    """Whether the mean of independent gains lies that many standard errors above zero."""
    return bool(gains.mean() > standard_errors * gains.std(ddof=1) / np.sqrt(len(gains)))


def interval(misses: Floats) -> tuple[float, float]:
    """The split-conformal bounds of truth − prediction, from rows that were not fitted."""
    ordered = np.sort(misses[~np.isnan(misses)])
    outside = max(math.floor((len(ordered) + 1) * (1 - COVERAGE) / 2), 1)
    return min(float(ordered[outside - 1]), 0.0), max(float(ordered[-outside]), 0.0)


@dataclass(frozen=True)
class Predictions:
    """One target's test rows that have a true value. Each array has shape (rows,)."""

    target: str
    unit: str
    time: Times
    truth: Floats
    naive: Floats
    value: Floats  # NaN where the answer was withheld
    low: Floats
    high: Floats

    @property
    def answered(self) -> Mask:
        return ~np.isnan(self.value)

    @property
    def scored(self) -> Floats:
        """A withheld row counts with the naive answer, so that silence earns nothing."""
        return np.where(self.answered, self.value, self.naive)

    @property
    def skill(self) -> float:
        """1 − MAE / naive MAE."""
        naive = mean_error(self.naive, self.truth)
        return 1 - mean_error(self.scored, self.truth) / naive if naive else 0.0

    @property
    def gain(self) -> Gain:
        return Gain.of(self.scored, self.naive, self.truth)

    def scores(self, hit: float | None, *other_hits: float) -> list[Score]:
        """`hit` is the error within which the trade counts a prediction as right, if it has one."""
        errors = np.abs(np.stack([self.scored, self.naive]) - self.truth)
        measures = {
            f"MAE, {self.unit}": errors.mean(axis=1),
            f"RMSE, {self.unit}": np.sqrt((errors**2).mean(axis=1)),
        }
        if hit:
            for each in sorted((hit, *other_hits)):
                hits = errors <= each + 1e-9
                measures[f"Within ±{each:g}, % of rows"] = 100 * hits.mean(axis=1)
        else:
            sized = self.truth != 0
            measures["MAPE, %"] = 100 * (errors[:, sized] / np.abs(self.truth[sized])).mean(axis=1)
        rows, answered = len(self.truth), int(self.answered.sum())
        covered = ((self.low <= self.truth) & (self.truth <= self.high)).sum()
        return [
            *(
                Score(target=self.target, measure=name, rows=rows, model=model, naive=naive)
                for name, (model, naive) in measures.items()
            ),
            Score(
                target=self.target,
                measure="Inside the 90 % interval, % of answers",
                rows=answered,
                model=100 * covered / max(answered, 1),
            ),
            Score(
                target=self.target,
                measure="Withheld, % of rows",
                rows=rows,
                model=100 * (1 - answered / rows),
            ),
        ]
