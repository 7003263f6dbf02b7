"""Removing the furnace's slow drift from temperatures, and from errors."""

import numpy as np
import pandas as pd

from tuyere_models.core.arrays import Floats
from tuyere_models.tasks.tap_temperature.drift import HALF_LIVES
from tuyere_training.tasks.tap_temperature.candidates import fit_linear

DRIFT_HEATS = 101  # around a heat, whose mean residual is its drift


def detrended(table: Floats, target: Floats) -> Floats:
    """The target without its slow drift.

    A model of the raw temperatures would attribute the drift to any input that also drifted.
    """
    drift = np.zeros(len(target))
    for _ in range(3):
        residuals = pd.Series(target - fit_linear(table, target - drift)(table)[:, 0])
        around = residuals.clip(*residuals.quantile([0.01, 0.99])).rolling(DRIFT_HEATS, 1, True)
        drift = around.mean().to_numpy() - residuals.mean()
    return target - drift


def without_drift(misses: Floats) -> Floats:
    """Each error minus the mean of the earlier ones: about what the drift correction leaves."""
    slow = pd.Series(misses).ewm(halflife=HALF_LIVES[-1]).mean().shift().fillna(0)
    return misses - slow.to_numpy()
