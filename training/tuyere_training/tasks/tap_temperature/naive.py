"""The naive answers, which every model has to beat, and which are served if none does."""

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.scoring.measures import mean_error
from tuyere_models.scoring.predictions import Predictions
from tuyere_models.tasks.tap_temperature.drift import NAIVE_HEATS
from tuyere_models.tasks.tap_temperature.task import Calibration, TapSettings
from tuyere_training.pipeline.evaluation import interval
from tuyere_training.tasks.tap_temperature.candidates import without_drift
from tuyere_training.tasks.tap_temperature.heats import Heats

FIXED, RECENT = "the mean of the training heats", f"the mean of the last {NAIVE_HEATS} heats"


class Naive:
    def __init__(self, heats: Heats) -> None:
        fixed = np.full(len(heats.time), heats.mean)
        self.heats, self.earlier = heats, heats.earlier(fixed, slice(None))
        self.answers = {FIXED: fixed, RECENT: self.earlier.naive(heats.mean)}

    def error(self, name: str, rows: slice) -> float:
        return mean_error(self.answers[name][rows], self.heats.temperature[rows])

    def best(self, rows: slice) -> str:
        """The one with the smaller error on those rows, so that no skill is overstated."""
        return min(self.answers, key=lambda name: self.error(name, rows))

    def beside(self, rows: slice, value: Floats, low: Floats, high: Floats) -> Predictions:
        """A model's predictions for those rows, beside the better naive ones."""
        heats, naive = self.heats, self.answers[self.best(rows)][rows]
        about = "Tap temperature", "°C", heats.time[rows], heats.temperature[rows]
        return Predictions(*about, naive, value, low, high)

    def skill(self, predicted: Floats, rows: slice) -> float:
        """0 where the naive answer made no error, since no model is better there."""
        return float(np.nan_to_num(self.beside(rows, predicted, predicted, predicted).skill))

    def is_beaten_by(self, held_out: Floats) -> bool:
        """Whether predictions of the heats before the test ones are better, and still were lately.

        The validation heats alone are too few to tell a small gain from none.
        """
        split = self.heats.split
        lately = self.beside(split.validation, *[held_out[split.validation]] * 3).gain
        return self.skill(held_out, split.before_test) > 0 and lately.mean > -lately.margin

    def settings(self, refit: bool = False) -> TapSettings:
        """Of a bundle that serves the naive answer. A `refit` learns from the test heats too."""
        heats, split = self.heats, self.heats.split
        learned = slice(None) if refit else split.before_test
        known = heats.temperature[learned] - heats.mean
        usual = max(float(np.abs(without_drift(known)).mean()), 0.1)
        roughness = self.earlier.state(heats.mean, usual).roughness
        best = self.best(split.validation)
        informed = ((heats.temperature - self.answers[best]) / roughness)[learned]
        return TapSettings(
            space=None,
            members={},
            idle=[],
            staged=False,
            mean=float(heats.temperature.mean()) if refit else heats.mean,
            follows_recent=best == RECENT,
            usual_roughness=usual,
            informed=Calibration(interval=interval(informed[split.training.stop :]), skill=0.0),
            alone=Calibration(interval=interval(known / usual), skill=0.0),
        )
