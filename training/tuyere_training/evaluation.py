"""Splitting by time, calibrating intervals, and scoring beside the naive answer."""

import math
from dataclasses import dataclass

import numpy as np

from tuyere_models.arrays import Floats, Ints, Mask, Times
from tuyere_models.bundle import Score
from tuyere_models.times import iso

COVERAGE = 0.9


@dataclass(frozen=True)
class Split:
    """Rows in time order: the first 70 % train, the next 15 % choose, and the last 15 % test."""

    rows: int

    @property
    def training(self) -> slice:
        return slice(0, int(0.70 * self.rows))

    @property
    def validation(self) -> slice:
        return slice(int(0.70 * self.rows), int(0.85 * self.rows))

    @property
    def before_test(self) -> slice:
        return slice(0, int(0.85 * self.rows))

    @property
    def test(self) -> slice:
        return slice(int(0.85 * self.rows), self.rows)

    def spans(self, time: Times) -> dict[str, tuple[str, str]]:
        parts = {"training": self.training, "validation": self.validation, "test": self.test}
        return {name: (iso(time[part][0]), iso(time[part][-1])) for name, part in parts.items()}


def spread_out(rows: int, most: int) -> Ints:
    """At most that many of the rows, evenly spaced."""
    return np.unique(np.linspace(0, rows - 1, most).astype(np.int64))


def mean_error(predicted: Floats, truth: Floats) -> float:
    return float(np.nanmean(np.abs(predicted - truth)))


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

    def scores(self, hit: float | None) -> list[Score]:
        """`hit` is the error within which the trade counts a prediction as right, if it has one."""
        errors = np.abs(np.stack([self.scored, self.naive]) - self.truth)
        measures = {
            f"MAE, {self.unit}": errors.mean(axis=1),
            f"RMSE, {self.unit}": np.sqrt((errors**2).mean(axis=1)),
        }
        if hit:
            measures[f"Within ±{hit:g}, % of rows"] = 100 * (errors <= hit + 1e-9).mean(axis=1)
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
