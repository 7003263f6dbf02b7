"""The naive answers, which every model has to beat, and which are served if none does."""

from dataclasses import dataclass

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.scoring.measures import mean_error
from tuyere_models.scoring.predictions import Predictions
from tuyere_models.tasks.tap_temperature.drift import NAIVE_HEATS, EarlierHeats
from tuyere_models.tasks.tap_temperature.task import Calibration, TapSettings
from tuyere_training.pipeline.evaluation import interval
from tuyere_training.tasks.tap_temperature.drift import without_drift
from tuyere_training.tasks.tap_temperature.heats import Heats


@dataclass(frozen=True)
class Naive:
    """The two naive answers to every heat."""

    heats: Heats
    earlier: EarlierHeats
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
        heats, naive = self.heats, self.answers[self.best(rows)][rows]
        about = "Tap temperature", "°C", heats.time[rows], heats.temperature[rows], naive
        return Predictions(*about, value=predicted, low=predicted, high=predicted).skill


def naive_settings(heats: Heats, naive: Naive) -> TapSettings:
    rows, (fixed, _) = heats.split.validation, naive.answers
    known = heats.temperature[heats.split.before_test] - heats.mean
    usual = max(float(np.abs(without_drift(known)).mean()), 0.1)
    roughness = naive.earlier.state(heats.mean, usual).roughness

    def calibration(name: str, scatter: Floats | float, among: slice) -> Calibration:
        misses = (heats.temperature - naive.answers[name]) / scatter
        return Calibration(interval=interval(misses[among]), skill=0.0)

    return TapSettings(
        space=None,
        members={},
        idle=[],
        staged=False,
        mean=heats.mean,
        follows_recent=naive.best(rows) != fixed,
        usual_roughness=usual,
        informed=calibration(naive.best(rows), roughness, rows),
        alone=calibration(fixed, usual, heats.split.before_test),
    )
