"""Judging models on rows that they were not fitted on: the split, the interval and the choice."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from tuyere_models.core.arrays import Floats, Ints, Times
from tuyere_models.core.times import iso
from tuyere_models.runtime.estimates import COVERAGE
from tuyere_models.scoring.chance import Gain

TRAINING, BEFORE_TEST = 0.70, 0.85  # shares of the rows
CHECKS = 200  # test questions that the export must answer, unless a task's answers are slow
Key = TypeVar("Key")


@dataclass(frozen=True)
class Split:
    """Rows in time order: the first 70 % train, the next 15 % validate, the last 15 % test."""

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
    """The indexes of at most `most` of the rows, evenly spaced."""
    return np.unique(np.linspace(0, rows - 1, most).astype(np.int64))


def interval(misses: Floats) -> tuple[float, float]:
    """The 90 % bounds (split conformal) of truth − prediction, from rows that were not fitted."""
    ordered = np.sort(misses[~np.isnan(misses)])
    # Rounded first, since 1 − 0.9 is a little less than 0.1 in floating point.
    outside = max(int(round((len(ordered) + 1) * (1 - COVERAGE) / 2, 6)), 1)
    return min(float(ordered[outside - 1]), 0.0), max(float(ordered[-outside]), 0.0)


def _gains_beyond_chance(errors: Floats, than: Floats) -> bool:
    gain = Gain.of(errors, than, np.zeros_like(than))
    return gain.mean > gain.margin


def first_unless_beaten(
    errors: Mapping[Key, Floats], beats: Callable[[Floats, Floats], bool] = _gains_beyond_chance
) -> Key:
    """The best of the candidates that clearly beat the first, or else the first.

    Among many candidates, one is always ahead by chance. The errors are paired and in time order.
    """
    first = next(iter(errors))
    winners = [key for key, each in errors.items() if beats(each, errors[first])]
    return min(winners, key=lambda key: np.nanmean(np.abs(errors[key])), default=first)
