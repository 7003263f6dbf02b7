"""Learning from the training rows what a signal's quality gate should let through."""

import numpy as np

from tuyere_models.core.arrays import Floats
from tuyere_models.data.gate import FROZEN_CHANCE, Gate, margin
from tuyere_models.plant.unit import Signal

_MIN_FROZEN_STEPS = 3


def learn_gate(signal: Signal, means: Floats, fill: int) -> Gate | None:
    """From step means of shape (rows, steps). None if the signal is absent or constant."""
    values = means[:, -1][~np.isnan(means[:, -1])]
    if not len(values):
        return None
    low, middle, high = np.percentile(values, [0.5, 50, 99.5]).tolist()
    if high - low <= 1e-9 * abs(middle):
        return None
    added = margin(high - low, middle)
    rare_run_lengths = (
        steps
        for steps in range(_MIN_FROZEN_STEPS, means.shape[1] + 1)
        # An unchanged run that is one step shorter is rare already, which leaves a margin.
        if np.mean(np.ptp(means[:, 1 - steps :], axis=1) <= 1e-12 * abs(middle)) < FROZEN_CHANCE
    )
    return Gate(
        signal=signal.name,
        fill=fill,
        familiar=(low - added, high + added),
        frozen_after=None if signal.on_change else next(rare_run_lengths, None),
    )
