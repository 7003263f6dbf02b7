"""The naive answers, which every model has to beat."""

from dataclasses import dataclass

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.scoring.measures import mean_error
from tuyere_models.tasks.tap_temperature.drift import NAIVE_HEATS, Earlier
from tuyere_training.tasks.tap_temperature.heats import Heats


@dataclass(frozen=True)
class Naive:
    """The two naive answers to every heat."""

    heats: Heats
    earlier: Earlier
    answers: dict[str, Floats]  # the fixed mean first

    @classmethod
    def of(cls, heats: Heats) -> "Naive":
        fixed = np.full(len(heats.time), heats.mean)
        earlier = heats.earlier(fixed, slice(None))
        answers = {
            "the mean of the training heats": fixed,
            f"the mean of the last {NAIVE_HEATS} heats": earlier.naive(heats.mean),
        }
        return cls(heats, earlier, answers)

    def error(self, name: str, rows: slice) -> float:
        return mean_error(self.answers[name][rows], self.heats.temperature[rows])

    def best(self, rows: slice) -> str:
        """The one with the smaller error on those rows, so that no skill is overstated."""
        return min(self.answers, key=lambda name: self.error(name, rows))

    def skill(self, predicted: Floats, rows: slice) -> float:
        """Of predictions for those rows; one that is NaN counts with the naive answer."""
        best = self.best(rows)
        scored = np.where(np.isnan(predicted), self.answers[best][rows], predicted)
        naive = self.error(best, rows)
        return 1 - mean_error(scored, self.heats.temperature[rows]) / naive if naive else 0.0
