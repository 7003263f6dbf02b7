"""A bundle's settings, with its intervals calibrated on heats that were held out."""

from dataclasses import replace

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.tasks.tap_temperature.drift import State
from tuyere_models.tasks.tap_temperature.task import Calibration, TapSettings
from tuyere_training.pipeline.evaluation import interval
from tuyere_training.tasks.tap_temperature.drift import without_drift
from tuyere_training.tasks.tap_temperature.heats import Heats
from tuyere_training.tasks.tap_temperature.model import Model
from tuyere_training.tasks.tap_temperature.naive import Naive


def model_settings(heats: Heats, model: Model, naive: Naive) -> TapSettings:
    split, held = heats.split, model.held_out
    rows, table = split.validation, model.space.table(heats.values[split.before_test])
    uninformed = replace(held.state, roughness=np.full(len(table), held.usual_roughness))

    def calibration(predicted: Floats, tested: Floats, state: State, among: slice) -> Calibration:
        scatter = model.predictor.scatter(table, state)
        skill = min(naive.skill(predicted[rows], rows), naive.skill(tested, split.test))
        misses = (heats.temperature[split.before_test] - predicted) / scatter
        return Calibration(interval=interval(misses[among]), skill=round(skill, 3))

    alone, corrected = model.tested(heats)
    return TapSettings(
        space=model.space,
        members=model.weights,
        idle=heats.unused,
        staged=heats.staged,
        mean=model.mean,
        follows_recent=False,
        usual_roughness=held.usual_roughness,
        informed=calibration(held.corrected, corrected, held.state, rows),
        # This interval has to cover the drift too, and only the whole history shows its size.
        alone=calibration(held.alone, alone, uninformed, split.before_test),
    )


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
